import pytest

from tests.workspace import WIDTHS

OWN_DATA = """
import hashlib

@dataclass(frozen=True)
class Notes(Data):
    name = "notes"

    def prepare(self, root):
        text = (root / "notes.txt").read_text()
        return Prepared(hashlib.sha256(text.encode()).hexdigest(), details=text)

@dataclass(frozen=True)
class Config:
    notes: Notes | None = None

def train(config, trial):
    called(config.notes)
    trial.report(1, {"length": len(trial.data[config.notes].details) if config.notes else 0})

space = Space(train, Config(), grid(notes=[None, Notes()]))
"""


def ids(lab, space="a.py", **flags):
    return list(lab.plan(space, **flags).graph)


def code(lab):
    return lab.plan("a.py").manifest.cells[0].code


def test_ids_ignore_name_place_and_resources(lab):
    lab.write("a.py", WIDTHS)
    lab.write("elsewhere/a.py", WIDTHS)
    assert len(set(ids(lab))) == 4
    assert ids(lab) == ids(lab, "elsewhere/a.py") == ids(lab, name="other", cpus_per_trial=2)
    assert list(lab.plan("a.py", results="other").graph) == ids(lab)


def test_a_trainable_takes_its_files_name_and_a_changed_default_is_a_new_trial(lab):
    lab.write("a.py", WIDTHS)
    lab.write("b.py", WIDTHS)
    before = ids(lab)
    assert not set(before) & set(ids(lab, "b.py"))
    lab.edit("a.py", "rate: float = 0.1", "rate: float = 1")
    whole = ids(lab)
    assert not set(before) & set(whole)
    assert ids(lab, set={"rate": 0.1}) == before
    assert ids(lab, set={"rate": "1.0"}) == whole


def test_an_added_field_keeps_old_trials_at_its_old_value(lab):
    lab.write("a.py", WIDTHS)
    before = ids(lab)
    lab.edit(
        "a.py",
        "    rate: float = 0.1\n",
        "    rate: float = 0.1\n    decay: float = added(0.5, was=0.0)\n",
    )
    assert ids(lab, set={"decay": 0}) == before
    assert not set(ids(lab)) & set(before)


def test_moved_data_reruns_nothing_and_changed_data_only_what_it_touches(lab):
    lab.write("a.py", OWN_DATA)
    lab.write("data/notes.txt", "one", header="")
    lab.run("a.py")
    assert len(lab.calls()) == 2
    moved = (lab.folder / "data").rename(lab.folder / "moved")
    assert "Note" not in lab.run("a.py", data=moved)
    assert lab.calls() == []
    (moved / "notes.txt").write_text("three")
    assert "The data differs from the last launch's: notes" in lab.run("a.py", data=moved)
    assert lab.calls() == ["Notes()"]
    assert lab.selected("a", "length", "notes") == [(None, 0, 0), ("notes", 0, 5)]


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("a.py", "[8, 16]", "[8, 16, 32]", False),
        ("a.py", "    called(", '    """Trains."""  # a comment\n    called(', False),
        ("unrelated.py", "1", "2", False),
        ("a.py", "* epoch", "* epoch * 2", True),
        ("a.py", "SCALE = 1", "SCALE = 2", True),
        ("helper.py", "X = 1", "X = 2", True),
        ("helper.py", "X = 1", "X = 1\nW = 2", False),
        ("tools/deep/inner.py", "Y = 1", "Y = 2", True),
    ],
)
def test_the_code_hash_follows_what_the_trainable_uses(lab, file, old, new, changes):
    lab.write(
        "a.py",
        "SCALE = 1"
        + WIDTHS.replace(
            "    for epoch", "    import helper; SCALE, helper.X, helper.inner.Y\n    for epoch"
        ),
    )
    lab.write("helper.py", "X = 1\nfrom tools.deep import inner", header="")
    lab.write("tools/deep/inner.py", "Y = 1", header="")
    lab.write("unrelated.py", "Z = 1", header="")
    before = code(lab)
    lab.edit(file, old, new)
    assert (code(lab) != before) == changes


@pytest.mark.parametrize("name", ["random.py", "my study.v2.py", "étude [1].py", "LOUD.PY"])
def test_any_file_name_makes_a_study(lab, name):
    lab.write(name, WIDTHS)
    lab.run(name)
    assert len(lab.selected(name[:-3], "score")) == 4
