"""A real cluster on loopback. Its GPUs are only numbers to the scheduler."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.faults import FaultRun
from benchmarks.local_cluster import local_cluster
from study.running.gpus import has_nvidia_driver
from tests.test_docs import examples
from tests.workspace import WIDTHS, finish, wait_until


@pytest.fixture(scope="module")
def cluster():
    # Free ports, because another Ray on this machine holds the default ones.
    ports = {"dashboard_port": None, "dashboard_agent_listen_port": 0}
    with local_cluster(num_cpus=1, include_dashboard=True, **ports) as started:
        yield started


def test_fractions_of_a_gpu_pack_and_the_code_reaches_nodes_without_its_files(lab, cluster):
    node = cluster.add_node(num_cpus=4, num_gpus=1)
    body = f"""
        def train(config, trial):
            from tools import words
            with open({str(lab.folder / "calls.txt")!r}, "a") as log:
                print(trial.device, words.WORD, file=log)
            wait_for({str(lab.folder / "gate")!r})
            trial.report(1, {{"score": 1}})

        @dataclass(frozen=True)
        class Config:
            width: int = 0

        space = Space(train, Config(), grid(width=[1, 2, 3]))
    """
    lab.write("code/a.py", body)
    words = lab.write("code/tools/words.py", "WORD = 'shipped'", header="")
    launch = lab.start(
        "study.launch", "code/a.py", "--address", cluster.address, "--gpus-per-trial", 0.5
    )
    wait_until(lambda: list(lab.results.rglob("manifest.json")), launch)
    words.unlink()
    log = lab.folder / "calls.txt"
    wait_until(lambda: log.exists() and len(log.read_text().splitlines()) == 2, launch)
    (lab.folder / "gate").touch()
    assert "2 trials at a time" in finish(launch)
    assert lab.calls() == ["cuda shipped"] * 3
    cluster.remove_node(node)


FED = """
    @dataclass(frozen=True)
    class Config(Plannable):
        def cost(self, data):
            return Cost(cpus=16, cards=1)

    def train(config, trial):
        called(trial.device)
        trial.report(1, {"score": 1})

    space = Space(train, Config(), grid(), seeds=1)
"""


@pytest.mark.skipif(has_nvidia_driver(), reason="its GPUs must be unusable")
def test_a_gpu_that_is_absent_broken_or_idle_is_named(lab, cluster):
    lab.write("plain.py", FED)
    lab.write("needy.py", FED.replace("called(trial.device)", "import torch"))
    joined = ("--address", cluster.address)
    assert "No node with a GPU is up" in lab.launch("plain.py", *joined)
    node = cluster.add_node(num_cpus=6, num_gpus=4)
    assert "Torch cannot use the GPU of node 127." in lab.launch("needy.py", *joined, status=2)
    printed = lab.launch("plain.py", *joined, "--gpus-per-trial", 2, "--rerun")
    assert "each with 3 CPU and 2 GPU" in printed
    assert "leave 1 of 2 idle" in printed
    assert lab.calls() == ["cpu", "cuda"]
    cluster.remove_node(node)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_node_that_lacks_the_store_or_the_data_is_named_before_any_trial(lab, cluster):
    # These paths lead into each process's own working folder, as unshared disks would.
    own = Path("/proc/self/cwd")
    lab.write("a.py", WIDTHS)
    printed = lab.launch(
        "a.py", "--address", cluster.address, "--results", own / "unshared", status=2
    )
    assert f"does not share the results folder. Mount {own / 'unshared'}" in printed

    from tests.study.planning.test_identity import OWN_DATA

    lab.write("b.py", OWN_DATA)
    lab.write("notes.txt", "one", header="")
    printed = lab.launch("b.py", "--address", cluster.address, "--data", own, status=2)
    assert f"lacks notes. Mount {own}" in printed
    assert lab.calls() == []


def test_ray_job_submit_runs_the_users_own_data_and_code_on_the_cluster(lab, cluster):
    lab.write("code/a.py", *examples("own.md"), header="")
    submit = [
        Path(sys.executable).parent / "ray",
        "job",
        "submit",
        "--working-dir",
        lab.folder / "code",
    ]
    submit += ["--address", f"http://{cluster.head_node.webui_url}", "--"]
    launch = [sys.executable, "-m", "study.launch", "a.py", "--results", lab.results]
    job = subprocess.run([*submit, *launch], capture_output=True, text=True, timeout=240)
    assert job.returncode == 0, job.stdout + job.stderr
    assert "on this machine" not in job.stdout
    assert len({value for _, value in lab.selected("a", "confidence")}) == 2


def test_real_training_ends_the_same_after_losing_a_launcher_a_worker_and_a_node(
    tmp_path, cluster, monkeypatch
):
    monkeypatch.setenv("STAGED_IMAGES", "200")
    monkeypatch.setenv("STAGED_EPOCHS", "12")
    run, faults = (
        FaultRun(cluster, tmp_path, seeds=2),
        ["kill worker", "kill node", "kill launcher"],
    )
    expected = run.unbroken()
    table, struck = run.broken(faults, random.Random(0), longest_wait=0.3, early_share=0)
    assert sorted(struck) == sorted(faults)
    assert table.equals(expected)
    assert table.filter("selected", metric="negative_accuracy").height == 4
