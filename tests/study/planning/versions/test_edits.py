"""An edit redoes what it touches, and nothing else."""

import os
import pty
import shutil
import subprocess
import sys

import pytest

import analysis
import study
from study import Mistake, load_weights
from study.planning.code import bundled
from tests.study.store.housekeeping.studies import BASE, command, contents, exported, numbers
from tests.workspace import BARE_WIDTHS, WIDTHS, Workspace

NETS = """
from dataclasses import dataclass

@dataclass(frozen=True)
class Small:
    def size(self):
        return 1

@dataclass(frozen=True)
class Large:
    def size(self):
        return 10

def measure(config, trial):
    return trial.start_weights() + 0.5
"""
SPACE = """
from nets import Large, Small, measure
GAIN = 2

@dataclass(frozen=True)
class Config:
    net: object = None

def train(config: Config, trial):
    called(type(config.net).__name__)
    score = GAIN * config.net.size() + trial.seed / 10
    trial.report(1, {"score": score}, weights=score)

def config(levels, scale):
    return Config({"small": Small(), "large": Large()}[levels["kind"]])

claims = []
for margin in [1]:
    large, small = (Score("score", {"kind": kind}) for kind in ("large", "small"))
    claims.append(Claim("C", "Size helps", [large - small > margin]))
cells = grid(kind=["small", "large"])
space = Space(train, config, cells, seeds=3, claims=claims, evaluations={"measure": measure})
"""


@pytest.fixture
def done(lab):
    lab.write("nets.py", NETS, header="")
    lab.write("a.py", SPACE)
    lab.run("a.py")
    assert len(lab.calls()) == 6
    return lab


def scores(lab, study="a", metric="score"):
    return [value for seed, value in lab.selected(study, metric) if seed == 0]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("a.py", "    score = GAIN *", '    """Trains."""\n\n    score = (GAIN)  \\\n *'),
        ("a.py", '["small", "large"])', '["large", "small"])  # Reordered.'),
        ("a.py", "in [1]", "in [2]"),
        ("a.py", "net: object = None", "net: object = 5\n    decay: float = added(0.0, was=0.0)"),
        ("a.py", "cells = grid", "usual = Config(Small())\ncells = grid"),
        (
            "a.py",
            "cells = grid",
            "def add(to): to.append(Claim('D', 'D', [large > GAIN]))\nadd(claims)\ncells = grid",
        ),
        ("a.py", "seeds=3", "seeds=3, figures={'f': Figure('F', {'S': Score('score')})}"),
        ("a.py", '"kind"', '"size"'),
        ("a.py", "GAIN = 2", "import json\nGAIN = 2\ndef unused():\n    return json"),
        ("nets.py", "def measure", "@dataclass(frozen=True)\nclass Huge(Large): ...\ndef measure"),
        ("nets.py", "return 1\n", "return 1\n"),
    ],
)
def test_these_edits_redo_nothing(done, file, old, new):
    done.edit(file, old, new)
    if new == '"size"':
        done.edit(file, "kind=", "size=")
    assert "Changed" not in done.command("study.status")
    assert "6 done, 0 to run\n" in done.run("a.py")


def test_an_edit_redoes_its_cells_alone_and_the_end_says_what_changed(done):
    done.edit("nets.py", "return 10", "return -10")
    assert "Changed    nets.py (Large)" in done.command("study.status")
    printed = done.run("a.py")
    assert done.calls() == ["Large"] * 3
    assert "Changed    nets.py (Large)\nRedoing    3 trials, which took" in printed
    assert "kind=large score 20.1 (n=3) -19.9 (n=3)" in " ".join(printed.split())
    assert "C: before supported (18 [18, 18]); after contradicted (\N{MINUS SIGN}22 [" in printed
    assert "harmless" not in printed and "Changed" not in done.command("study.status")
    assert (scores(done), scores(done, metric="measure")) == ([2, -20], [2.5, -19.5])


def test_a_default_counts_where_the_trial_makes_a_config_itself(lab):
    lab.write("a.py", WIDTHS.replace("+ trial.seed", "+ Config().width"))
    lab.run("a.py")
    lab.edit("a.py", "width: int = 8", "width: int = 100")
    lab.run("a.py")
    assert scores(lab) == [124, 148]


def test_a_dry_run_returns_todays_numbers_and_changes_nothing(done):
    done.edit("nets.py", "return 10", "return 11")
    before = contents(done.results)
    table = study.run(done.folder / "a.py", results=done.results, dry_run=True)
    assert (set(table["kind"]), contents(done.results)) == ({"small"}, before)


def test_an_edited_evaluation_only_scores_again(done):
    done.edit("nets.py", "+ 0.5", "+ 0.25")
    assert "Redoing    the scoring of 6 trials" in done.run("a.py")
    assert (done.calls(), scores(done, metric="measure")) == ([], [2.25, 20.25])


def test_undoing_finds_the_old_results_and_weights_until_they_are_deleted_as_stranded(done):
    before, trial = done.table("a"), done.table("a")["trial"][0]
    done.edit("a.py", "GAIN = 2", "GAIN = 3")
    done.run("a.py")
    assert (len(done.calls()), load_weights(trial, done.results)) == (6, 3)
    done.edit("a.py", "GAIN = 3", "GAIN = 2")
    done.run("a.py")
    assert (done.calls(), load_weights(trial, done.results)) == ([], 2)
    assert "in 30 files that no study lists" in done.command("study.status")
    command("delete", stranded=True, results=done.results)
    assert len(list(done.results.rglob("*.pt"))) == 6
    assert analysis.load("a", done.results).equals(before)


def test_two_studies_of_one_file_keep_their_numbers_and_a_crash_shows_as_failed(done):
    done.edit("a.py", "GAIN = 2", "GAIN = -2")
    done.run("a.py", name="after")
    done.run("a.py", name="after", rerun=True)
    words = [analysis.verdicts(name, done.results)["verdict"].item() for name in ("a", "after")]
    assert words == ["supported", "contradicted"]
    with pytest.raises(Mistake, match="Name one with study="):
        load_weights(done.table("a")["trial"][0], done.results)
    done.edit("a.py", "GAIN = -2", "GAIN = None")
    assert "6 failed: TypeError" in done.run("a.py", name="after")
    assert analysis.load("after", done.results).is_empty()
    done.edit("a.py", "GAIN = None", "GAIN = 4")
    done.run("a.py", name="after")
    assert scores(done, "after") == [4, 40]
    assert analysis.load("a", done.results).equals(done.table("a"))


def test_an_interrupted_redo_shows_only_todays_numbers_even_in_cells_not_picked(done):
    done.edit("a.py", "GAIN = 2", "GAIN = 3")
    done.run("a.py", only={"kind": "large"}, most_jobs=1)
    assert done.selected("a", "score") == [(0, 30)]
    assert "2.1 (n=3) 3.1 (n=3)" in " ".join(done.run("a.py").split())


def test_a_harmless_edit_is_pointed_out_and_can_be_kept_for_good(done):
    before = done.table("a")
    done.edit("a.py", "GAIN * config", "times(GAIN) * config")
    done.edit("a.py", "GAIN = 2", "GAIN = 2\ndef times(x):\n    return x")
    assert "may be harmless" in done.run("a.py", most_jobs=3)
    assert len(done.calls()) == 3
    assert "Kept       " in done.run("a.py", keep_results=True)
    done.run("a.py")
    assert (done.calls(), done.table("a").equals(before)) == ([], True)
    assert "a.py (times, train)" in str(analysis.tables("a", done.results)["provenance"].rows())

    done.run("a.py", seeds=4)
    done.write("a.py", SPACE)
    done.run("a.py")
    assert len(done.calls()) == 2
    done.edit("a.py", "GAIN * config", "times(GAIN) * config")
    done.edit("a.py", "GAIN = 2", "GAIN = 2\ndef times(x):\n    return -x")
    done.run("a.py")
    assert (len(done.calls()), scores(done)) == (8, [-2, -20])


def test_keeping_reaches_back_only_to_the_last_edit(done):
    done.edit("nets.py", "return 10", "return 20")
    done.run("a.py", most_jobs=1)
    done.edit("a.py", "GAIN = 2", "GAIN = 1 + 1")
    done.calls()
    done.run("a.py", keep_results=True)
    assert done.calls() == ["Large"] * 2
    assert [value for _, value in done.selected("a", "score")][3:] == [40, 40.1, 40.2]


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_asked_before_more_than_ten_minutes_are_redone(lab, answer):
    lab.write("a.py", BARE_WIDTHS)
    lab.run("a.py", seeds=1)
    for record in lab.results.glob("trials/*/*.json"):
        record.write_text(record.read_text().replace('"seconds": ', '"seconds": 40'))
    lab.edit("a.py", "+ trial.seed", "+ 1")
    before, (ours, theirs) = contents(lab.results), pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    launch = [sys.executable, "-m", "study.launch", "a.py", "--inline", "--seeds", "1"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    status = subprocess.run(launch, cwd=lab.folder, timeout=120, **streams).returncode
    printed = os.read(ours, 2**16).decode()
    assert "13 min 20 s" in printed and "Redo them?" in printed
    assert (status, contents(lab.results) == before) == ((0, False) if answer == "y" else (2, True))
    assert ("--keep-results" in printed) == (answer == "n")


def test_a_moved_project_redoes_nothing_and_a_copy_answers_for_its_own_files(lab):
    old = Workspace(lab.folder / "old")
    old.write("labels.txt", "1", header="")
    old.write(
        "code/a.py", WIDTHS.replace("trial.seed}", "int((HERE / '../labels.txt').read_text())}")
    )
    old.run("code/a.py")
    new = Workspace(shutil.copytree(old.folder, lab.folder / "deeper/new"))
    assert "0 to run" in new.run("code/a.py")
    new.write("labels.txt", "2", header="")
    assert "Changed    ../labels.txt" in new.command("study.status")
    new.run("code/a.py")
    assert scores(new) == [26, 50]


def test_an_edit_of_a_stage_redoes_what_starts_from_it(lab):
    warm = "def pre(config, trial):\n    trial.report(1, {'total': 5}, weights=5)\nwarm ="
    lab.write("a.py", BASE.replace("warm =", warm).replace('"warm", train', '"warm", pre'))
    lab.run("a.py")
    lab.calls()
    lab.edit("a.py", "weights=5", "weights=50")
    assert "Changed    a.py (pre)" in lab.run("a.py")
    assert (len(lab.calls()), scores(lab, metric="doubled")) == (2, [4, 104])


@pytest.mark.parametrize("stopping", ["", ", early_stopping=EarlyStopping(after=1)"])
def test_a_search_after_an_edit_equals_a_fresh_one_and_an_undo_runs_nothing(lab, stopping):
    source = f"""
        @dataclass(frozen=True)
        class Config:
            x: float = 0.0

        def train(config, trial):
            called(config.x)
            for epoch in (1, 2):
                trial.report(epoch, {{"cost": abs(config.x - 0.2) / epoch}})

        search = Search({{"x": Range(0.0, 1.0)}}, minimize="cost", budget=14, confirm=1{stopping})
        space = Space(train, Config(), grid(), search=search)
    """
    lab.write("a.py", source)
    lab.run("a.py")
    first = lab.table("a")
    lab.edit("a.py", "- 0.2", "- 0.9")
    lab.run("a.py")
    lab.run("a.py", results=str(lab.folder / "fresh"))
    assert lab.table("a").equals(analysis.load("a", lab.folder / "fresh"))
    lab.edit("a.py", "- 0.9", "- 0.2")
    lab.calls()
    lab.run("a.py")
    assert (lab.calls(), lab.table("a").equals(first)) == ([], True)
    lab.edit("a.py", "/ epoch", "/ (epoch + 0)")
    lab.run("a.py", keep_results=True)
    assert (lab.calls(), lab.table("a").equals(first)) == ([], True)


def test_seeds_that_outdated_results_asked_for_are_not_run_again(done):
    noisy = (
        "score = GAIN * config.net.size() + 60 * (trial.seed % 2 - 0.5) * (config.net.size() > 1)"
    )
    done.edit("a.py", "score = GAIN * config.net.size() + trial.seed / 10", noisy)
    done.run("a.py", until_decided=True, max_seeds=16)
    assert done.table("a")["seed"].max() > 5
    done.edit("a.py", "60 *", "0.1 *")
    done.run("a.py", until_decided=True)
    assert done.table("a")["seed"].max() == 5
    for old, new in (("0.1 *", "70 *"), ("70 *", "0.1 *")):
        done.edit("a.py", old, new)
        done.calls()
        done.run("a.py", until_decided=True, max_seeds=16)
    assert (done.calls(), done.table("a")["seed"].max()) == ([], 5)


def test_a_colleague_gets_todays_results_alone_and_their_launch_knows_the_code(done, tmp_path):
    done.edit("a.py", "GAIN = 2", "GAIN = 3")
    done.run("a.py")
    done.edit("a.py", "GAIN = 3", "GAIN = 2 + 1")
    done.run("a.py", keep_results=True)
    bob = Workspace(tmp_path / "bob")
    command("merge", exported(done, "a"), results=bob.results)
    assert numbers("a", bob.results) == numbers("a", done.results)
    assert len(list(bob.results.glob("trials/*/*.json"))) == 6
    for name in ("a.py", "nets.py"):
        shutil.copy(done.folder / name, bob.folder)
    assert "0 to run" in bob.run("a.py")
    bob.edit("nets.py", "return 10", "return 11")
    assert "Changed    nets.py (Large)" in bob.run("a.py")


def test_halves_of_a_study_that_read_different_files_do_not_join(lab, tmp_path):
    bob = Workspace(tmp_path / "bob")
    for place, width in ((lab, 8), (bob, 16)):
        place.write("labels.txt", str(width), header="")
        place.write(
            "a.py", WIDTHS.replace("trial.seed}", "int((HERE / 'labels.txt').read_text())}")
        )
        place.run("a.py", only={"width": width})
    with pytest.raises(Mistake, match="other results"):
        command("merge", exported(lab, "a"), results=bob.results)


def test_a_notebook_redoes_after_an_edited_cell_or_value(lab, monkeypatch):
    cell = """
import dataclasses, study
@dataclasses.dataclass(frozen=True)
class Config: ...
def bonus():
    return 1
def train(config, trial):
    trial.report(1, {"score": BASE.default + bonus()})
"""
    main = type(sys)("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)
    base = "import optparse\nBASE = optparse.Option('-x', default=10)"
    printed, documented = [], cell.replace("    trial.rep", "    'Trains.'\n    trial.rep")
    for typed in (base + cell, documented, "BASE.default = 20", "def bonus(): return 2"):
        exec(typed, vars(main))
        printed.append(lab.run(study.Space(main.train, main.Config(), study.grid()), name="n"))
    assert "0 to run" in printed[1] and "1 to run" in printed[2]
    assert "Changed    the calling code (bonus)" in printed[3]
    assert lab.selected("n", "score") == [(0, 22)]


@pytest.mark.parametrize(
    ("holder", "call"),
    [
        ("held = functools.partial(max, 0, key=None), {bonus: 0}", "next(iter(held[1]))()"),
        ("held = functools.partial(bonus)", "held()"),
        ("class Net:\n    x = property(lambda self: bonus())", "Net().x"),
        ("class Net:\n    @classmethod\n    def x(cls): return bonus()\nheld = Net.x", "held()"),
    ],
)
def test_a_notebooks_function_counts_however_it_is_held(lab, monkeypatch, holder, call):
    monkeypatch.setitem(sys.modules, "__main__", main := type(sys)("__main__"))
    for value in (1, 2):
        cell = f"""
import dataclasses, functools
@dataclasses.dataclass(frozen=True)
class Config: ...
def bonus(): return {value}
{holder}
def train(config, trial): trial.report(1, {{"score": {call}}})
"""
        exec(cell, vars(main))
        lab.run(study.Space(main.train, main.Config(), study.grid()), name="n")
        assert lab.selected("n", "score") == [(0, value)]


def test_the_list_of_what_is_shipped_is_current():
    advice = "Run python -m study.planning.code.bundled. If results change, raise its REVISION."
    assert bundled.SHIPPED.read_text() == bundled.listing(), advice


def test_bundled_code_counts_by_its_revision_and_by_a_users_edit(lab, monkeypatch):
    source = """
        from trainables import *
        config = Training((Part(MlxtendDigits(), 100),), MLP(), epochs=1)
        space = Space(train, config, grid())
    """
    lab.write("a.py", source)
    (call,) = lab.plan("a.py").calls.values()
    assert call.planned.inputs == {"shapestudy": bundled.REVISION}
    shipped = bundled._shipped()
    for file, is_used in (("step.py", True), ("shapes/neighbours.py", False)):
        # As if the user had rewritten the file.
        path = str(bundled.INSTALLED_AT / "trainables" / file)
        monkeypatch.setattr(bundled, "_shipped", lambda path=path: shipped | {path: ""})
        (call,) = lab.plan("a.py").calls.values()
        assert any(file in key for key in call.planned.required) == is_used


def test_the_status_judges_bundled_code_by_the_install_that_is_asked(lab):
    lab.write("a.py", "from trainables import Part\n" + BARE_WIDTHS.replace("called(", "Part, ("))
    lab.run("a.py")
    for package in ("study", "trainables"):
        shutil.copytree(bundled.INSTALLED_AT / package, lab.folder / "other" / package)
    lab.environment["PYTHONPATH"] = str(lab.folder / "other")
    assert "Changed" not in lab.spawn("study.status")
    lab.edit("other/trainables/data/parts.py", "class Part:", "class Part(object):")
    assert "Changed    trainables/data/parts.py (Part)" in lab.spawn("study.status")
