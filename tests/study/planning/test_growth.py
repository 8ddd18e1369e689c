"""A study grows, shrinks, shares and is redone, and nothing runs twice or is lost."""

import polars as pl
import pytest

import analysis
from study import Mistake, load_weights
from tests.workspace import WIDTHS

SCORED = WIDTHS.replace(
    "space = Space(train, Config(), grid(width=[8, 16]), seeds=2)",
    """
def peek(config, trial):
    called("peek", config.width)
    trial.attach("seen", {"width": [config.width]})
    return trial.start_weights()["at"]

def both(config, trial):
    return {"low": 0, "high": 1}

space = Space(train, Config(), grid(width=[8]), evaluations={"peek": peek})
""",
)


@pytest.fixture
def done(lab):
    lab.write("a.py", WIDTHS)
    lab.run("a.py")
    assert lab.calls() == ["16 0", "16 1", "8 0", "8 1"]
    return lab


def test_new_levels_and_seeds_run_alone_and_removed_ones_stay_stored(done):
    done.edit("a.py", "[8, 16]", "[8, 32]")
    printed = done.run("a.py", seeds=3)
    assert done.calls() == ["32 0", "32 1", "32 2", "8 2"]
    assert "Redoing" not in printed
    assert set(done.table("a")["width"]) == {8, 32}
    done.edit("a.py", "[8, 32]", "[16]")
    done.run("a.py", seeds=2)
    assert done.calls() == []
    assert done.selected("a", "score", "width") == [(16, 0, 48), (16, 1, 49)]


def test_only_never_shrinks_the_table(done):
    done.run("a.py", seeds=3, only={"width": 8})
    assert done.calls() == ["8 2"]
    assert len(done.selected("a", "score")) == 5


def test_another_study_reuses_the_cells_that_it_shares(done):
    done.write(
        "b.py", "from a import Config, train\nspace = Space(train, Config(), grid(rate=[0.1, 1]))"
    )
    done.run("b.py")
    assert done.calls() == ["8 0"]
    assert done.table("b")["trial"][0] == done.table("a")["trial"][0]


def test_other_set_values_are_announced(done):
    assert "--set values differ from the last launch's (none; now rate=0.5)" in done.run(
        "a.py", set={"rate": 0.5}
    )
    assert len(done.calls()) == 4


def test_a_rerun_of_unchanged_code_redoes_all_once_across_an_interruption(done):
    done.run("a.py", rerun=True, most_jobs=3)
    done.run("a.py", rerun=True)
    assert done.calls() == ["16 0", "16 1", "8 0", "8 1"]


def test_adding_an_evaluation_trains_nothing(lab):
    lab.write("a.py", SCORED)
    lab.run("a.py")
    assert lab.calls() == ["8 0", "peek 8"]
    lab.edit("a.py", '{"peek": peek}', '{"renamed": peek, "range": both, "score": peek}')
    assert "1 to score" in lab.run("a.py")
    assert lab.calls() == []
    assert lab.table("a").filter("selected").select("epoch", "metric", "value").rows() == [
        (3, "score", 24),
        (3, "renamed", 3),
        (3, "range/low", 0),
        (3, "range/high", 1),
        (3, "score (evaluation)", 3),
    ]
    attached = analysis.load_attachments("a", "seen", lab.results)
    assert attached[lab.table("a")["trial"][0], "renamed"].rows() == [(8,)]


def test_studies_with_different_rules_each_keep_their_own_epochs_weights(lab):
    lab.write("a.py", SCORED)
    rule = "selection=Selection(minimize='score'), evaluations={'peek': peek}"
    lab.write(
        "b.py", f"from a import Config, train, peek\nspace = Space(train, Config(), grid(), {rule})"
    )
    lab.run("a.py")
    assert "again, for weights" in lab.run("b.py")
    lab.calls()
    for space in ("a.py", "b.py"):
        lab.run(space)
    assert lab.calls() == []
    assert (lab.selected("a", "peek"), lab.selected("b", "peek")) == ([(0, 3)], [(0, 1)])


def test_free_drops_weights_but_not_numbers_or_what_another_study_shares(done):
    done.write("b.py", "from a import Config, train\nspace = Space(train, Config(), grid())")
    done.run("b.py")
    before = done.table("a")
    shared, unshared = before["trial"][0], before.filter(pl.col("width") == 16)["trial"][0]
    assert "3 weights files" in done.command("study.free", "a")
    assert load_weights(shared, done.results) == {"at": 3}
    with pytest.raises(Mistake, match="were freed"):
        load_weights(unshared, done.results)
    done.run("a.py")
    assert done.calls() == []
    assert done.table("a").equals(before)


def test_weights_are_those_of_the_named_study_and_an_open_choice_is_refused(lab):
    lab.write("a.py", SCORED)
    rule = "selection=Selection(minimize='score')"
    lab.write("b.py", f"from a import *\nspace = Space(train, Config(), grid(), {rule})")
    lab.run("a.py")
    trial = lab.table("a")["trial"][0]
    assert load_weights(trial, lab.results) == {"at": 3}
    lab.run("b.py")
    with pytest.raises(Mistake, match=r"a \(demo\) epoch 3, b \(demo\) epoch 1"):
        load_weights(trial, lab.results)
    with pytest.raises(Mistake, match="never kept"):
        load_weights(trial, lab.results, study="b")
    lab.edit("b.py", rule, f"{rule}, evaluations={{'peek': peek}}")
    lab.run("b.py")
    assert [load_weights(trial, lab.results, study=name)["at"] for name in "ab"] == [3, 1]


def test_an_absolute_path_in_set_reaches_no_manifest_and_no_figure(lab):
    lab.write(
        "a.py", WIDTHS.replace("rate: float = 0.1", "file: Path = Path()\n    text: str = ''")
    )
    lab.run("a.py", set={"file": lab.folder / "notes.txt", "text": str(lab.folder / "more")})
    shown = [chart.to_json() for chart in analysis.figures("a", lab.results).values()]
    assert "file set to DIR/notes.txt" in shown[0]
    manifest = next(lab.results.rglob("manifest.json")).read_text()
    assert str(lab.folder) not in "".join([manifest, *shown])
