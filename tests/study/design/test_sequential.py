"""--until-decided. Seeds alternate between mean - 1 and mean + 1, so each look is known."""

import csv
import re
import signal
import time
from collections import Counter

import pytest

import analysis
from study import Mistake
from tests.study.design.test_search import BOWL
from tests.workspace import finish, wait_until

# Against 0, a mean of 9 settles at the look at 6 seeds, 1.2 at 10, 0.8 at 16, and 0.6 at 28.
SPACE = """
@dataclass(frozen=True)
class Config:
    mean: float = 0
    start: Stage | None = None

def train(config, trial):
    called(config.mean, trial.seed)
    EXTRA
    trial.report(1, {"x": config.mean + (-1) ** trial.seed, "fit": 1}, weights=1)

def x(mean, **options):
    return Score("x", {"mean": mean}, **options)

space = Space(train, CONFIG, grid(mean=MEANS), seeds=2, claims=CLAIMS)
"""


def write(lab, means, *rules, name="s.py", extra="pass", config="Config()", options=""):
    claims = ", ".join(f"Claim('C{n}', '', [{rule}]{options})" for n, rule in enumerate(rules, 1))
    source = SPACE.replace("MEANS", str(means)).replace("CLAIMS", f"[{claims}]")
    lab.write(name, source.replace("EXTRA", extra).replace("CONFIG", config))


def verdicts(lab):
    return analysis.verdicts(None, lab.results).select("verdict", "look", "stop").rows()


def note(lab):
    return analysis.verdicts(None, lab.results)["note"][0]


def seeds(lab):
    return Counter(float(call.split()[0]) for call in lab.calls())


def test_a_launch_gives_a_metric_in_per_cent_if_any_claim_does(lab):
    write(lab, [9], "x(9) > 0], percent=True), Claim('other', '', [x(9) > 1")
    assert "other, look at 6 seeds: supported; 99%: 900.0 [" in lab.run("s.py", until_decided=True)


def test_studies_launched_together_keep_their_own_units(lab):
    write(lab, [9], "x(9) > 0", name="plain.py")
    write(lab, [7], "x(7) > 0", name="shares.py", options=", percent=True")
    printed = lab.launch("plain.py", "shares.py", "--inline", "--until-decided")
    assert set(re.findall(r"supported; 99%: (\d+)\b", printed)) == {"9", "700"}


def test_seeds_go_only_to_the_cells_of_unsettled_contrasts(lab):
    write(lab, [9, 1.2, 0.8, -1.2, 5], "x(9) > 0, x(0.8) > 0", "x(1.2) > 0", "x(-1.2) > 0")
    printed = lab.run("s.py", until_decided=True)
    assert seeds(lab) == {9: 6, 0.8: 16, 1.2: 10, -1.2: 10, 5: 2}
    decided = [("supported", 16, None), ("supported", 10, None), ("contradicted", 10, None)]
    assert verdicts(lab) == decided
    shown = "1.2 [\N{MINUS SIGN}0.603, 3] over seeds, 6 of 6 agree"
    assert f"C2, look at 6 seeds: open, needs 10 seeds; 99%: {shown}" in printed
    assert "C2, look at 10 seeds: supported; 99%: 1.2 [0.117, 2.28]" in printed

    table = lab.table("s")
    for flags in ({"until_decided": True}, {}):
        assert "2 to 16 seeds" in lab.run("s.py", **flags)
        assert (lab.calls(), verdicts(lab), lab.table("s").equals(table)) == ([], decided, True)
    with pytest.warns(UserWarning, match="results chose each cell's number of seeds"):
        effects = analysis.factor_effects("s", "x", lab.results)
    assert effects.select("n", "estimate").rows() == [
        (n, pytest.approx(mean - 9)) for n, mean in ((6, 1.2), (6, 0.8), (6, -1.2), (2, 5))
    ]
    lab.command("analysis.report")
    with (lab.results / "report/seeds.csv").open(encoding="utf-8-sig") as file:
        shown = [float(row["value"]) for row in csv.DictReader(file) if row["id"] == "C2"]
    assert shown == pytest.approx([2.2, 0.2] * 5)

    lab.run("s.py", seeds=3)
    assert [row[1:] for row in verdicts(lab)] == [(None, None)] * 3


def test_a_stopped_launch_goes_on_to_the_same_table_and_verdicts(lab):
    write(
        lab,
        [1.2, 0.8],
        "x(1.2) > 0",
        "x(0.8) > 0",
        config="Config(start=Stage('s', train, Config(7)))",
    )
    lab.run("s.py", until_decided=True, results=lab.folder / "unbroken")
    assert seeds(lab) == {1.2: 10, 0.8: 16, 7: 16}
    for _ in range(9):
        lab.run("s.py", until_decided=True, most_jobs=5)
    assert seeds(lab) == {1.2: 10, 0.8: 16, 7: 16}
    assert lab.table("s").equals(analysis.load("s", lab.folder / "unbroken"))
    assert verdicts(lab) == [("supported", 10, None), ("supported", 16, None)]


def test_the_cheapest_claim_goes_first(lab):
    write(lab, [9, 1.2], "x(9) > 0", "x(1.2) > 0", extra="time.sleep(0.5 * (config.mean == 9))")
    lab.run("s.py")
    lab.calls()
    lab.run("s.py", until_decided=True)
    assert (lab.folder / "calls.txt").read_text().split()[::2] == ["1.2"] * 8 + ["9"] * 4


@pytest.mark.parametrize(
    ("rule", "extra", "flags", "expected", "spent", "said"),
    [
        ("x(0.6) > 0", "pass", {"max_seeds": 9}, (6, "cap"), 6, "About 48 seeds should"),
        ("x(0.6).within(0.1, of=0.6)", "pass", {}, (10, "futile"), 10, "under 10%"),
        (
            "x(0.6) > 0",
            "trial.seed == 7 and trial.report(0, {'loss': float('nan')})",
            {},
            (6, "blocked"),
            10,
            "seed=7 diverged",
        ),
        ("x(0.6, learnt={'fit': 2}) > 0", "pass", {}, (None, "blocked"), 6, "has fit 1, under 2"),
        (
            "x(0.6) > 0",
            "assert trial.seed != 7",
            {},
            (6, None),
            10,
            " --retry-failed",
        ),
    ],
)
def test_an_undecided_claim_says_why_it_stopped(lab, rule, extra, flags, expected, spent, said):
    write(lab, [0.6], rule, extra=extra)
    lab.run("s.py", until_decided=True, **flags)
    assert (verdicts(lab), seeds(lab)) == ([("inconclusive", *expected)], {0.6: spent})
    assert said in note(lab)


def test_it_stops_at_its_hours_and_the_same_command_goes_on(lab, monkeypatch):
    write(lab, [1.2], "x(1.2) > 0", extra="trial.seed == 6 and (HERE / 'late').touch()")
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 7200 * (lab.folder / "late").exists())
    assert "Stopped at --hours" in lab.run("s.py", until_decided=True, hours=1)
    assert (verdicts(lab), seeds(lab)) == ([("inconclusive", 6, "budget")], {1.2: 7})
    lab.run("s.py", until_decided=True, hours=1)
    assert (verdicts(lab), seeds(lab)) == ([("supported", 10, None)], {1.2: 3})


def test_a_claim_grows_another_study_only_when_both_are_launched(lab):
    write(lab, [1.2], "x(1.2) > x(0, study='other')")
    write(
        lab,
        [0, 3],
        name="other.py",
        extra="config = replace(config, mean=config.mean - (-1) ** trial.seed)",
    )
    lab.run("other.py")
    lab.run("s.py", until_decided=True)
    assert seeds(lab) == {1.2: 2, 0: 2, 3: 2}
    assert "s.py other.py --data DIR --until-decided" in note(lab)
    lab.launch("other.py", "s.py", "--until-decided", "--inline")
    assert (seeds(lab), verdicts(lab)) == ({1.2: 8, 0: 8}, [("supported", 10, None)])


def test_the_winners_of_a_search_get_more_fresh_seeds(lab):
    lab.write(
        "a.py",
        BOWL.replace(
            "config.centre + trial.seed / 100",
            "3 * config.centre + (config.centre > 0.5) * (-1) ** trial.seed",
        ),
    )
    lab.run("a.py", until_decided=True)
    rows = lab.table("a").filter(metric="held_out", centre=0.7)
    assert (rows["seed"].to_list(), verdicts(lab)) == ([*range(2, 12)], [("supported", 10, None)])
    assert len(lab.calls()) == 8 * 2 + 2 * 10
    lab.run("a.py")
    assert (lab.calls(), verdicts(lab)) == ([], [("supported", 10, None)])


def test_a_forecast_names_the_other_trials_that_its_command_would_run(lab):
    write(lab, [1.2, 5], "x(1.2) > 0")
    lab.run("s.py", seeds=4, only={"mean": 1.2})
    assert "Without --only, a launch also runs 4 trials of other cells. Run:" in note(lab)
    lab.run("s.py", seeds=4)
    assert "more in trials. Run:" in note(lab)


def test_an_inconclusive_verdict_gives_the_seeds_their_cost_and_the_command(lab):
    write(lab, [1.2, 5], "x(1.2) > 0", extra="time.sleep(0.25)")
    lab.run("s.py", seeds=4)
    each = sum(state.record.seconds for state in lab.states[:4]) / 4
    said = re.search(r"About 16 seeds should decide it, for about (\d+) s more", note(lab))
    assert int(said[1]) == pytest.approx(12 * each, abs=0.6)
    assert "--until-decided" in lab.command("analysis.report").splitlines()[-1]
    before = sorted(lab.results.rglob("*"))
    printed = lab.run("s.py", until_decided=True, dry_run=True)
    costs = re.findall(r"(Next look|Worst case) +(\d+) trials of s\s+about (\d+) s", printed)
    assert [(name, int(trials), int(seconds)) for name, trials, seconds in costs] == [
        ("Next look", 2, pytest.approx(2 * each, abs=1)),
        ("Worst case", 44, pytest.approx(44 * each, rel=0.3)),
    ]
    assert sorted(lab.results.rglob("*")) == before


def test_a_relaunch_keeps_the_seeds_that_a_study_has_grown_to(lab):
    write(lab, [1])
    lab.run("s.py", seeds=6)
    assert "Keeping the 6 seeds" in lab.run("s.py")
    assert lab.table("s")["seed"].n_unique() == 6
    lab.run("s.py", seeds=3)
    assert lab.table("s")["seed"].n_unique() == 3


@pytest.mark.parametrize(
    ("rules", "options", "flags", "message"),
    [
        ([], "", {}, "s has no claims"),
        (["x(1) > 0"], "", {"max_seeds": 5}, "6 or more, the first look"),
        (["x(1) > 0"], ", first_look=16", {"max_seeds": 10}, "16 or more, the first look of C1"),
        (["x(1) > 0"], ", first_look=7", {}, "first_look must be one of"),
        (["x(1) > 0"], "", {"until_decided": False, "hours": 1}, "--hours limits --until-decided"),
    ],
)
def test_what_cannot_be_decided_is_refused(lab, rules, options, flags, message):
    write(lab, [1], *rules, options=options)
    with pytest.raises(Mistake, match=message):
        lab.run("s.py", **{"until_decided": True, **flags})
    assert not lab.results.exists()


def test_on_tune_a_claim_that_waits_holds_up_no_other_and_a_kill_leaves_no_process(lab):
    lab.environment["SLURM_CPUS_PER_TASK"] = "2"
    orphan = "(HERE / 'gate').exists() or os.system('setsid sleep 300 &')"
    held = f"trial.seed == 0 and [{orphan}, wait_for('gate')]"
    write(lab, [9], "x(9) > 0", name="slow.py", extra=held)
    write(lab, [0.8], "x(0.8) > 0")
    for name in ("slow.py", "s.py"):
        lab.edit(name, ", weights=1", "")  # So that no process imports torch.
    flags = ["slow.py", "s.py", "--until-decided"]
    launch = lab.start("study.launch", *flags)
    wait_until(lambda: len(list(lab.results.glob("trials/*/*.json"))) == 5 + 16, launch)
    assert {"raylet", "sleep"} <= {process.name() for process in lab.processes()}
    launch.send_signal(signal.SIGKILL)
    finish(launch, -signal.SIGKILL)
    wait_until(lambda: not lab.processes())
    (lab.folder / "gate").touch()
    lab.launch(*flags, "--inline")
    assert sorted(verdicts(lab)) == [("supported", 6, None), ("supported", 16, None)]
    assert seeds(lab) == {9: 7, 0.8: 16}
