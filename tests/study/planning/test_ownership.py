"""Two questions that arrive at one id never share a result, and one question keeps its own."""

import shutil

import pytest

import analysis
from study import Mistake
from tests.workspace import WIDTHS, Workspace

CLASSES = """
@dataclass(frozen=True)
class Plain:
    rate: float = 0.1
    def score(self):
        return 0.5

@dataclass(frozen=True)
class Better(Plain):
    def score(self):
        return 0.9

def train(config, trial):
    called(type(config).__name__)
    trial.report(1, {"score": config.score() + trial.seed / 100})

def config(levels, scale):
    return {"plain": Plain, "better": Better}[levels["kind"]]()

"""
BOTH = """
plain, better = (Score("score", {"kind": kind}) for kind in ("plain", "better"))
claim = Claim("C", "No difference", [better.within(0.02, of=plain)])
space = Space(train, config, grid(kind=["plain", "better"]), seeds=3, claims=[claim])
"""
TYPES = """
from collections import namedtuple
Blur, Noise = namedtuple("Blur", "amount"), namedtuple("Noise", "amount")

@dataclass(frozen=True)
class Config:
    setting: object = None

def train(config, trial):
    trial.report(1, {"length": len(repr(config.setting))})

"""


def without_owners(lab):
    """As the first release left a folder."""
    shutil.rmtree(lab.results / "owners")


def test_a_config_and_its_subclass_are_two_trials(lab):
    lab.write("a.py", CLASSES + BOTH)
    lab.run("a.py")
    means = analysis.summarise(lab.table("a"))["estimate"].to_list()
    assert means == pytest.approx([0.51, 0.91])
    assert analysis.verdicts("a", lab.results)["verdict"].to_list() == ["contradicted"]
    lab.calls()
    lab.edit("a.py", '["plain", "better"]), seeds=3, claims=[claim]', '["better"]), seeds=3')
    lab.run("a.py")
    assert (lab.calls(), lab.selected("a", "score")[0]) == ([], (0, 0.9))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Blur(1)", "Noise(1)"),
        ("1", "1.0"),
        ("(1, 2)", "[1, 2]"),
        ("[1]", "{1}"),
        ("'a'", "Path('a')"),
        ("{'a': 1, 'b': 2}", "{'b': 2, 'a': 1}"),
        ("0.0", "-0.0"),
    ],
)
def test_values_that_json_confuses_are_two_trials_in_any_two_launches(lab, one, other):
    for name, value in (("x", one), ("y", other), ("z", one)):
        lab.write("a.py", f"{TYPES}space = Space(train, Config({value}), grid())")
        lab.run("a.py", name=name)
    x, y, z = (lab.table(name)["trial"][0] for name in "xyz")
    assert x == z != y


def test_levels_that_python_calls_equal_are_cells_of_their_own_or_refused(lab):
    lab.write(
        "a.py", TYPES + "space = Space(train, Config(), grid(setting=[Blur(1), Noise(1), 1, 1.0]))"
    )
    lab.run("a.py")
    assert [value for _, value in lab.selected("a", "length")] == [14, 15, 1, 3]
    lab.edit("a.py", "Blur(1), Noise(1), 1,", "1,")
    with pytest.raises(Mistake, match=r"look alike.*'setting': 1\} and \{'setting': 1.0"):
        lab.run("a.py")
    lab.edit("a.py", "setting: object", "setting: float | None")
    assert "1 cell × 1 seed" in lab.run("a.py")


@pytest.mark.parametrize("first_release", [False, True])
def test_two_files_of_one_name_keep_their_own_numbers(lab, first_release):
    lab.write("a/exp.py", WIDTHS)
    lab.write("b/exp.py", WIDTHS.replace("+ trial.seed", "+ 1000"))
    lab.run("a/exp.py", name="A")
    theirs = lab.table("A")
    if first_release:
        without_owners(lab)
    assert "Note" not in lab.run("b/exp.py", name="B")
    assert min(value for _, value in lab.selected("B", "score")) > 1000
    lab.run("b/exp.py", name="B", rerun=True)
    lab.calls()
    assert "Note" not in lab.run("a/exp.py", name="A") + lab.run("b/exp.py", name="B")
    assert (lab.calls(), lab.table("A").equals(theirs)) == ([], True)


def test_trials_that_a_stopped_launch_has_yet_to_run_are_not_taken_by_another_file(lab):
    lab.write("a/exp.py", WIDTHS)
    lab.write("b/exp.py", WIDTHS.replace("+ trial.seed", "+ 1000"))
    lab.run("a/exp.py", name="A", most_jobs=0)
    lab.run("b/exp.py", name="B")
    assert analysis.load("A", lab.results).is_empty()


def test_two_launches_that_take_one_id_at_once_do_not_both_keep_it(lab):
    lab.write("a/exp.py", WIDTHS)
    lab.write("b/exp.py", WIDTHS.replace("+ trial.seed", "+ 1000"))
    late = lab.plan("b/exp.py", name="B")
    lab.run("a/exp.py", name="A")
    with pytest.raises(Mistake, match="Launch again"):
        late.store()
    lab.run("b/exp.py", name="B")
    assert not set(lab.table("A")["trial"]) & set(lab.table("B")["trial"])


def test_evaluations_of_one_name_in_two_files_are_two_evaluations(lab):
    lab.write("shared/common.py", WIDTHS.replace("space =", "unused ="))
    for name, value in (("A", 1), ("B", 2)):
        source = f"""
            sys.path.insert(0, str(HERE.parent / "shared"))
            from common import Config, train
            def probe(config, trial):
                return {value}
            space = Space(train, Config(), grid(), evaluations={{"probe": probe}})
        """
        lab.write(f"{name}/exp.py", source)
        lab.run(f"{name}/exp.py", name=name)
    assert lab.table("A")["trial"][0] == lab.table("B")["trial"][0]
    assert (lab.selected("A", "probe"), lab.selected("B", "probe")) == ([(0, 1)], [(0, 2)])


@pytest.mark.parametrize("first_release", [False, True])
def test_a_project_that_is_moved_and_edited_finds_its_trials(lab, first_release):
    old = Workspace(lab.folder / "old")
    old.write("a.py", WIDTHS)
    old.run("a.py")
    if first_release:
        without_owners(old)
    new = Workspace(old.folder.rename(lab.folder / "new"))
    new.edit("a.py", "+ trial.seed", "+ 1000")
    assert "Redoing    4 trials" in new.run("a.py")


def test_a_rerun_changes_no_other_study_even_at_its_next_launch(lab, monkeypatch):
    lab.write("a.py", WIDTHS.replace("+ trial.seed", "+ int(dict(os.environ).get('DRIFT', 0))"))
    lab.run("a.py", seeds=1)
    monkeypatch.setenv("DRIFT", "1000")
    lab.run("a.py", name="variant", rerun=True)
    assert [value for _, value in lab.selected("variant", "score")] == [1024, 1024, 1048, 1048]
    assert analysis.load("a", lab.results).equals(lab.table("a"))
    lab.calls()
    lab.run("a.py", seeds=2)
    assert (lab.calls(), lab.selected("a", "score")) == (
        [],
        [(0, 24), (1, 1024), (0, 48), (1, 1048)],
    )
