import pytest

import analysis
from study import Mistake, load_weights
from study.store.files import Files
from study.store.heartbeat import Heartbeat, write_heartbeat
from study.store.listing import read_manifest
from tests.study.running.test_stages import STAGED
from tests.study.store.housekeeping.studies import command, exported, launched


def test_a_staged_study_runs_on_s3_as_it_does_on_disk(lab, bucket):
    lab.write("a.py", STAGED)
    lab.launch("a.py", "--results", bucket, "--inline")
    assert len(lab.calls()) == 10
    assert not lab.results.exists()
    assert "10 done, 0 to run" in lab.run("a.py", results=bucket)
    assert "10 done" in lab.command("study.status", "--results", bucket)
    table = analysis.load("a", bucket)
    assert load_weights(table["trial"][0], bucket) == 2
    lab.run("a.py")
    assert table.equals(lab.table("a"))


def test_a_checkpoint_resumes_from_s3(lab, bucket):
    from tests.study.store.test_store import RESUMABLE

    lab.write("a.py", RESUMABLE)
    broken = lab.write("broken", "")
    lab.run("a.py", results=bucket)
    broken.unlink()
    lab.run("a.py", results=bucket, retry_failed=True)
    assert lab.calls() == ["1", "2", "3", "3", "4"]


def test_a_bucket_that_does_not_exist_is_one_message(lab, bucket):
    lab.write("a.py", STAGED)
    printed = lab.launch("a.py", "--results", bucket.replace("//lab", "//absent"), status=2)
    assert "the results folder" in printed and "Traceback" not in printed


def test_studies_are_merged_renamed_exported_and_deleted_on_s3(lab, bucket):
    files, table = Files(bucket), launched(lab).table("base")
    command("merge", exported(lab, "reader", weights=True), results=bucket)
    command("rename", "base", "new", results=bucket)
    assert analysis.verdicts("reader", bucket)["verdict"].item() == "supported"
    command("merge", exported(lab, "new", results=bucket), results=lab.folder / "back")
    command("merge", bucket, results=lab.folder / "whole")
    for copy in ("back", "whole"):
        assert analysis.load("new", lab.folder / copy).equals(table)
    assert load_weights(table["trial"][0], lab.folder / "whole") == 2

    write_heartbeat(files, read_manifest(files, "new", "demo"), Heartbeat([], None, ""))
    with pytest.raises(Mistake, match="is running"):
        command("delete", ["new"], results=bucket)
    files.delete_folder("studies/new")
    assert "in 24 files that no study lists" in command("status", results=bucket)
    assert "with 8 trials" in command("delete", ["reader"], stranded=True, results=bucket)
    assert files.paths("trials") + files.paths("studies") == []
