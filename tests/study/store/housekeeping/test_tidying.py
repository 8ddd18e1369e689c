import itertools
import shutil

import pytest

import analysis
from study import Mistake
from study.cli.output import size
from study.store.files import Files
from study.store.heartbeat import Heartbeat, study_lock, write_heartbeat
from study.store.layout import Launched
from study.store.listing import list_studies, read_manifest
from study.store.parquet import history_to_bytes
from tests.study.store.housekeeping.studies import command, contents, exported, killed_at
from tests.workspace import WIDTHS

pytestmark = pytest.mark.filterwarnings("error:Damaged")


def stored(lab):
    return {
        path: content for path, content in contents(lab.results).items() if "owners" not in path
    }


def verdict(lab):
    return analysis.verdicts("reader", lab.results)["verdict"].item()


def test_a_renamed_study_keeps_its_trials_and_the_claims_that_read_it(ada):
    table = ada.table("base")
    shutil.copytree(ada.results / "studies/base/demo", ada.results / "studies/base/laptop")
    printed = ada.command("study.rename", "base", "my base")
    assert "--name 'my base'" in printed and "figures of reader (demo)" in printed
    assert list_studies(Files(ada.results)) == [
        ("my base", "demo"),
        ("my base", "laptop"),
        ("reader", "demo"),
    ]
    assert not (ada.results / "studies/base").exists()
    assert ada.table("my base").equals(table) and verdict(ada) == "supported"
    ada.edit("reader.py", 'study="base"', 'study="my base"')
    ada.run("reader.py")
    ada.run("base.py", name="my base")
    assert ada.calls() == []
    assert read_manifest(Files(ada.results), "reader", "demo").late_claims == []


@pytest.mark.parametrize(
    "reading",
    [
        'figures={"both": Figure("T", {"Theirs": theirs})}',
        'claims=[Claim("C", "More", [Score("total") > 0], beside=[theirs > 0])]',
    ],
)
def test_a_study_that_is_only_shown_is_exported_followed_and_missed_too(ada, reading):
    source = f"""
        from base import *
        theirs = Score("total", study="base")
        space = Space(train, Config(), grid(gain=[7]), seeds=2, {reading})
    """
    ada.write("shower.py", source)
    ada.run("shower.py")
    assert "also holds base (demo)" in ada.command("study.export", "shower", "--to", "s.zip")
    command("rename", "base", "moved", results=ada.results)
    assert read_manifest(Files(ada.results), "shower", "demo").reads == {("moved", "demo")}
    assert "shower (demo) read moved" in command("delete", ["moved"], results=ada.results)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("base", "twin", "already a study 'twin'"),
        ("base", "base", "already a study 'base'"),
        ("base", "../up", "cannot name a study"),
        ("bass", "new", "Did you mean 'base'"),
    ],
)
def test_a_rename_that_cannot_work_changes_nothing(ada, old, new, message):
    ada.run("base.py", name="twin")
    before = contents(ada.results)
    with pytest.raises(Mistake, match=message):
        command("rename", old, new, results=ada.results)
    assert contents(ada.results) == before


def test_a_new_study_under_a_freed_name_takes_none_of_the_old_ones_trials(lab):
    lab.write("one/exp.py", WIDTHS)
    lab.run("one/exp.py")
    command("rename", "exp", "first", results=lab.results)
    lab.write("two/exp.py", WIDTHS.replace("+ trial.seed", "+ 1000"))
    lab.run("two/exp.py")
    assert min(value for _, value in lab.selected("exp", "score")) > 1000


@pytest.mark.parametrize("arguments", [("rename", "base", "new"), ("delete", ["base"])])
def test_a_command_that_is_killed_at_any_step_is_finished_by_the_same_one(ada, original, arguments):
    command(*arguments, results=ada.results)
    expected = stored(ada)
    for step in itertools.count():
        shutil.rmtree(ada.results)
        shutil.copytree(original.results, ada.results)
        with killed_at(step) as struck:
            command(*arguments, results=ada.results)
        assert analysis.load("reader", ada.results).equals(original.table("reader"))
        if arguments[0] == "rename":
            assert {state.name for state in ada.states} == {"done"}
        if ("base", "demo") in list_studies(Files(ada.results)):
            command(*arguments, results=ada.results)
        command("delete", stranded=True, results=ada.results)
        assert stored(ada) == expected
        if not struck:
            break
    assert step > 10


def test_delete_says_what_it_frees_and_spares_what_is_shared(ada):
    trial = ada.table("base")["trial"][0]
    ada.write(f"results/folders/{trial}/out/log.txt", "x" * 50_000)
    pictures = ada.write("pictures/big.png", "x" * 900_000)
    (ada.results / "folders" / trial / "data").symlink_to(pictures.parent)
    before, table = stored(ada), ada.table("reader")
    foreseen = ada.command("study.delete", "base", "--dry-run")
    assert stored(ada) == before
    printed = command("delete", ["base"], results=ada.results)
    gone = (content for path, content in before.items() if not (ada.results / path).exists())
    freed = size(sum(map(len, gone)))
    assert f"Would delete base (demo), with 4 trials, and free {freed}" in foreseen
    assert f"Deleted base (demo), with 4 trials, and freed {freed}" in printed
    assert "Kept for reader (demo): 2 shared trials" in printed
    assert "figures of reader (demo)" in foreseen and verdict(ada) == "not run"
    assert pictures.exists() and not list(ada.results.glob("folders/*"))
    assert analysis.load("reader", ada.results).equals(table)
    ada.run("reader.py", seeds=2)
    assert ada.calls() == []
    command("delete", ["reader"], results=ada.results)
    assert {*stored(ada)} == {"format.json", "secret.key"}
    assert not list(ada.results.glob("trials/*"))


def test_one_scale_is_deleted_alone(ada):
    shutil.copytree(ada.results / "studies/base/demo", ada.results / "studies/base/laptop")
    assert "with 0 trials" in command("delete", ["base"], scale="laptop", results=ada.results)
    assert analysis.load("base", ada.results).equals(ada.table("base"))


def test_stranded_files_are_shown_and_go_only_when_asked_for(ada):
    assert "Stranded" not in command("status", results=ada.results)
    shutil.rmtree(ada.results / "studies/base")
    notes = ada.write("results/trials/notes.txt", "mine")
    printed = command("status", results=ada.results)
    assert "in 24 files that no study lists" in printed and "study.delete --stranded" in printed
    command("delete", ["reader"], results=ada.results)
    assert "in 24 files" in command("status", results=ada.results)
    assert "with 4 trials" in command("delete", stranded=True, results=ada.results)
    assert [*notes.parent.iterdir()] == [notes]
    with pytest.raises(Mistake, match="Name the studies"):
        command("delete", results=ada.results)


def test_a_damaged_study_can_be_deleted_and_until_then_guards_every_trial(ada):
    (ada.results / "studies/reader/demo/manifest.json").write_text("{")
    assert "Stranded" not in command("status", "base", results=ada.results)
    with pytest.raises(Mistake, match=r"reader/demo/manifest\.json .* is damaged"):
        command("delete", ["base"], results=ada.results)
    command("delete", ["reader"], stranded=True, results=ada.results)
    assert len(list(ada.results.glob("trials/*"))) == 6


def test_nothing_changes_under_a_running_launch(ada):
    files, path, before = Files(ada.results), exported(ada, "reader"), contents(ada.results)
    with study_lock(files, Launched("reader", "demo")):
        for arguments in (("delete", ["reader"]), ("rename", "base", "new"), ("merge", path)):
            with pytest.raises(Mistake, match="launch of 'reader' at demo scale is running"):
                command(*arguments, results=ada.results)
        with pytest.raises(Mistake, match=r"reader \(demo\) has yet to say which trials"):
            command("delete", ["base"], results=ada.results)
        assert contents(ada.results) == before
        write_heartbeat(files, read_manifest(files, "reader", "demo"), Heartbeat([], None, ""))
        assert "Deleted base" in command("delete", ["base"], results=ada.results)


def test_status_gives_a_running_trials_latest_numbers(lab):
    lab.write("a.py", WIDTHS)
    lab.run("a.py", most_jobs=0)
    files = Files(lab.results)
    manifest = read_manifest(files, "a", "demo")
    trial = manifest.cells[0].trials[0]
    for at, history in enumerate([{1: {"loss": 9}}, {2: {"loss": 0.123456}}, {2: {"top": 0.5}}]):
        name = f"live/{trial}/0001-abcdef.{at:06d}.{max(history)}.parquet"
        files.write(name, history_to_bytes(history))
    with study_lock(files, Launched("a", "demo")):
        write_heartbeat(files, manifest, Heartbeat([trial], None, ""))
        printed = command("status", results=lab.results)
    assert "width=8 seed=0, epoch 2: loss 0.1235, top 0.5\n" in printed
