import itertools
import json

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import analysis
from analysis.effects import main
from analysis.folder import Folder
from analysis.statistics.effects import effects_of
from analysis.statistics.study_effects import study_effects
from study import Mistake

pytestmark = pytest.mark.usefixtures("code_unfollowed")

PLANTED = """
import numpy as np

@dataclass(frozen=True)
class Config:
    a: str = "off"
    b: int | None = None

def train(config, trial):
    on, b = config.a != "off", config.b or 0
    noise = np.random.default_rng([trial.seed, len(config.a), b]).normal
    value = 100 * trial.seed + 2 * on + 3 * b + 1.5 * on * b
    FAULTS
    trial.report(1, {"exact": value, "noisy": value + noise(), "loss": 0 * value})

space = Space(train, Config(), CELLS, seeds=4)
"""


def run(lab, cells="grid(a=['off', 'on'], b=[0, 1])", faults="pass", **flags):
    lab.write("s.py", PLANTED.replace("CELLS", cells).replace("FAULTS", faults))
    return lab.run("s.py", **flags)


def effects(lab, metric="exact"):
    found = study_effects(Folder(lab.results).study("s", None), metric)
    rows = {(row["term"], row["contrast"]): row for row in found.frame.to_dicts()}
    return rows, " ".join(found.notes)


def test_planted_effects_are_recovered_through_large_differences_between_seeds(lab):
    run(lab, "grid(a=['off', 'on'], b=[0, 1, 4])")
    rows, notes = effects(lab)
    assert {key: row["estimate"] for key, row in rows.items()} == pytest.approx(
        {
            ("a", "on vs off"): 2 + 1.5 * 5 / 3,
            ("b", "1 vs 0"): 3.75,
            ("b", "4 vs 0"): 15,
            ("a:b", "(on vs off) × (1 vs 0)"): 1.5,
            ("a:b", "(on vs off) × (4 vs 0)"): 6,
        }
    )
    assert notes == ""
    for row in rows.values():
        assert (row["low"], row["high"]) == (row["estimate"], row["estimate"])
        assert (row["n"], row["p"], row["p_holm"]) == (4, None, None)
        assert "same value" in row["note"]


def test_the_command_agrees_with_a_paired_t_test_and_follows_the_declared_order(lab, capsys):
    run(lab, "grid(a=['on', 'off'], b=[0, 1])")
    main("s", "noisy", str(lab.results), as_json=True)
    rows = json.loads(capsys.readouterr().out)
    assert [row["term"] for row in rows] == ["a", "b", "a:b"]
    values = np.array([row[-1] for row in lab.selected("s", "noisy")]).reshape(2, 2, 4)
    expected = stats.ttest_rel(values[1].mean(0), values[0].mean(0))
    assert rows[0]["estimate"] < 0
    assert (rows[0]["low"], rows[0]["high"], rows[0]["p"]) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )
    ranked = sorted(rows, key=lambda row: row["p"])
    holm = multipletests([row["p"] for row in ranked], method="holm")[1]
    assert [row["p_holm"] for row in ranked] == pytest.approx(holm)
    assert "off vs on" in lab.command("analysis.effects", "s", "--metric", "noisy", "--out", "out")
    drawn = {path.name for path in (lab.folder / "out/s/demo").glob("*.pdf")}
    assert drawn == {"forest2-noisy.pdf", "interactions2-noisy.pdf"}


def of_runs(factors, runs):
    rows = ((dict(zip(factors, levels, strict=True)), *run, None) for levels, *run in runs)
    return effects_of(factors, rows)


def test_factors_take_any_names_and_one_seed_gives_estimates_without_intervals():
    factors = {"value": ["None", None], "^seed$": [1, 0]}
    runs = zip(itertools.product(*factors.values()), [0] * 4, [1, 2, 11, 14], strict=True)
    assert of_runs(factors, runs).frame["contrast", "estimate", "low"].rows() == [
        ("None vs 'None'", 11, None),
        ("0 vs 1", 2, None),
        ("(None vs 'None') × (0 vs 1)", 2, None),
    ]


def test_a_study_without_factors_has_nothing_to_compare():
    assert of_runs({}, [((), 0, 1.0)]).notes[0].startswith("No factor has two levels")


def test_intervals_cover_the_truth_95_times_in_100():
    """The noise grows with b, and seeds share an offset."""
    draw, truth, covered = np.random.default_rng(0).normal, [2.75, 3.75, 1.5], []
    for offsets in draw(0, 9, (500, 3)):
        runs = [
            ((a, b), seed, offsets[seed] + 2 * a + 3 * b + 1.5 * a * b + draw(0, 1 + 2 * b))
            for a, b, seed in itertools.product([0, 1], [0, 1], range(3))
        ]
        found = [effect.interval for effect in of_runs({"a": [0, 1], "b": [0, 1]}, runs).effects]
        covered.append([i.low <= true <= i.high for i, true in zip(found, truth, strict=True)])
    # Three standard errors of a share of 0.95, among 500 and among 1,500.
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.017)


def test_failed_and_diverged_trials_cost_their_seed_and_are_named(lab):
    faults = """
    assert (on, b, trial.seed) != (True, 1, 0)
    value = float("nan") if (on, b, trial.seed) == (False, 0, 3) else value
    """
    run(lab, faults=faults.strip())
    rows, notes = effects(lab)
    main = rows["a", "on vs off"]
    assert (main["estimate"], main["n"]) == (2.75, 2)
    assert "Without seed 0, 3" in main["note"]
    assert "1 trial failed: a=on b=1 seed=0" in notes
    assert "1 trial diverged: a=off b=0 seed=3" in notes
    with pytest.warns(UserWarning, match="1 trial failed"):
        assert analysis.factor_effects("s", "exact", lab.results)["n"].to_list() == [2, 2, 2]


@pytest.mark.parametrize(
    ("cells", "faults", "note"),
    [
        ("grid(a=['off'], b=[0, 1]) + grid(a=['on'], b=[0])", "pass", "differ only in: a:b"),
        ("grid(a=['off', 'on'], b=[0, 1])", "assert not (on and b)", "No results to estimate: a:b"),
    ],
)
def test_a_missing_cell_takes_its_partner_out_of_the_average(lab, cells, faults, note):
    run(lab, cells, faults)
    rows, notes = effects(lab)
    assert {key[0]: row["estimate"] for key, row in rows.items()} == {"a": 2, "b": 3}
    assert "Only at b=0" in rows["a", "on vs off"]["note"]
    assert note in notes


def test_a_conditional_factor_is_compared_where_it_applies(lab):
    run(lab, "grid(a=['off']) + grid(a=['on', 'more'], b=[0, 2])")
    rows, notes = effects(lab)
    assert {key: row["estimate"] for key, row in rows.items()} == {
        ("a", "on vs off"): 6.5,
        ("a", "more vs off"): 6.5,
        ("b", "2 vs 0"): 9,
        ("a:b", "(more vs on) × (2 vs 0)"): 0,
    }
    assert "Averaged over b=0, 2, which only one side has" in rows["a", "on vs off"]["note"]
    assert "Only at a=on, more" in rows["b", "2 vs 0"]["note"]
    assert "b applies to 4 of 5 cells" in notes


def test_none_is_a_level_like_any_other(lab):
    run(lab, "grid(b=[None, 1])")
    assert effects(lab)[0]["b", "1 vs None"]["estimate"] == 3


def test_factors_that_move_together_get_no_estimate(lab):
    printed = run(lab, "grid(a=['off', 'on']).zip(grid(b=[0, 1]))")
    assert "No effect can be estimated: a, b only change together" in printed
    assert effects(lab) == ({}, "The design has no cells that differ only in: a, b, a:b.")


def test_one_seed_gives_no_interval_and_a_wrong_metric_a_suggestion(lab):
    run(lab, seeds=1)
    row = effects(lab, "noisy")[0]["b", "1 vs 0"]
    assert (row["n"], row["low"], row["high"], row["p_holm"]) == (1, None, None, None)
    with pytest.raises(Mistake, match="Did you mean 'noisy'"):
        effects(lab, "nosy")
