"""Intervals over seeds and test pictures, from a user's numbers to the verdict."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
from benchmarks.sequential import drawn, folded, simulate, summary
from study import Score, picture_mean
from study.claims.contrasts import measure
from study.spec import torch_state
from study.spec.folds import FOLDS, Folded, folds_of
from study.stats.interval import mean, signed_sum, t_interval

SPACE = """
import numpy as np

@dataclass(frozen=True)
class Config:
    gain: float = 0

def right(config, trial):
    luck = np.random.default_rng(int(config.gain > 0)).random(PICTURES)
    noise = np.random.default_rng([SEED, int(config.gain > 0)]).normal(0, 0.02, PICTURES)
    return luck + noise < 0.5 + config.gain

def train(config, trial):
    called(config.gain, trial.seed)
    for epoch in range((trial.restore() or 0) + 1, 4):
        if epoch == 3 and signalled("interrupt"):
            raise KeyboardInterrupt
        accuracy = picture_mean(right(config, trial)) / epoch
        trial.report(epoch, {"followed": accuracy, "plain": float(accuracy)}, weights={})
        trial.checkpoint(epoch)

def scored(config, trial):
    return {"accuracy": picture_mean(right(config, trial))}

claims = [
    Claim(metric, "", [Score(metric, {"gain": GAIN}) > Score(metric, {"gain": 0})])
    for metric in METRICS
]
space = Space(
    train, Config(), grid(gain=[0, GAIN]), seeds=6, claims=claims,
    selection=Selection(maximize="plain"), evaluations={"scored": scored},
)
"""


def write(lab, *metrics, **parts):
    source = SPACE.replace("METRICS", repr(metrics))
    for name, value in {"pictures": 100, "gain": 0.2, "seed": "trial.seed", **parts}.items():
        source = source.replace(name.upper(), str(value))
    lab.write("s.py", source)


def verdicts(lab, *columns, results=None):
    return analysis.verdicts("s", results or lab.results).select(columns).rows()


@given(st.integers(0, 999), st.integers(2, 30), st.sampled_from([0, 0.3, 3]))
def test_the_interval_is_that_of_the_two_way_analysis_of_variance(seed, seeds, luck):
    y = drawn(np.random.default_rng(seed), 1, 2, luck)[0, :seeds]
    rows, columns = y.mean(1), y.mean(0)
    of_seeds, of_folds = rows.var(ddof=1) / seeds, columns.var(ddof=1) / FOLDS
    squares = ((y - rows[:, None] - columns + y.mean()) ** 2).sum()
    of_pictures = max(of_folds - squares / (seeds - 1) / (FOLDS - 1) / y.size, 0)
    doubt = of_seeds**2 / (seeds - 1) + (of_folds**2 / (FOLDS - 1) if of_pictures else 0)
    freedom = max((of_seeds + of_pictures) ** 2 / doubt, min(seeds, FOLDS) - 1)
    both = stats.t.ppf(0.975, freedom) * (of_seeds + of_pictures) ** 0.5
    interval, alone = t_interval(folded(y)), t_interval(rows)
    assert interval.high == pytest.approx(max(y.mean() + both, alone.high))
    assert (interval.over, alone.over) == ("seeds and test pictures", "seeds")
    assert (interval.p < 0.05) == (interval.low > 0 or interval.high < 0)


def test_the_luck_of_a_test_set_is_not_taken_for_an_effect():
    values = drawn(np.random.default_rng(0), 100, 0, 2)
    assert summary(simulate(values))[0] < 0.05 < 0.25 < summary(simulate(values.mean(2)))[0]


def test_folds_are_fixed_even_and_blind_to_a_cycle_of_labels():
    folds = folds_of(np.arange(1000))
    assert folds[:6].tolist() == [16, 14, 15, 9, 4, 6]
    assert set(np.bincount(folds)) == {50}
    assert min(len(set(np.flatnonzero(folds == k) % 10)) for k in range(FOLDS)) >= 9


def test_arithmetic_on_scores_is_arithmetic_on_the_pictures_that_are_left():
    x, y = np.random.default_rng(0).random((2, 90))
    places = np.arange(90) * 3
    a, b = picture_mean(torch.tensor(x), torch.tensor(places)), picture_mean(list(y), places)
    kept = [folds_of(places) != fold for fold in range(FOLDS)]
    expected = [(1 - x[some].mean()) / y[some].mean() * 2 for some in kept]
    assert ((1 - a) / b * 2).without == pytest.approx(expected)
    assert type(mean([a, 0.5])) is type(signed_sum([(1, a), (-1, 0.5)])) is float
    assert torch_state.from_bytes(torch_state.to_bytes({"best": a})) == {"best": a}
    with pytest.raises(ValueError, match="one number for each"):
        picture_mean(np.ones((5, 2)))


def test_a_ratio_that_hangs_on_one_fold_is_undefined():
    rare = {seed: picture_mean((np.arange(100) == 3) * (9 + seed)) for seed in range(6)}
    common = dict.fromkeys(range(6), picture_mean(np.ones(100)))
    assert measure(Score("a") / Score("b") < 1, [rare, common], 1).interval is None


def test_a_seedless_model_is_judged_over_the_same_resamples_only():
    def judged(seedless, drawn_from):
        one = Folded(0.5, np.linspace(0.4, 0.6, 1001), seedless, "these")
        other = Folded(0.2, np.full(1001, 0.2), True, drawn_from)
        return measure(Score("a") > Score("b"), [{0: one}, {0: other}], 1)

    found = judged(True, "these")
    assert (found.word, found.interval.over) == ("supported", "resampled stimuli")
    assert (found.interval.low, found.interval.high) == pytest.approx((0.205, 0.395))
    assert judged(False, "these").word == judged(True, "those").word == "inconclusive"


def test_few_pictures_stop_a_claim_that_seeds_alone_would_support(lab):
    write(lab, "scored/accuracy", "followed", "plain", gain=0.05)
    printed = lab.run("s.py", until_decided=True)
    assert len(lab.calls()) == 12
    open_ = ("inconclusive", "pictures", "seeds and test pictures", "6 of 6")
    found = verdicts(lab, "verdict", "stop", "over", "agree")
    assert found == [open_, ("supported", None, "seeds", "6 of 6"), open_]
    ((note,), *_) = verdicts(lab, "note")
    assert "more test pictures, and not more seeds" in printed
    assert "more test pictures, and not more seeds" in note and "Run:" not in note
    assert set(lab.table("s")["metric"]) == {"scored/accuracy", "followed", "plain"}
    assert max(path.stat().st_size for path in lab.results.rglob("*.folds")) < 2000

    write(lab, "scored/accuracy", gain=0.05, pictures=20_000)
    lab.run("s.py", until_decided=True)
    assert verdicts(lab, "verdict") == [("supported",)]


def test_folds_survive_a_resumed_trial_an_export_and_a_merge(lab):
    write(lab, "followed", "scored/accuracy")
    (lab.folder / "interrupt").touch()
    lab.run("s.py", most_jobs=99)
    (lab.folder / "interrupt").unlink()
    lab.run("s.py")
    followed, scored = verdicts(lab, "ours", "over")
    assert followed == scored and scored[1] == "seeds and test pictures"
    lab.command("study.export", "s", "--to", "s.zip")
    lab.command("study.merge", "s.zip", "--results", "other")
    assert verdicts(lab, "ours", "over", results=lab.folder / "other") == [followed, scored]


def test_seeds_that_change_nothing_are_judged_over_their_pictures_or_not_at_all(lab):
    write(lab, "followed", "plain", seed=0, pictures=2000)
    lab.run("s.py", until_decided=True)
    assert len(lab.calls()) == 12
    found = verdicts(lab, "verdict", "stop", "n")
    assert found == [("supported", None, 1), ("inconclusive", "one_run", 1)]
    assert verdicts(lab, "over")[0] == ("test pictures",)
    for _ in ("sequential", "at once"):
        for (note,) in verdicts(lab, "note"):
            assert "Seeds change nothing in gain=0.2; gain=0" in note and "Run:" not in note
        assert verdicts(lab, "verdict") == [("supported",), ("inconclusive",)]
        lab.run("s.py", seeds=3)
