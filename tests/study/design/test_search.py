import json
import signal
from unittest.mock import Mock

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from study import EarlyStopping, Mistake, Range, Search
from study.design.halving import falls_behind
from study.design.proposals import propose
from study.planning.forecast import Forecast
from study.running.scheduler import Scheduler
from study.running.tracker import Tracker
from tests.workspace import finish, wait_until

BOWL = """
@dataclass(frozen=True)
class Config:
    rate: float = 0.1
    shape: str = "round"
    centre: float = 0.3
    epochs: int = 4

def train(config, trial):
    called(config.centre, config.rate, config.shape, trial.seed)
    for epoch in range(1, config.epochs + 1):
        merit = epoch + trial.seed - 100 * (config.rate - config.centre) ** 2
        trial.report(epoch, {"val_merit": merit, "cost": config.rate}, weights={})

def held_out(config, trial):
    return config.centre + trial.seed / 100

search = Search({"rate": Range(0, 1), "shape": ["round", "flat"]}, 8, maximize="val_merit")
far, near = (Score("held_out", {"centre": centre}) for centre in (0.7, 0.3))
space = Space(
    train,
    Config(),
    grid(centre=[0.3, 0.7]),
    seeds=2,
    search=search,
    evaluations={"held_out": held_out},
    claims=[Claim("C", "Farther", [far > near])],
)
"""
ONE_SEED = BOWL.replace("seeds=2", "seeds=1")


def points(lab, study="a"):
    rows = analysis.load(study, lab.results).filter(phase="search")
    return rows.select("centre", "point", "rate", "shape").unique().sort("centre", "point").rows()


def test_each_cells_winner_has_the_best_mean_and_is_confirmed_on_fresh_seeds(lab):
    lab.write("a.py", BOWL)
    lab.run("a.py")
    assert len(lab.calls()) == 8 * 2 + 2 * 3
    rows = lab.table("a").filter("selected")
    for centre in (0.3, 0.7):
        rates = [rate for level, _, rate, _ in points(lab) if level == centre]
        winner = rows.filter(centre=centre, phase="confirmation", metric="val_merit")
        assert set(winner["rate"]) == {min(rates, key=lambda rate: abs(rate - centre))}
        assert winner["seed"].to_list() == [2, 3, 4]
    assert set(rows.filter(metric="held_out")["phase"]) == {"confirmation"}
    assert analysis.verdicts("a", lab.results).select("verdict", "n").rows() == [("supported", 3)]
    effects = analysis.factor_effects("a", "held_out", lab.results)
    assert effects.select("term", "n", "estimate").rows() == [("centre", 3, pytest.approx(0.4))]
    assert "22 done, 0 to run" in lab.run("a.py")


def test_stopping_anywhere_and_raising_the_budget_give_the_points_of_one_run(lab):
    lab.write("a.py", BOWL)
    lab.run("a.py", budget=26, results=str(lab.folder / "unbroken"))
    expected = analysis.load("a", lab.folder / "unbroken")
    lab.calls()
    lab.run("a.py", most_jobs=5)
    assert analysis.verdicts("a", lab.results)["verdict"].to_list() == ["not run"]
    assert "history1-val_merit" in analysis.figures("a", lab.results)
    lab.run("a.py")
    lab.run("a.py", budget=26, most_jobs=23)
    lab.run("a.py", budget=26)
    calls = lab.calls()
    assert len(calls) == len(set(calls))
    assert lab.table("a").equals(expected)
    assert len({(centre, rate, shape) for centre, _, rate, shape in points(lab)}) == 26
    assert "changed after a winner" in analysis.verdicts("a", lab.results)["note"][0]


def test_the_recorded_points_are_kept_whatever_optuna_would_propose_now(lab):
    lab.write("a.py", BOWL)
    lab.run("a.py", most_jobs=0)
    record = lab.results / "studies/a/demo/searches.json"
    searches = json.loads(record.read_text())
    next(iter(searches.values()))["points"][0]["rate"] = 0.123
    record.write_text(json.dumps(searches))
    lab.run("a.py")
    assert points(lab)[0][2] == 0.123
    record.write_text("{")
    assert "is damaged" in lab.run("a.py")


def test_optuna_finds_the_optimum_and_the_range_that_matters(lab):
    lab.write("a.py", ONE_SEED)
    lab.run("a.py", budget=60, only={"centre": 0.7})
    misses = [abs(rate - 0.7) for _, _, rate, _ in points(lab)]
    assert len(misses) == 30
    assert sorted(misses[15:])[7] < 0.1 < sorted(misses[:8])[4]
    chart = analysis.figures("a", lab.results)["importances1-val_merit"].to_dict()
    (shares,) = chart["datasets"].values()
    assert max(shares, key=lambda row: row["share"])["range"] == "rate"


def test_the_pareto_front_is_the_points_that_none_beats(lab):
    lab.write("a.py", BOWL.replace('maximize="val_merit"', 'maximize="val_merit", minimize="cost"'))
    lab.run("a.py", budget=20, only={"centre": 0.7})
    table = analysis.tables("a", lab.results)["points"]
    pairs = table.select("Mean val_merit", "Mean cost").rows()
    front = [not any(m > merit and c < cost for m, c in pairs) for merit, cost in pairs]
    assert (table["Point's standing"] != "").to_list() == front
    assert 1 < sum(front) < len(front)
    charts = analysis.figures("a", lab.results)
    assert "pareto2-cost" in charts
    assert all(chart._repr_mimebundle_() for chart in charts.values())


def test_points_that_fail_or_diverge_use_up_budget_and_never_win(lab):
    bad = """    if config.rate > 0.6:
        raise ValueError("too fast")
    if config.rate > 0.5:
        trial.report(1, {"loss": float("nan")})
    for epoch"""
    lab.write("a.py", BOWL.replace("    for epoch", bad))
    lab.run("a.py", budget=24)
    table = analysis.tables("a", lab.results)["points"]
    assert set(table["Point's state"]) == {"done", "diverged", "failed"}
    assert table.height == 24
    assert lab.table("a").filter(phase="confirmation")["rate"].max() <= 0.5


def test_the_terminal_and_the_report_agree_on_a_point_without_a_finite_objective(lab):
    lab.write("a.py", BOWL.replace(": merit,", ': merit if config.rate < 0.5 else float("nan"),'))
    lab.run("a.py")
    without = sum(rate >= 0.5 for _, _, rate, _ in points(lab))
    assert 0 < without < 8
    states = analysis.tables("a", lab.results)["points"]["Point's state"]
    assert (states == "without a value").sum() == without
    printed = lab.command("study.status")
    assert f"{without} without a value" in printed
    assert f"{8 - without} done" in printed


def test_a_search_starts_from_stages_and_outlasts_the_loading_of_another_space(lab):
    staged = BOWL.replace("    epochs: int", "    start: Stage | None = None\n    epochs: int")
    lab.write(
        "a.py", staged.replace("    Config(),", "    Config(start=Stage('s', train, Config())),")
    )
    lab.write("b.py", BOWL.replace("called(config.centre", "called(0"))
    lab.launch("a.py", "b.py", "--budget", 18, "--inline")
    assert sum(call.startswith("0.3 0.1 round") for call in lab.calls()) == 2 + 3
    assert lab.table("a").filter(phase="confirmation", stage="s")["seed"].n_unique() == 3


def winner(lab):
    rows = lab.table("a").filter("selected", phase="confirmation", metric="val_merit", centre=0.3)
    return rows["rate"][0], rows["value"][0]


def test_a_retry_or_a_rerun_confirms_the_winner_of_the_new_results(lab):
    lab.write("a.py", ONE_SEED)
    lab.run("a.py", results=str(lab.folder / "scout"))
    best = analysis.load("a", lab.folder / "scout").filter(phase="confirmation")["rate"][0]
    fault = f"    assert (config.centre, config.rate) != (0.3, {best})\n    for epoch"
    lab.write("a.py", ONE_SEED.replace("    for epoch", fault))
    lab.run("a.py")
    second, merit = winner(lab)
    lab.write("a.py", ONE_SEED)
    lab.run("a.py", retry_failed=True)
    assert second != winner(lab)[0] == best
    lab.edit("a.py", "merit = epoch", f"merit = 1000 * (config.rate == {second}) + epoch")
    lab.calls()
    lab.run("a.py", rerun=True)
    assert winner(lab) == (second, pytest.approx(1000 + merit))
    assert len(lab.calls()) == 8 + 2 * 3


def test_a_cell_that_only_holds_back_keeps_a_claim_from_being_judged(lab):
    lab.write("a.py", BOWL.replace("far > near", "Score('held_out') > 0"))
    lab.run("a.py", only={"centre": 0.3})
    (verdict,) = analysis.verdicts("a", lab.results).rows(named=True)
    assert (verdict["verdict"], "has not begun" in verdict["note"]) == ("not run", True)
    lab.run("a.py")
    assert "changed" not in analysis.verdicts("a", lab.results)["note"][0]
    lab.run("a.py", seeds=1)
    assert "changed after a winner" in analysis.verdicts("a", lab.results)["note"][0]


def test_a_point_that_always_crashes_its_worker_counts_as_ended(lab):
    lab.write("a.py", ONE_SEED)
    lab.run("a.py", most_jobs=7)
    plan = lab.plan("a.py")
    scheduler = Scheduler([plan], plan.jobs(), Tracker(Forecast(), 1), Mock())
    for _ in range(4):
        scheduler.lose(scheduler.take().trial, "crash")
    assert [failure.kind for failure in lab.failures] == ["lost"]
    assert not plan.design.shortfall


def test_an_infinite_level_is_stored_and_read_back(lab):
    lab.write("a.py", BOWL.replace("Range(0, 1)", "[0.5, float('inf')]"))
    lab.run("a.py")
    assert "22 done" in lab.run("a.py")


def test_a_broken_stage_leaves_the_budget_for_after_its_repair(lab):
    staged = BOWL.replace("    epochs: int", "    start: Stage | None = None\n    epochs: int")
    staged = staged.replace("    Config(),", "    Config(start=Stage('s', train, Config())),")
    lab.write("a.py", staged.replace("    for epoch", "    assert config.start\n    for epoch"))
    lab.run("a.py", budget=40)
    assert len(lab.plan("a.py", budget=40).manifest.cells) == 2 * 8


def test_a_trainable_that_swallows_every_exception_is_still_stopped(lab):
    deaf = """        try:
            trial.report(epoch, {"val_merit": merit})
        except BaseException:
            pass
        continue
        trial.report("""
    stopping = '"val_merit", early_stopping=EarlyStopping())'
    lab.write(
        "a.py",
        BOWL.replace('"val_merit")', stopping)
        .replace("        trial.report(", deaf)
        .replace('    evaluations={"held_out": held_out},', ""),
    )
    lab.run("a.py")
    assert "stopped" in {state.name for state in lab.states}
    assert set(lab.table("a").filter("selected")["epoch"]) == {4}


@settings(max_examples=10)
@given(st.integers(2, 4), st.integers(2, 3), st.randoms())
def test_every_point_of_a_small_space_is_proposed_once(most, choices, random):
    ranges = {"width": Range(1, most, integer=True, log=True), "kind": [*range(choices)]}
    search, found, results = Search(ranges, 1, minimize="loss"), [], []
    for _ in range(most * choices):
        found.append(propose(search, found, results))
        results.append(random.choice([None, [random.random()]]))
    assert len({tuple(point.values()) for point in found}) == most * choices


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('maximize="val_merit"', 'maximize="test_merit"', "a test metric"),
        ('maximize="val_merit"', 'maximize="testMerit"', "a test metric"),
        ('maximize="val_merit"', 'maximize="val_merrit"', "Did you mean 'val_merit'"),
        (', maximize="val_merit"', "", "needs each objective once"),
        ("Range(0, 1)", "(0, 1)", "a Range, or a list"),
        ("Range(0, 1)", "Range(0, 1, log=True)", "over 0"),
        ("Range(0, 1)", "[0.1]", "a Range, or a list"),
        ('"rate": Range(0, 1), ', "", "at most 4, which is every point"),
        ('{"rate":', '{"epochs":', "'epochs' takes int"),
        ('{"rate":', '{"centre":', "in the grid and in the search"),
        ("}, 8,", "}, 1,", "at least 2"),
        ('"val_merit")', '"held_out", early_stopping=EarlyStopping())', "an evaluation comes last"),
        (
            "    Config(),",
            "    lambda at, _: LeftOut('no') if at['rate'] else Config(),",
            "one point",
        ),
        ("8, max", "8, minimize='cost', early_stopping=EarlyStopping(), max", "one objective"),
    ],
)
def test_a_mistake_in_a_search_is_named(lab, old, new, message):
    lab.write("a.py", BOWL.replace(old, new))
    with pytest.raises(Mistake, match=message):
        lab.run("a.py")


@pytest.mark.parametrize(
    ("arguments", "metric"),
    [
        ("search=Search({'learning_rate': Range(0.01, 1)}, 2, maximize='scored')", "scored"),
        ("search=Search({'learning_rate': Range(0.01, 1)}, 2, maximize='followed')", "followed"),
        ("selection=Selection(maximize='followed')", "followed"),
    ],
)
def test_a_probe_of_test_images_is_refused_whatever_it_is_called(lab, arguments, metric):
    lab.write(
        "a.py",
        f"""
        from trainables import *
        digits = Part(MlxtendDigits(), 100)
        probe = Accuracy(View(digits))
        config = Training((digits,), follow={{"followed": probe}})
        space = Space(train, config, grid(), evaluations={{"scored": probe}}, {arguments})
        """,
    )
    with pytest.raises(Mistake, match=f"reads '{metric}', a test metric"):
        lab.plan("a.py")


@given(
    st.lists(st.lists(st.integers(0, 9), min_size=9, max_size=9), max_size=8),
    st.integers(1, 3),
    st.integers(2, 3),
)
def test_early_stopping_decides_as_tunes_own_asha_does(curves, after, factor):
    from ray.tune.schedulers import ASHAScheduler

    asha, rivals = ASHAScheduler("epoch", "merit", "max", 10**9, after, factor), []
    for number, values in enumerate(curves):
        trial, curve = Mock(trial_id=number), {}
        asha.on_trial_add(None, trial)
        for epoch, value in enumerate(values, 1):
            curve[epoch] = value
            stops = asha.on_trial_result(None, trial, {"epoch": epoch, "merit": value}) == asha.STOP
            assert falls_behind(curve, rivals, EarlyStopping(after, factor)) == stops
            if stops:
                break
        rivals.append(curve)


def test_killed_twice_a_search_ends_with_its_budget_and_stopped_trials_are_no_results(lab):
    gated = BOWL.replace('"val_merit")', '"val_merit", early_stopping=EarlyStopping())').replace(
        "    for epoch",
        '    if (HERE / "calls.txt").read_text().count("\\n") > int({**os.environ}["MOST"]):\n'
        '        wait_for("never")\n    for epoch',
    )
    lab.write("a.py", gated)
    log, record, earlier = (
        lab.folder / "calls.txt",
        lab.results / "studies/a/demo/searches.json",
        [],
    )
    for most in (5, 18):
        lab.environment["MOST"] = str(most)
        launch = lab.start("study.launch", "a.py", "--budget", 20, "--inline")
        wait_until(lambda: log.exists() and log.read_text().count("\n") > most, launch)  # noqa: B023
        launch.send_signal(signal.SIGKILL)
        finish(launch, -signal.SIGKILL)
        earlier.append([search["points"] for search in json.loads(record.read_text()).values()])
    lab.environment["MOST"] = "999"
    assert "20 of 20" in lab.launch("a.py", "--budget", 20, "--inline")

    final = [search["points"] for search in json.loads(record.read_text()).values()]
    assert all(
        now[: len(then)] == then
        for searches in earlier
        for then, now in zip(searches, final, strict=True)
    )
    assert len({(centre, rate, shape) for centre, _, rate, shape in points(lab)}) == 20
    assert len(points(lab)) == 20
    by_point = lab.table("a").filter(phase="search").group_by("centre", "rate", "shape")
    ends = by_point.agg(pl.col("epoch").max(), pl.col("selected").any(), pl.col("seed").max())
    stopped = ends.filter(pl.col("epoch") < 4)
    assert set(stopped.select("selected", "seed").rows()) == {(False, 0)}
    assert set(ends.filter(epoch=4).select("selected", "seed").rows()) == {(True, 1)}
    assert f"{stopped.height} stopped" in lab.command("study.status")

    centre, rate, shape, *_ = stopped.row(0)
    cell = f"grid(centre=[{centre}], rate=[{rate}], shape=[{shape!r}])"
    lab.write("a.py", f"{gated}\nspace = Space(train, Config(), {cell})")
    assert [job.trial for job in lab.plan("a.py", seeds=1).jobs()] == [
        lab.table("a").filter(centre=centre, rate=rate, shape=shape)["trial"][0]
    ]


@pytest.mark.parametrize("seeds", [2, 3, 9])
def test_a_tuned_cell_is_judged_against_an_untuned_one_on_other_seeds(lab, seeds):
    lab.write("a.py", BOWL.replace("far > near", "far > Score('held_out', study='plain')"))
    untuned = "space = Space(train, Config(), grid(), evaluations={'held_out': held_out})"
    lab.write("plain.py", f"from a import Config, held_out, train\n{untuned}")
    lab.run("a.py")
    lab.run("plain.py", seeds=seeds)
    (row,) = analysis.verdicts("a", lab.results).rows(named=True)
    assert (row["verdict"], row["n"]) == ("supported", min(seeds, 3))
    assert ("= 0.4 [0.4, 0.4]" in row["ours"]) == (seeds == 9)
    assert "paired in order" in row["note"]
