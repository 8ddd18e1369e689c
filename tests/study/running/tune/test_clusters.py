"""One real cluster on loopback, for all that needs Ray but not its start.

Its head has one CPU. The last tests add nodes, whose GPUs are only numbers to the scheduler.
"""

import random
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import polars as pl
import psutil
import pytest

import analysis
import study
from benchmarks.faults import SPACE, FaultRun
from benchmarks.local_cluster import local_cluster
from study.running.gpus import has_nvidia_driver
from tests.study.design.test_search import BOWL
from tests.study.planning.test_identity import OWN_DATA
from tests.study.running.test_command import sweep
from tests.study.running.test_stages import STAGED
from tests.study.running.test_surroundings import check_edits_are_seen
from tests.study.spec.test_torch_settings import check_spaces, write_spaces
from tests.workspace import BARE_WIDTHS, WIDTHS, Workspace, finish, wait_until


@pytest.fixture(scope="module")
def cluster():
    # Free ports, because another Ray on this machine holds the default ones.
    ports = {"dashboard_port": None, "dashboard_agent_listen_port": 0}
    with local_cluster(num_cpus=1, include_dashboard=True, **ports) as started:
        yield started


ENDINGS = """
import ctypes

@dataclass(frozen=True)
class Config:
    kind: str = ""

def preempted():
    if not signalled("preempted"):
        (HERE / "preempted").touch()
        os.kill(os.getpid(), 15)
        time.sleep(9)
    return 1

KINDS = {
    "preempted": preempted,
    "raises": lambda: {}["absent"],
    "asks": input,
    "sleeps": lambda: time.sleep(10**6),
    "crashes": lambda: ctypes.string_at(0),
}

def train(config, trial):
    print("a line that the log must keep")
    trial.report(1, {"score": KINDS[config.kind]()})

space = Space(train, Config(), grid(kind=list(KINDS)), seeds=1)
"""
WITH_A_CHILD = """
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
open("FOLDER/children", "a").write(f"{child.pid} ")
print(json.dumps({"threads": int(os.environ["OMP_NUM_THREADS"])}))
time.sleep(float(level))
"""
# As --until-decided does, so that the studies share their workers.
in_one_tuner = mock.patch("study.running.launcher.in_groups", lambda plans: [plans])
# The check of the nodes starts a worker for each study, and has tests of its own.
unchecked = mock.patch(
    "study.running.tune.process.RayProcess.send",
    lambda ray, *words: ray._connection.send((*words[:3], False) if "survey" in words else words),
)


@pytest.fixture(scope="module")
def endings(tmp_path_factory, cluster):
    with Workspace(tmp_path_factory.mktemp("endings")) as lab:
        lab.write("a.py", ENDINGS)
        sweep(lab, WITH_A_CHILD.replace("FOLDER", str(lab.folder)), levels=["0", "600"])
        flags = ["--address", cluster.address, "--trial-timeout", 2]
        # Four workers in a row would each take seconds to start.
        fewer_retries = mock.patch("study.running.scheduler.LOSSES_WITHOUT_PROGRESS", 2)
        with in_one_tuner, unchecked, fewer_retries:
            printed = lab.launch("a.py", "s.py", *flags, status=1)
        yield SimpleNamespace(lab=lab, printed=printed)


def test_each_bad_ending_has_its_name_and_its_log(endings):
    printed = endings.printed
    assert "1 failed: KeyError: 'absent'" in printed
    assert "1 failed: end of input" in printed
    assert "failed: timed out: it ran for over --trial-timeout 2" in printed
    assert "1 failed: its worker died 2 times with no progress, of SIGSEGV" in printed
    assert "in string_at" in printed
    assert "None" not in printed and " 0 s left" not in printed
    trials = endings.lab.plan("a.py").graph
    records = [path for trial in trials for path in endings.lab.results.glob(f"*/{trial}/*.json")]
    failed = [path for path in records if '"failed"' in path.read_text()]
    assert len(failed) == 4
    for record in failed:
        assert record.with_suffix(".log").read_text().startswith("a line that the log must keep\n")


def test_a_lost_worker_is_retried_at_once_and_only_the_crash_by_the_next_launch(endings):
    assert "Lost the worker of kind=preempted seed=0; retrying" in endings.printed
    assert endings.lab.selected("a", "score", "kind") == [("preempted", 0, 1)]
    jobs = endings.lab.plan("a.py").jobs()
    assert [job.training.levels for job in jobs] == [{"kind": "crashes"}]


def test_a_command_gets_its_threads_and_its_children_end_at_the_timeout(endings):
    assert endings.lab.selected("s", "threads") == [(0, 1)]
    assert sum("timed out" in failure.summary for failure in endings.lab.failures) == 2
    children = (endings.lab.folder / "children").read_text().split()
    assert len(children) == 2
    wait_until(lambda: not any(psutil.pid_exists(int(pid)) for pid in children), seconds=20)


@unchecked
def test_a_launch_stops_early_but_for_the_trials_that_tune_had_asked_for(lab, cluster):
    lab.write("a.py", BARE_WIDTHS.replace("    for epoch", "    1 / 0\n    for epoch"))
    printed = lab.launch("a.py", "--address", cluster.address, "--seeds", 100, status=1)
    assert "the first trials all failed" in printed
    assert 6 <= len(lab.calls()) <= 8
    assert "No node with a GPU is up" in printed


def test_one_worker_gives_each_space_the_modules_beside_it_and_its_torch_settings(lab, cluster):
    names = write_spaces(lab)
    for value in (1, 2):
        source = "import beside" + BARE_WIDTHS.replace("config.width * epoch", "beside.VALUE")
        source = source.replace("called(config.width, trial.seed)", "called(os.getpid())")
        names.append(f"in_{value}/is_{value}.py")
        lab.write(names[-1], source)
        lab.write(f"in_{value}/beside.py", f"VALUE = {value}", header="")
    with in_one_tuner, unchecked:
        lab.launch(*names, "--address", cluster.address, "--seeds", 1)
    check_spaces(lab)
    for value in (1, 2):
        assert lab.selected(f"is_{value}", "score") == [(0, value)] * 2
    workers = [(lab.folder / f"in_{value}/calls.txt").read_text() for value in (1, 2)]
    assert len(set("".join(workers).split())) == 1


def test_workers_run_stages_and_store_on_s3(lab, cluster, bucket):
    lab.write("a.py", STAGED)
    lab.launch("a.py", "--address", cluster.address, "--results", bucket)
    assert len(lab.calls()) == 10
    lab.run("a.py")
    assert analysis.load("a", bucket).equals(lab.table("a"))


def test_a_search_stops_trials_early_and_its_worker_ends_with_a_killed_launcher(lab, cluster):
    source = BOWL.replace('"val_merit")', '"val_merit", early_stopping=EarlyStopping())')
    held = """    if (HERE / "calls.txt").read_text().count("\\n") >= 16:
        (HERE / "worker").write_text(str(os.getpid()))
        wait_for("never")
    for epoch"""
    lab.write("a.py", source.replace("    for epoch", held))
    launch = lab.start("study.launch", "a.py", "--address", cluster.address, "--budget", 20)
    marker = lab.folder / "worker"
    worker = psutil.Process(int(wait_until(lambda: marker.exists() and marker.read_text(), launch)))
    launch.kill()
    finish(launch, -signal.SIGKILL)
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    states = [state.name for state in lab.states]
    # The other worker may have been in the middle of the fifteenth.
    assert states.count("stopped") > 0 and states.count("stopped") + states.count("done") in (
        14,
        15,
    )
    ends = analysis.load("a", lab.results).group_by("trial").agg(pl.col("epoch").max())
    assert ends.filter(pl.col("epoch") < 4).height == states.count("stopped")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_node_that_lacks_the_store_or_the_data_is_named_before_any_trial(lab, cluster):
    # These paths lead into each process's own working folder, as unshared disks would.
    local = Path("/proc/self/cwd")
    lab.write("a.py", WIDTHS)
    printed = lab.launch(
        "a.py", "--address", cluster.address, "--results", local / "unshared", status=2
    )
    assert f"does not share the results folder. Mount {local / 'unshared'}" in printed

    lab.write("b.py", OWN_DATA)
    lab.write("notes.txt", "one", header="")
    printed = lab.launch("b.py", "--address", cluster.address, "--data", local, status=2)
    assert f"lacks notes. Mount {local}" in printed
    assert lab.calls() == []


def test_ray_job_submit_runs_the_users_own_data_and_code_on_the_cluster(lab, cluster):
    lab.write("code/a.py", OWN_DATA)
    lab.write("notes.txt", "one", header="")
    submit = [
        Path(sys.executable).parent / "ray",
        "job",
        "submit",
        "--working-dir",
        lab.folder / "code",
    ]
    submit += ["--address", f"http://{cluster.head_node.webui_url}", "--"]
    launch = [sys.executable, "-m", "study.launch", "a.py", "--results", lab.results]
    launch += ["--data", lab.folder]
    job = subprocess.run([*submit, *launch], capture_output=True, text=True, timeout=240)
    assert job.returncode == 0, job.stdout + job.stderr
    assert "on this machine" not in job.stdout
    assert lab.selected("a", "length") == [(0, 0), (0, 3)]


@pytest.fixture
def gpu_node(cluster):
    node = cluster.add_node(num_cpus=6, num_gpus=1)
    yield
    cluster.remove_node(node)


def test_a_gpu_is_shared_or_named_as_broken_and_code_reaches_nodes_without_its_files(
    lab, cluster, gpu_node
):
    lab.write("factor.txt", "2", header="")
    lab.write("labels.txt", "3", header="")
    body = f"""
        FACTOR = int((HERE.parent / "factor.txt").read_text())

        def train(config, trial):
            from tools import words
            with open({str(lab.folder / "calls.txt")!r}, "a") as log:
                print(trial.device, words.WORD, file=log)
            wait_for({str(lab.folder / "gate")!r})
            trial.report(1, {{"score": FACTOR * int((HERE.parent / "labels.txt").read_text())}})

        @dataclass(frozen=True)
        class Counted(Data):
            name = "counted"

            def prepare(self, root):
                (HERE / f"on {{os.environ['OMP_NUM_THREADS']}} threads").touch()
                return Prepared("same")

        @dataclass(frozen=True)
        class Config(Plannable):
            width: int = 0
            counted: Counted = Counted()

            def cost(self, data):
                return Cost(cpus=16)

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
    assert "2 trials at a time, each with 3 CPU and 0.5 GPU" in finish(launch)
    assert lab.calls() == ["cuda shipped"] * 3
    assert (lab.folder / "code/on 6 threads").exists()
    words.write_text("WORD = 'shipped'")
    check_edits_are_seen(
        lab, "code/a.py", lambda: [score for _, score in lab.selected("a", "score")]
    )

    if not has_nvidia_driver():
        lab.write(
            "needy.py",
            WIDTHS.replace("called(config.width, trial.seed)", "import torch; torch.ones(1)"),
        )
        refusal = lab.launch("needy.py", "--address", cluster.address, status=2)
        assert "Torch cannot use the GPU of node 127." in refusal


def test_real_training_ends_as_it_does_inline_after_losing_a_worker_and_a_node(
    tmp_path, cluster, monkeypatch
):
    monkeypatch.setenv("STAGED_IMAGES", "128")
    monkeypatch.setenv("STAGED_EPOCHS", "8")
    expected = study.run(SPACE, results=tmp_path / "inline", inline=True, seeds=2, gpus_per_trial=0)
    run, faults = FaultRun(cluster, tmp_path, seeds=2), ["kill worker", "kill node"]
    table, struck = run.broken(faults, random.Random(0), longest_wait=0.3, early_share=0)
    assert sorted(struck) == sorted(faults)
    assert table.equals(expected)
    assert table.filter("selected", metric="negative_accuracy").height == 4
