"""Cells that are left out, lack data, use a stand-in, or have a selection rule of their own."""

import shlex

import numpy as np
import pytest
from PIL import Image

import analysis
from study import Mistake
from tests.workspace import WIDTHS
from trainables import CIFAR10Jpeg
from trainables.data.cifar_jpeg import CLASSES

SETS = """
@dataclass(frozen=True)
class Set(Data):
    file: str

    @property
    def name(self):
        return self.file

    @property
    def stand_ins(self):
        return (Set("copy"),) if self.file == "rare" else ()

    def missing(self, root):
        return None if (HERE / self.file).exists() else "it is not there."

    def prepare(self, root):
        if self.missing(root):
            raise Mistake(self.missing(root))
        return Prepared(self.file)

@dataclass(frozen=True)
class Config:
    data: Set

def train(config, trial):
    trial.report(1, {"x": len(config.data.name) + trial.seed / 100})

def claims(levels, scale):
    return [Claim(levels["data"].name, "", [Score("x", levels) > 0])]

cells = grid(data=[Set("common"), Set("rare")])
space = Space(train, lambda levels, scale: Config(levels["data"]), cells, 2, claims=claims)
"""


@pytest.fixture
def sets(lab):
    lab.write("s.py", SETS)
    for name in ("common", "copy"):
        (lab.folder / name).touch()
    return lab


def verdicts(lab):
    return {row["id"]: row for row in analysis.verdicts("s", lab.results).to_dicts()}


def test_a_stand_in_is_used_only_when_asked_for_and_is_named_everywhere(sets):
    with pytest.raises(Mistake, match=r"rare: it is not there.\n.*--stand-in copy"):
        sets.run("s.py")
    assert "copy stands in for rare" in sets.run("s.py", stand_in=("copy",))
    assert sets.table("s")["data"].unique().sort().to_list() == ["common", "copy"]
    found = verdicts(sets)
    assert (found["copy"]["data"], found["common"]["data"]) == ("copy", "common")
    assert "copy stands in for rare" in found["copy"]["note"]
    flags = ("--stand-in", "cpy", "--dry-run")
    assert "Did you mean 'copy'" in sets.launch("s.py", *flags, status=2)


def test_a_collection_stands_in_as_one_and_the_reports_command_names_it(lab):
    source = SETS.replace('Set("copy"),) if self.file == "rare"', 'Set(f"copy {self.file}"),) if 1')
    whole = "file: str\n    collection = property(lambda self: self.file.split()[0])"
    lab.write("s.py", source.replace("file: str", whole))
    for name in ("copy common", "copy rare"):
        (lab.folder / name).touch()
    printed = lab.run("s.py", stand_in=("copy",), only={"data": "copy rare"})
    assert printed.count("stands in") == printed.count("copy stands in for common, rare.") > 0
    found = verdicts(lab)
    assert "copy stands in for common, rare." in found["copy rare"]["note"]
    command = found["copy common"]["note"].partition("python -m study.launch")[2]
    lab.launch(*shlex.split(command), "--inline")
    assert verdicts(lab)["copy common"]["verdict"] == "supported"


def test_sets_that_are_missing_for_one_reason_are_told_of_once(lab):
    lab.write("s.py", SETS.replace('Set("rare")]', 'Set("other")]'))
    with pytest.raises(Mistake, match=r"^common, other: it is not there\.$"):
        lab.run("s.py")


def test_only_needs_no_data_for_other_cells_but_never_shrinks_the_table(sets):
    assert "1 of 2 cells are left out: they need rare" in sets.run("s.py", only={"data": "common"})
    found = verdicts(sets)
    assert (found["common"]["verdict"], found["rare"]["verdict"]) == ("supported", "not run")
    assert "they need rare" in found["rare"]["note"]
    (sets.folder / "rare").touch()
    sets.run("s.py")
    (sets.folder / "rare").unlink()
    with pytest.raises(Mistake, match="cells on data that is missing"):
        sets.run("s.py", only={"data": "common"})
    assert len(sets.table("s")) == 4


def test_a_claim_on_cells_that_are_left_out_does_not_ask_for_seeds(sets):
    printed = sets.run("s.py", only={"data": "common"}, until_decided=True)
    assert "rare: not run, as its cells are left out" in printed
    assert "rare, before its first look" not in printed
    assert "common, look at 6 seeds" in printed


def test_nor_does_a_claim_that_has_only_some_of_its_cells(sets):
    sets.write("s.py", SETS.replace('Score("x", levels)', 'Score("x")'))
    printed = sets.run("s.py", only={"data": "common"}, until_decided=True)
    assert verdicts(sets)["common"]["verdict"] == "not run"
    assert "common: not run, as its cells are left out" in printed
    assert "needs 6 seeds" not in printed


def test_the_last_table_of_a_large_study_shows_the_cells_that_ran(lab):
    lab.write("s.py", WIDTHS.replace("[8, 16]", "list(range(1000, 1045))"))
    table = lab.run("s.py", only={"width": 1044}).rpartition("width ")[2]
    assert "1044 " in table
    assert "5 more cells" in table


def test_a_dry_run_with_only_plans_what_the_launch_would_fetch(lab):
    source = SETS.replace('Set("rare")])', 'Set("rare")], width=[1, 2])')
    lab.write("s.py", source.replace(", claims=claims", ""))
    printed = lab.launch("s.py", "--only", "data=common", "--only", "width=1", "--dry-run")
    assert "common: it is not there" in printed
    assert "rare: it is not there" not in printed
    assert "2 of 4 cells are left out: they need rare" in printed
    assert "they need common" not in printed


def test_only_picks_the_cells_that_lack_a_factor_by_none(lab):
    cells = "grid(width=[8]) + grid(width=[16], depth=[1, 2])"
    source = WIDTHS.replace("grid(width=[8, 16])", cells).replace("seeds=2", "seeds=1")
    config = "lambda levels, scale: Config(width=levels['width'] + levels.get('depth', 0)), grid"
    lab.write("s.py", source.replace("Config(), grid", config))
    lab.run("s.py", only={"depth": "2,None"})
    assert sorted(lab.calls()) == ["18 0", "8 0"]
    with pytest.raises(Mistake, match="None"):
        lab.run("s.py", only={"width": "None"})


def test_a_config_function_can_leave_a_cell_out(lab):
    config = "lambda levels, scale: LeftOut('too wide') if levels['width'] > 8 else Config()"
    lab.write("s.py", WIDTHS.replace("Config(), grid", f"{config}, grid"))
    assert "1 of 2 cells are left out: too wide." in lab.run("s.py")
    assert lab.calls() == ["8 0", "8 1"]
    with pytest.raises(Mistake, match="No cell is left to run at demo scale: too wide"):
        lab.run("s.py", only={"width": 16})


def test_a_cell_can_have_its_own_selection_rule(lab):
    rule = "lambda levels, scale: Selection(minimize='score' if levels['width'] > 8 else None)"
    scored = "def at(config, trial):\n    return trial.start_weights()['at']\n"
    options = f"seeds=1, selection={rule}, evaluations={{'at': at}}"
    lab.write("s.py", scored + WIDTHS.replace("seeds=2", options))
    assert "in 1 of the cells, the epoch of lowest score" in lab.run("s.py")
    assert lab.selected("s", "at", "width", "epoch") == [(8, 3, 0, 3), (16, 1, 0, 1)]


def test_cifar10_jpeg_is_read_as_people_keep_it(tmp_path):
    source = CIFAR10Jpeg()
    assert "no download" in source.missing(tmp_path)
    for split in ("train", "test"):
        for label, name in enumerate(CLASSES):
            folder = tmp_path / "cifar10-jpeg" / split / name
            folder.mkdir(parents=True)
            Image.new("RGB", (32, 32), (20 * label, 0, 255)).save(folder / "a b.JPG", "jpeg")
            (folder / "._a b.JPG").write_bytes(b"")
    (folder / "cut.jpeg").write_bytes(b"\xff\xd8")
    decoded = source.decode(tmp_path)
    assert (source.missing(tmp_path), len(decoded.skipped)) == (None, 1)
    images, labels, _ = decoded.splits["test"]
    assert labels.tolist() == list(range(10))
    expected = np.array([[20 * label, 0, 255] for label in labels])
    assert images.mean((2, 3)) == pytest.approx(expected, abs=3)
