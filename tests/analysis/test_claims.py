import math
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
from analysis.folder import Folder
from study import Claim, Mistake, Score
from study.claims.judging import verdicts
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.listing import read_manifest, write_manifest

pytestmark = pytest.mark.usefixtures("code_unfollowed")

# With 3 seeds, mean m and this spread, the 95% interval is m ± 2.484, and for two contrasts
# (97.5%) it is m ± 3.583.
SPACE = """
@dataclass(frozen=True)
class Config:
    mean: float = 0
    spread: int = 1

def train(config, trial):
    value = config.mean + config.spread * (trial.seed - 1)
    FAULTS
    fit = 1 - trial.seed / 10
    trial.report(1, {"x": value, "flat": config.mean, "fit": fit, "loss": 0 * value})

def x(mean, metric="x", **options):
    return Score(metric, {"mean": mean}, **options)

space = Space(train, Config(), CELLS, seeds=3, claims=[Claim("C", "text", RULE)])
"""


def write(lab, rule, cells="grid(mean=[-3, 0, 2.4, 2.5, 10])", faults="pass", name="s.py"):
    lab.write(name, SPACE.replace("RULE", rule).replace("CELLS", cells).replace("FAULTS", faults))


def verdict(lab, study="s"):
    (row,) = analysis.verdicts(study, lab.results).to_dicts()
    return row


def judged(lab, rule, *, flags=None, **parts):
    write(lab, rule, **parts)
    lab.run("s.py", **flags or {})
    return verdict(lab)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("[x(2.5) > 0]", "supported"),
        ("[x(2.4) > 0]", "inconclusive"),
        ("[x(2.5) < 0]", "contradicted"),
        ("[0 > x(-3)]", "supported"),
        ("[x(10) > 0, x(2.4) > 0]", "inconclusive"),
        # Wholly on the wrong side alone, but not once widened for two contrasts.
        ("[x(-3) > 0]", "contradicted"),
        ("[x(10) > 0, x(-3) > 0]", "inconclusive"),
        ("[x(2.4) > 0, x(10) < 0]", "contradicted"),
        # Pairing cancels the spread, which is far wider than this difference.
        ("[x(2.4) < x(2.5)]", "supported"),
        ("[x(10) - x(0) > x(2.5) - x(-3)]", "supported"),
        ("[x(0).within(2.5, of=0)]", "supported"),
        # No difference is found, which does not show that there is none.
        ("[x(0).within(2.4, of=0)]", "inconclusive"),
        ("[x(10).within(5, of=x(0))]", "contradicted"),
        ("[x(10) > 0], learnt={'fit': 0.8}", "supported"),
        ("[x(10) > 0], learnt={'fit': 0.85}", "inconclusive"),
        ("[x(10) < 0], learnt={'fit': 0.85}", "inconclusive"),
        ("[x(10, learnt={}) > 0], learnt={'fit': 0.85}", "supported"),
        ("[x(10) > 0], learnt={'fat': 0.1}", "inconclusive"),
        ("[x(10) / x(-3) > 1]", "inconclusive"),
        ("[x(0, 'flat') > 0]", "inconclusive"),
        ("[x([0, 10], 'flat').within(0.1, of=5)]", "supported"),
        ("[x(10, 'both', averages=['flat', 'loss']).within(0.1, of=5)]", "supported"),
        ("[x(10, 'flat', relative_to={'mean': 2.5}).within(0.1, of=4)]", "supported"),
        ("[x(10, 'flat', relative_to={'mean': 0}) > 0]", "inconclusive"),
    ],
)
def test_verdict_rules(lab, rule, expected):
    assert judged(lab, rule)["verdict"] == expected


def test_the_papers_value_stands_beside_ours_and_decides_nothing(lab):
    row = judged(lab, "[x(10, paper=1) > x(2.5, 'flat', paper=3)]")
    assert row["verdict"] == "supported"
    shown = [row[name].replace("\N{MINUS SIGN}", "-") for name in ("paper", "ours", "difference")]
    assert shown == ["1 - 3 = -2", "10 - 2.5 = 7.5 [5.02, 9.98]", "9.5"]
    assert (row["n"], row["scale"]) == (3, "demo")


def test_ratios_are_compared_as_logarithms(lab):
    judged(lab, "[x(10) / x(2.5) > 1]")
    (found,) = Folder(lab.results).verdicts([], None)[0].findings
    interval = found.interval
    assert interval.estimate == pytest.approx((9 / 1.5 * 10 / 2.5 * 11 / 3.5) ** (1 / 3))
    assert math.sqrt(interval.low * interval.high) == pytest.approx(interval.estimate)


def test_cells_are_averaged_within_a_seed_and_no_width_is_flagged(lab):
    row = judged(lab, "[x(1) > 0]", cells="grid(mean=[1], spread=[-5, 5])")
    assert (row["verdict"], row["n"], row["ours"]) == ("supported", 3, "1 [1, 1]")
    assert "no width" in row["note"]


def test_one_seed_is_inconclusive_and_added_seeds_are_reported(lab):
    row = judged(lab, "[x(10, 'flat') > 0]", flags={"seeds": 1})
    assert row["verdict"] == "inconclusive"
    assert row["note"].startswith("At mean=10.0. One seed gives no interval. It needs 6 seeds")
    for _ in range(2):
        lab.run("s.py")
        assert "Seeds were added after s had results (1, now 3)" in verdict(lab)["note"]


def test_a_rule_that_changes_after_results_is_reported_and_new_wording_is_not(lab):
    judged(lab, "[x(10) > 0]")
    lab.edit("s.py", '"text"', '"other words"')
    lab.run("s.py")
    assert "changed" not in verdict(lab)["note"]
    for rule in ("[x(10) > 1]", "[x(10) > 1]"):
        assert "written or changed after" in judged(lab, rule)["note"]


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        (None, "s.py --seeds"),
        (Path("my sets"), "s.py --data 'my sets' --seeds"),
        (Path("/mnt/sets"), "s.py --data DIR --seeds"),
    ],
)
def test_a_suggested_command_keeps_the_data_folder_but_no_path_of_the_machine(
    lab, typed, suggested
):
    flags = {"only": {"mean": 0}, "data": typed}
    assert suggested in judged(lab, "[x(10) > 0]", flags=flags)["note"]


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        ("float = 1.0", "inf"),
        ("int | float = 1", "2.0"),
        ("str | None = None", "'none'"),
        ("int | str = 0", "'3'"),
        ("Tone = Tone.DARK", "light"),
    ],
)
def test_a_suggested_command_sets_what_the_launch_had_set(lab, field, typed):
    write(lab, "[x(10) > 0]")
    lab.edit("s.py", "spread: int = 1", f"spread: int = 1\n    more: {field}")
    tone = "import enum\nclass Tone(enum.Enum):\n    DARK = 'dark'\n    LIGHT = 'light'\n"
    lab.edit("s.py", "@dataclass(frozen=True)", f"{tone}@dataclass(frozen=True)")
    lab.run("s.py", only={"mean": 0}, set={"more": typed})
    words = shlex.split(verdict(lab)["note"].partition("study.launch")[2])
    assert words[words.index("--set") + 1] == f"more={typed}"


@pytest.mark.parametrize(
    ("parts", "expected", "note"),
    [
        ({"flags": {"only": {"mean": 0}}}, "not run", "Run: python -m study.launch s.py"),
        ({"faults": "assert config.mean < 5"}, "not run", "--retry-failed"),
        ({"faults": "assert trial.seed < 2"}, "supported", "Provisional: 2 of 3 seeds"),
        ({"faults": "value *= 1e999 if trial.seed == 2 else 1"}, "inconclusive", "seed=2 diverged"),
        ({"faults": "value *= 1e999"}, "inconclusive", "seed=0 diverged"),
    ],
)
def test_missing_results_are_named(lab, parts, expected, note):
    row = judged(lab, "[x(10) > 0]", **parts)
    assert row["verdict"] == expected
    assert note in row["note"]


def test_a_misspelt_metric_is_not_run_and_says_why(lab):
    row = judged(lab, "[x(10, 'flt') > 0]")
    assert row["verdict"] == "not run"
    assert "Did you mean 'flat'" in row["note"]


def test_a_claim_waits_for_the_other_study_that_it_compares_with(lab):
    row = judged(lab, "[x(20, study='other') > x(10)]")
    assert row["verdict"] == "not run"
    assert "python -m study.launch other.py" in row["note"]
    write(lab, "[x(20) > 0]", cells="grid(mean=[20])", name="other.py")
    lab.run("other.py", seeds=2)
    row = verdict(lab)
    assert (row["verdict"], row["n"]) == ("supported", 2)


def test_a_score_can_read_the_stage_that_a_cell_starts_from(lab):
    source = """
    @dataclass(frozen=True)
    class Config:
        sign: int = 1
        start: Stage | None = None

    def train(config, trial):
        for epoch in (1, 2, 3):
            trial.report(epoch, {"x": config.sign * epoch}, weights={})

    early = Stage("first", train, Config(-1), Selection(maximize="x"))
    rule = [Score("x") > Score("x", stage="first")]
    space = Space(train, Config(start=early), grid(), seeds=2, claims=[Claim("C", "", rule)])
    """
    lab.write("s.py", source)
    lab.run("s.py")
    assert verdict(lab)["ours"].endswith("= 4")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("[x(11) > 0]", "The claim C: Unknown level of mean 11"),
        ("[Score('x', {'maen': 0}) > 0]", "Did you mean 'mean'"),
        ("[x(0) < x(2.5) < x(10)]", "line .*two contrasts"),
        ("x(10) > 0", "list of contrasts"),
        ("[x(10)]", "list of contrasts"),
        ("[x(10) / x(2.5) - x(0) > 0]", "differences or ratios"),
        ("[x(10) / x(2.5) > 0]", "over 0"),
        ("[x(10).within(0, of=1)]", "margin"),
        ("[x(10) > '5']", "a Score or a number"),
        ("[x(10) > 0], learnt=0.8", "least value of each metric"),
        ("[x(10) > 0]), Claim('C', 'text', [x(0) > 0]", "Two different claims"),
    ],
)
def test_a_mistaken_claim_stops_the_launch(lab, rule, message):
    write(lab, rule)
    with pytest.raises(Mistake, match=message):
        lab.plan("s.py")


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4))
def test_nested_differences_keep_their_signs(metrics):
    a, b, c, d = (Score(str(metric)) for metric in metrics)
    (contrast,) = Claim("C", "", [a - (b - c) < d]).rule
    total = sum(term.sign * 10 ** int(term.score.metric) for term in contrast.terms)
    first, second, third, fourth = (10**metric for metric in metrics)
    assert (total, contrast.above, contrast.below) == (fourth - (first - (second - third)), 0, None)


def test_a_stored_manifest_is_judged_with_reasons_as_codes(lab):
    judged(lab, "[x(10) > 0, x(10, 'flat') > 0]", faults="assert trial.seed < 2")
    files = Files(lab.results)
    (found,) = verdicts(read_manifest(files, "s", "demo"), Catalog(files))
    assert (found.word, found.deciding.interval.estimate) == ("supported", 9.5)
    assert [reason.code for reason in found.reasons] == ["failed", "provisional", "no_width"]


def test_a_seed_counts_only_once_it_has_been_scored_on_its_floors(lab):
    write(lab, "[x(10) > 0], learnt={'skill': 1}")
    lab.edit("s.py", "trial.report(1, {", "trial.report(1, weights=1, metrics={")
    lab.run("s.py")
    lab.edit("s.py", "seeds=3,", "seeds=3, evaluations={'skill': skill},")
    lab.edit("s.py", "def x(", "def skill(config, trial):\n    return 1\n\ndef x(")
    lab.run("s.py", only={"mean": 0})
    assert verdict(lab)["verdict"] == "not run"
    lab.run("s.py")
    assert verdict(lab)["verdict"] == "supported"


def test_the_provenance_has_each_edit_that_kept_its_results(lab):
    judged(lab, "[x(10) > 0]")
    files, kept = Files(lab.results), ["train in s.py", "labels.csv"]
    write_manifest(files, replace(read_manifest(files, "s", "demo"), kept=kept))
    assert "; ".join(kept) in analysis.tables("s", lab.results)["provenance"]["value"]


def test_cells_that_are_scored_on_different_test_sets_are_warned_of(lab):
    source = """
        from trainables import *
        def config(levels, scale):
            return Training((Part(MlxtendDigits(), levels["size"]),), Softmax(), epochs=1)
        def evaluations(levels, scale):
            return {"score": Accuracy(View(config(levels, scale).data[0]))}
        claim = Claim("C", "", [Score("score", {"size": 40}) > Score("score", {"size": 20})])
        space = Space(train, config, grid(size=[20, 40]), evaluations=evaluations, claims=[claim])
    """
    lab.write("s.py", source)
    printed, warning = lab.run("s.py"), "in some cells and on 40 in others"
    assert "score: 20 or 40 test pictures" in printed
    assert warning in printed and warning in verdict(lab)["note"]
    lab.edit("s.py", ".data[0]", ".data[0].whole()")
    printed = lab.run("s.py")
    assert "score: 1,000 test pictures" in printed
    assert warning not in printed + verdict(lab)["note"]


@pytest.mark.parametrize(("other", "expected"), [("< 0", "contradicted"), ("> 0", "inconclusive")])
def test_a_blocked_contrast_does_not_hide_one_that_fails(lab, other, expected):
    row = judged(lab, f"[x(2.5, learnt={{'fit': 2}}) > -9, x(10) {other}]")
    assert (row["verdict"], row["agree"][:7]) == (expected, "3 of 3;")
    assert "has fit 1, under 2" in row["note"]


def test_a_verdict_says_how_many_seeds_agree_and_what_its_interval_is_over(lab):
    row = judged(lab, "[x(0) > -0.5, x(10) < 0]")
    assert (row["agree"], row["over"]) == ("2 of 3; 0 of 3", "seeds; seeds")


@pytest.mark.parametrize(
    ("rule", "refused"),
    [
        ("[x(10) > x(0)]", True),
        ("[x(10, relative_to={'mean': 0}) > 1]", True),
        ("[x(10) - x(10, 'fit') > x(0) - x(0, 'fit')]", True),
        ("[Score('x', {'mean': 10, 'spread': 2}) > x(0)]", False),
        ("[x(10) > x(5)]", False),
        ("[x(10) > 0, x(0) > 0]", False),
    ],
)
def test_sides_with_different_mixes_of_a_factor_are_refused(lab, rule, refused):
    write(lab, rule, "grid(mean=[0], spread=[1, 2]) + grid(mean=[10], spread=[2]) + grid(mean=[5])")
    if refused:
        with pytest.raises(Mistake, match="The claim C: Its sides hold different mixes of spread"):
            lab.plan("s.py")
    else:
        lab.plan("s.py")


def test_a_side_in_another_study_is_compared_when_it_is_judged(lab):
    write(lab, "[x(20) > 0]", cells="grid(mean=[20], spread=[1, 2])", name="other.py")
    lab.run("other.py")
    row = judged(lab, "[x(20, study='other') > x(0)]", cells="grid(mean=[0], spread=[1])")
    assert row["verdict"] == "inconclusive"
    assert "different mixes of spread" in row["note"] and "Run:" not in row["note"]
