import pytest
from scipy import stats

import analysis
from analysis.folder import Folder
from analysis.statistics.study_effects import study_effects
from study import Mistake, Score

pytestmark = pytest.mark.usefixtures("code_unfollowed")

SPACE = """
import numpy as np

@dataclass(frozen=True)
class Config:
    width: int = 8
    model: str = "small"

def train(config, trial):
    noise = np.random.default_rng([trial.seed, config.width]).normal()
    luck = np.random.default_rng(config.width).normal(size=100)
    loss = float("nan") if (config.width, trial.seed) == (32, 0) else 0
    score = config.width + noise
    trial.report(1, {"score": score, "accuracy": picture_mean(score + 9 * luck), "loss": loss})

def sides(metric):
    return Score(metric, {"width": 16}), Score(metric, {"width": 8})

claims = [Claim(m, "Width helps", [sides(m)[0] > sides(m)[1]]) for m in ("score", "accuracy")]
cells = grid(width=[8, 16, 32], model=["small"]) + grid(width=[64], model=["small", "large"])
space = Space(train, Config(), cells, seeds=4, claims=claims)
"""


def compare(lab, metric="score", width=16):
    a, b = Score(metric, {"width": width}), Score(metric, {"width": 8})
    (row,) = analysis.compare("s", a, b, lab.results).to_dicts()
    return row


@pytest.fixture
def launch(lab):
    lab.write("s.py", SPACE)
    return lambda **flags: lab.run("s.py", **flags)


def test_it_is_a_paired_t_test_and_says_what_limits_it(lab, launch):
    launch()
    values = [row[-1] for row in lab.selected("s", "score")]
    expected, row = stats.ttest_rel(values[4:8], values[:4]), compare(lab)
    assert [*row] == ["estimate", "low", "high", "p", "n", "note"]
    assert (row["low"], row["high"], row["p"], row["n"]) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue, 4)
    )
    assert row["note"].startswith("Exploratory") and row["note"].endswith("is over seeds.")
    row = compare(lab, width=32)
    assert row["n"] == 3 and "seed=0 diverged" in row["note"]
    for wrong, message in [
        ({"metric": "scor"}, "Did you mean 'score'"),
        ({"width": 12}, "Unknown level of width"),
    ]:
        with pytest.raises(Mistake, match=message):
            compare(lab, **wrong)
    with pytest.raises(Mistake, match="must be a Score"):
        analysis.compare("s", "score", Score("score"), lab.results)


@pytest.mark.parametrize("seed", ["trial.seed", "1"])
def test_verdicts_effects_and_comparisons_have_one_interval(lab, seed):
    lab.write("s.py", SPACE.replace("trial.seed", seed))
    lab.run("s.py")
    overs = {"score": "seeds", "accuracy": "seeds and test pictures"}
    overs = {"score": None, "accuracy": "test pictures"} if seed == "1" else overs
    for verdict in Folder(lab.results).verdicts(["s"], None):
        judged, compared = verdict.findings[0].interval, compare(lab, verdict.id)
        effect = study_effects(Folder(lab.results).study("s", None), verdict.id).frame.to_dicts()[0]
        for row in (compared, effect):
            for field in ("estimate", "low", "high", "p", "n"):
                assert row[field] == pytest.approx(getattr(judged, field))
        assert effect["over"] == (over := overs.pop(verdict.id))
        assert (f"is over {over}." if over else "Seeds change nothing") in compared["note"]
    assert not overs


def test_sides_with_different_mixes_are_refused_in_one_study_and_across_two(lab, launch):
    launch()
    launch(name="other")
    for study in (None, "other"):
        wide, narrow = Score("score", {"width": 64}, study=study), Score("score", {"width": 8})
        with pytest.raises(Mistake, match="different mixes of model"):
            analysis.compare("s", wide, narrow, lab.results)


def test_one_seed_gives_no_interval_and_a_sequential_study_gives_all_its_seeds(lab, launch):
    launch(seeds=1)
    row = compare(lab)
    assert (row["n"], row["low"], row["p"]) == (1, None, None)
    assert "One seed gives no interval" in row["note"] and "Run:" not in row["note"]
    launch(until_decided=True, max_seeds=6)
    row = compare(lab)
    assert row["n"] == 6 and "Results chose the number" in row["note"]
