"""A second report: what it passes over, what it must notice, and what it leaves in its folder."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from analysis.site import building, keys
from analysis.writing import engine
from analysis.writing.ledger import LEDGER
from study.store.files import Files
from study.store.heartbeat import Heartbeat, launching, write_heartbeat
from study.store.layout import Launched
from tests.workspace import BARE_WIDTHS

WIDTHS = BARE_WIDTHS.replace("called(", "print(")
ONE_EPOCH = WIDTHS.replace("(1, 2, 3)", "(3,)")  # So that it has no curves to build.
SOURCES = {
    "a": WIDTHS.replace(
        "seeds=2)",
        """seeds=2,
        figures={"both": Figure("T", {"A": Score("score"), "B": Score("score", study="b")})},
        claims=[Claim("C1", "Better than c", [
            Score("score", {"width": 8}) > Score("score", {"width": 2}, study="c")])])""",
    ),
    "b": ONE_EPOCH.replace("[8, 16]", "[1]"),
    "c": ONE_EPOCH.replace("[8, 16]", "[2]"),
}


@pytest.fixture(autouse=True)
def specs_for_pictures(monkeypatch):
    """Drawing takes most of a report's time. Here a picture's file holds its chart as text."""
    head = '<svg width="1" height="1">'
    monkeypatch.setattr(engine, "draw", lambda spec, kinds: [(head + spec).encode()] * len(kinds))


@pytest.fixture
def built(lab, monkeypatch):
    """The studies whose charts are built, after a first report of three."""
    for name, source in SOURCES.items():
        lab.write(f"{name}.py", source)
        lab.run(f"{name}.py")
    lab.command("analysis.report")
    names, make = [], building.make_section

    def noted(results, find):
        names.append(results.manifest.study)
        return make(results, find)

    monkeypatch.setattr(building, "make_section", noted)
    return names


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def file_of(lab, suffix):
    return next((lab.results / "trials" / lab.table("a")["trial"][0]).glob(f"*.{suffix}"))


def test_after_each_kind_of_change_the_report_equals_a_first_one(lab, built):
    report, files = lab.results / "report", Files(lab.results)

    def check(expected, *flags):
        before = contents(report)
        built.clear()
        printed = lab.command("analysis.report", *flags)
        assert "".join(built) == expected
        first = lab.command("analysis.report", *flags, "--out", fresh := lab.folder / "fresh")
        assert contents(report) == contents(fresh)
        assert printed == first.replace(str(fresh), str(report))
        assert (contents(report) != before) == bool(expected)
        shutil.rmtree(fresh)

    def edit(name, old, new):
        lab.edit(name, old, new)
        lab.run(name)

    lab.run("a.py", seeds=3)
    check("a")
    edit("b.py", "[1]", "[3]")  # A figure reads it,
    check("ab")
    edit("c.py", "* epoch", "* epoch * 100")  # and a claim reads this one.
    check("ac")
    edit("c.py", " * 100", "")  # No trial runs.
    check("ac")
    with file_of(lab, "log").open("a") as log:
        log.write("One more line")
    check("a")
    with launching(files, study := Launched("a", "demo"), print):
        write_heartbeat(files, study, Heartbeat([lab.table("a")["trial"][0]], None, ""))
        check("a")
    check("a")
    (metrics := file_of(lab, "parquet")).write_bytes(metrics.read_bytes()[::-1])
    check("a")
    shutil.copy(report / "claims.csv", report / "b/demo/cells.csv")
    (report / "c/demo/metric1-score.png").unlink()
    check("bc")
    shutil.rmtree(lab.results / "studies/b")
    check("a")
    check("ac", "--results", "./results")


def test_with_nothing_changed_no_chart_library_is_loaded_until_the_code_changes(
    lab, built, monkeypatch, tmp_path
):
    lab.run("a.py")
    lab.command("analysis.report")
    said, built[:] = lab.command("analysis.report"), []
    lab.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    again = lab.spawn("analysis.report")
    assert "C1, supported" in said
    assert [line for line in again.splitlines() if "import time" not in line] == said.splitlines()
    assert "pyarrow" in again and not any(name in again for name in ("altair", "polars"))

    monkeypatch.setattr(keys, "ROOT", tmp_path / "upgraded")
    monkeypatch.setattr(keys, "_code", keys._code.__wrapped__)
    monkeypatch.syspath_prepend(tmp_path / "upgraded")
    for name in ("spaces/claims/qiu.toml", "altair-99.dist-info/METADATA"):
        before = keys._code()
        lab.write(f"upgraded/{name}", "Version: 99", header="")
        assert keys._code() != before
    lab.command("analysis.report")
    assert built == ["a", "b", "c"]


def test_a_build_that_is_cut_short_leaves_nothing_that_the_next_would_trust(lab, built):
    report = lab.results / "report"
    before, log = contents(report), file_of(lab, "log")
    kept = shutil.copy2(log, lab.folder / "kept")
    log.write_text("For a moment")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "write_page", lambda *_, **__: sys.exit(9))
        lab.command("analysis.report", status=9)
    assert contents(report) != before
    shutil.copy2(kept, log)
    lab.command("analysis.report")
    assert contents(report) == before


def test_it_removes_what_it_wrote_and_nothing_else(lab, built):
    report = lab.results / "report"
    lab.command("analysis.effects", "a", "--metric", "score", "--out", report / "mine")
    mine = {*contents(report / "mine")}
    (report / "b/demo/notes.txt").write_text("Mine")
    (report / "b/demo/cells.tex").write_text("Edited")
    outside = shutil.copy(report / "claims.csv", lab.results)
    entries = map(json.loads, (report / LEDGER).read_text().splitlines())
    entry = next(entry for entry in entries if entry[1] == "claims.csv")
    with (report / LEDGER).open("a") as ledger:
        print(json.dumps(["file", "../claims.csv", *entry[2:]]), '["cut', sep="\n", file=ledger)
    lab.edit("a.py", '"both"', '"renamed"')
    lab.run("a.py")
    assert "also holds other files" in lab.command("analysis.report", "a")
    lab.command("analysis.report", "a", "--out", fresh := lab.folder / "fresh")
    others = {"b/demo/notes.txt", "b/demo/cells.tex", *(f"mine/{name}" for name in mine)}
    assert {*contents(report)} == {*contents(fresh)} | others
    assert not (report / "c").exists() and lab.results.joinpath(outside).exists()
    assert "c/demo" not in (report / LEDGER).read_text()


def test_a_file_of_the_users_is_kept_when_a_report_needs_its_name(lab, built):
    (report := lab.folder / "paper").mkdir()
    (report / "claims.tex").write_text("Mine")
    for edit in ("Edited", "Edited again"):
        assert "claims.yours-" in lab.command("analysis.report", "a", "--out", report)
        (report / "claims.tex").write_text(edit)
    lab.command("analysis.report", "--out", report)
    kept = sorted(path.read_text() for path in report.rglob("*.yours-*"))
    assert kept == ["Edited", "Edited again", "Mine"]
    assert "tabular" in (report / "claims.tex").read_text()


PRIVATE = """
@dataclass(frozen=True)
class Config:
    start: str = ""
    notes: str = "/srv/ada lovelace/notes.txt"

def train(config, trial):
    print("reading", config.start, "\\x1b[32m" + str(Path.home()), f"-I{Path.home()}/include")
    assert trial.seed < 2, f"no {config.start}"
    for epoch in (1, 2):
        trial.report(epoch, {"/val/acc": len(config.start) * epoch + trial.seed})

starts = ["/home/lovelace/a/w.pt", "/home/lovelace/bb/w.pt"]
first, second = (Score("/val/acc", {"start": start}) for start in starts)
claims = [Claim("C1", "Better", [second > first])]
space = Space(train, Config(), grid(start=starts), seeds=3, claims=claims)
"""


def test_no_file_of_a_report_names_a_folder_of_its_owner(lab):
    lab.environment["HOME"] = str(lab.folder / "lovelace")
    space, results = lab.write("lovelace/a.py", PRIVATE), lab.folder / "lovelace/my results"
    lab.launch(space, "--inline", "--results", results, status=1)
    for _ in range(2):
        assert "--results 'DIR" not in lab.command("analysis.report", "--results", results)
    files = contents(report := results / "report") | {LEDGER: (report / LEDGER).read_bytes()}
    assert [name for name in files if b"lovelace" in files[name]] == []
    assert not any(str(lab.folder).encode() in content for content in files.values())
    page = files["a/demo/index.html"].decode()
    assert all(text in page for text in ("/notes.txt", "/a.py", "/my results", '"/val/acc"'))
    assert files["a/demo/cells.csv"].count(b"/w.pt") == 2
    assert files["seeds.csv"].count(b"\nC1") == 2


def test_the_terminal_has_the_paths_that_the_pages_hide(lab):
    source = PRIVATE.replace("trial.seed < 2", "not signalled('broken') or trial.seed < 2")
    space, results = lab.write("my spaces/a.py", source), lab.folder / "my results"
    (broken := space.with_name("broken")).touch()
    flags = ["--data", lab.folder / "my data", "--set", "notes=/srv/ada lovelace/other.txt"]
    lab.launch(space, *flags, "--inline", "--results", results, status=1)
    for _ in range(2):
        printed = lab.command("analysis.report", "--results", results)
        assert "/home/lovelace/bb/w.pt" in printed
    command = shlex.split(re.search(r"run: python -m (.*)", printed)[1])
    assert command[1:6] == [*map(str, [space, *flags])]
    assert not any(b"lovelace" in content for content in contents(results / "report").values())
    broken.unlink()
    lab.command(*command, "--inline")
    assert "6 done" in lab.command("analysis.report", "--results", results)


def test_the_files_of_effects_name_no_folder_and_cost_nobody_a_file(lab):
    lab.write("a.py", PRIVATE)
    lab.write("b.py", ONE_EPOCH)
    lab.run("a.py", seeds=2)
    lab.run("b.py")
    report, effects = lab.results / "report", ["analysis.effects", "a", "--metric", "/val/acc"]
    lab.command("analysis.report")
    assert "/home/lovelace/bb/w.pt" in lab.command(*effects)
    assert not any(b"lovelace" in content for content in contents(report).values())
    (table,) = report.glob("a/demo/effects*.tex")
    table.write_text("Edited")
    lab.edit("a.py", "* epoch +", "* 2 * epoch +")
    lab.run("a.py", seeds=2)
    for _ in range(2):
        lab.command(*effects)
        lab.command("analysis.report", "b")
    assert [path.read_text() for path in report.rglob("*.yours-*")] == ["Edited"]
    assert "tabular" in table.read_text() and not (report / "a/demo/index.html").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_if_the_figure_engine_aborts_the_rest_is_written_and_the_next_report_draws(lab, reader):
    lab.write("a.py", BARE_WIDTHS)
    lab.run("a.py")
    limited = f"ulimit -v {8 * 2**20}; exec {sys.executable} -m analysis.report"
    printed = subprocess.check_output(["bash", "-c", limited], cwd=lab.folder, text=True)
    assert printed.count("ulimit -v allows 8 GB") == 1
    folder = lab.results / "report/a/demo"
    assert "48.5" in (folder / "metric1-score.csv").read_text()
    assert "could not be drawn" in (page := reader.open(folder / "index.html")).inner_text("main")
    assert len(reader.rows("trials")) == 4 and page.locator(".undrawn").count() == 1
    reader.problems[:] = [said for said in reader.problems if "FILE_NOT_FOUND" not in str(said)]
    assert (folder / "cells.tex").exists() and not list(folder.glob("*.svg"))
    assert "Not drawn" not in lab.command("analysis.report")
    assert (folder / "metric1-score.svg").exists()
