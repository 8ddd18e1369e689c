"""Damage, a full disk and old formats."""

import errno
import json
import os
import pickle
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
import torch

import analysis
from study import Mistake, load_weights
from study.spec import torch_state
from study.store.files import Files
from tests.workspace import WIDTHS, Workspace

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format_1"
RESUMABLE = """
import random, numpy, torch

@dataclass(frozen=True)
class Config:
    epochs: int = 4

def train(config, trial):
    state = trial.restore() or {"epoch": 0}
    for epoch in range(state["epoch"] + 1, config.epochs + 1):
        called(epoch)
        noise = random.random() + numpy.random.rand() + torch.rand(()).item()
        trial.report(epoch, {"noise": noise, "cost": epoch}, weights=epoch)
        if epoch == 3 and signalled("broken"):
            raise ValueError
        if epoch == 2:
            trial.attach("early", {"x": [1]})
            trial.checkpoint({"epoch": epoch})

space = Space(train, Config(), grid(), selection=Selection(minimize="cost"))
"""


def flip_middle(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 0xFF]) + content[middle + 1 :]


DAMAGES = [lambda content: b"", lambda content: content[: len(content) // 2], flip_middle]


@pytest.mark.parametrize("damage", DAMAGES)
def test_any_one_damaged_file_costs_at_most_its_trial(lab, damage):
    lab.write("a.py", WIDTHS)
    lab.run("a.py", seeds=1)
    expected, intact = lab.table("a"), shutil.copytree(lab.results, lab.folder / "intact")
    files = [path.relative_to(intact) for path in intact.rglob("*.*") if path.suffix != ".lock"]
    assert len(files) >= 10
    for file in files:
        lab.calls()
        (lab.results / file).write_bytes(damage((intact / file).read_bytes()))
        printed = lab.run("a.py", seeds=1)
        needed = file.parts[0] == "trials" and file.suffix != ".pt"
        assert (len(lab.calls()), f"Damaged, and to be made again: {file}" in printed) == (
            needed,
            needed,
        )
        assert lab.table("a").equals(expected)
        shutil.rmtree(lab.results)
        shutil.copytree(intact, lab.results)


def test_load_says_what_damage_leaves_out(lab):
    lab.write("a.py", WIDTHS)
    lab.run("a.py")
    next(lab.results.glob("trials/*/*.parquet")).unlink()
    next(lab.results.rglob("results.parquet")).unlink()
    with pytest.warns(UserWarning, match="Damaged, and left out: trials/"):
        assert analysis.load("a", lab.results)["trial"].n_unique() == 3


@pytest.mark.parametrize("suffix", [".parquet", ".pt", ".json"])
def test_a_full_disk_costs_one_trial_and_the_next_launch_redoes_it(lab, monkeypatch, suffix):
    lab.write("a.py", WIDTHS)
    unlucky, write = next(iter(lab.plan("a.py").graph)), Files.write

    def write_until_full(files, path, content):
        if unlucky in path and path.endswith(suffix):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(files, path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Files, "write", write_until_full)
        assert "1 failed: the disk is full (No space left on device)" in lab.run("a.py")
    assert lab.table("a")["trial"].n_unique() == 3
    lab.calls()
    lab.run("a.py")
    assert (lab.calls(), lab.failures) == (["8 0"], [])


@pytest.fixture
def halfway(lab):
    lab.write("a.py", RESUMABLE)
    lab.run("a.py", results=str(lab.folder / "unbroken"))
    broken = lab.write("broken", "")
    lab.run("a.py")
    broken.unlink()
    lab.calls()
    return lab


def test_a_checkpoint_brings_back_rows_weights_attachments_and_generators(halfway):
    assert "Resuming 1 trial from a checkpoint" in halfway.run("a.py", retry_failed=True)
    assert halfway.calls() == ["3", "4"]
    assert halfway.table("a").equals(analysis.load("a", halfway.folder / "unbroken"))
    assert load_weights(halfway.table("a")["trial"][0], halfway.results) == 1
    assert len(analysis.load_attachments("a", "early", halfway.results)) == 1
    assert not list((halfway.results / "live").iterdir())


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_checkpoint_starts_its_trial_again_and_says_so(halfway, damage):
    (checkpoint,) = halfway.results.rglob("*.zip")
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    assert "is damaged" in halfway.run("a.py", retry_failed=True)
    assert halfway.table("a").equals(analysis.load("a", halfway.folder / "unbroken"))


def test_other_codes_checkpoint_is_not_resumed(halfway):
    halfway.edit("a.py", '"cost": epoch', '"cost": -epoch')
    assert "other code made the checkpoint" in halfway.run("a.py", retry_failed=True)
    assert halfway.calls() == ["1", "2", "3", "4"]


def test_weights_that_would_need_pickle_are_neither_saved_nor_loaded(lab):
    lab.write("a.py", WIDTHS.replace('{"at": epoch}', "Selection()"))
    lab.run("a.py")
    assert "This one holds study.spec.selection.Selection" in lab.failures[0].summary
    with pytest.raises(pickle.UnpicklingError):
        torch_state.from_bytes(torch_state.to_bytes(torch.nn.Linear(1, 1)))


def test_a_record_holds_its_provenance(lab):
    lab.write("a.py", WIDTHS.replace("    called(", "    print('hello')\n    called("))
    lab.run("a.py", only={"width": 16}, seeds=1)
    record = json.loads(next(lab.results.glob("trials/*/*.json")).read_text())
    assert (record["function"], record["config"]) == ("a.train", {"width": 16, "rate": 0.1})
    assert torch.__version__.startswith(record["versions"]["torch"])
    assert (
        record["device"].startswith("cpu") and record["seconds"] > 0 and len(record["code"]) == 16
    )
    assert next(lab.results.glob("trials/*/*.log")).read_text() == "hello\n"


def test_a_later_format_is_refused(lab):
    lab.write("results/format.json", '{"format": 3}', header="")
    with pytest.raises(Mistake, match="Upgrade shapestudy"):
        analysis.load("a", lab.results)


def test_format_1_opens_whole_and_its_trials_are_reused(tmp_path):
    """The folder was written by a launch of the space in it. Never regenerate it."""
    lab = Workspace(shutil.copytree(FORMAT_1, tmp_path / "copy"))
    stored = lab.table("kept")
    assert stored.filter("selected").select("gain", "start", "metric", "value").rows() == [
        (1, None, "total", 2),
        (1, None, "doubled", 4),
        (1, "warm", "total", 202),
        (1, "warm", "doubled", 404),
    ]
    next(lab.results.rglob("results.json")).unlink()
    assert analysis.load("kept", lab.results).equals(stored)
    assert load_weights(stored["trial"][0], lab.results) == {"total": 2}
    assert len(analysis.load_attachments("kept", "seen", lab.results)) == 2
    with pytest.raises(
        Mistake, match=r"An earlier release stored 4 trials(.|\n)*keep_results=True"
    ):
        lab.run("kept.py")
    assert analysis.load("kept", lab.results).equals(stored)
    assert "3 done, 1 to run, 1 diverged" in lab.run("kept.py", keep_results=True)
    assert lab.table("kept").filter(pl.col("gain") < 3).equals(stored)
    assert "Resuming 1 trial" in lab.run("kept.py", retry_failed=True)
    assert lab.selected("kept", "total", "gain")[-1] == (3, 0, 6)
    lab.edit("kept.py", "2 * trial", "3 * trial")
    assert "Redoing    the scoring of 3 trials" in lab.run("kept.py")


def test_a_log_is_whole_or_says_what_it_left_out(lab):
    chatter = (
        "    for line in range(config.width**4 * 3):\n        print(f'{line:>20}')\n    called("
    )
    lab.write("a.py", WIDTHS.replace("    called(", chatter))
    lab.run("a.py", seeds=1)
    short, long = sorted((path.read_text() for path in lab.results.rglob("*.log")), key=len)
    assert [*map(int, short.split())] == [*range(3 * 8**4)]
    start, lines, end = re.split(r"\n\[([\d,]+) lines .* left out here\]\n", long)
    assert start.count("\n") + int(lines.replace(",", "")) + end.count("\n") == 3 * 16**4
    assert (start.split()[0], end.split()[-1]) == ("0", str(3 * 16**4 - 1))
    assert len(long) < 2.1 * 2**20


def test_rapid_reports_are_batched_and_all_readable_while_the_trial_runs(lab):
    lab.write(
        "a.py",
        """
        import analysis

        @dataclass(frozen=True)
        class Config: ...

        def train(config, trial):
            for step in range(5000):
                trial.report(step, {"score": step})
            while analysis.load("a", HERE / "results").height < 5000:
                time.sleep(0.05)
            called(len(list(HERE.glob("results/live/*/*.parquet"))))

        space = Space(train, Config(), grid())
        """,
    )
    lab.run("a.py", trial_timeout=60)
    assert 0 < int(lab.calls()[0]) < 200
    assert lab.table("a")["value"].to_list() == [*range(5000)]
