"""One real launch, held at a gate halfway, and all that can be seen of it."""

import http.server
import ipaddress
import json
import os
import threading
import urllib.request
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import polars as pl
import psutil
import pytest

import analysis
from tests.study.running.test_surroundings import check_edits_are_seen, write_scripts
from tests.workspace import Workspace, finish, proxied, wait_until

GATED = """
@dataclass(frozen=True)
class Config:
    width: int = 8
    batch_norm: bool = True
    rate: float = 0.1

def train(config: Config, trial: Trial) -> None:
    called(os.getpid(), os.environ["HOME"], repr(os.environ["CUDA_VISIBLE_DEVICES"]))
    for epoch in range(1, 4):
        trial.report(epoch, {"accuracy": epoch * config.width + trial.seed})
        wait_for("gate")
    import beside
    trial.report(3, {"beside": beside.VALUE})

space = Space(train, Config(), grid(width=[8, 16], batch_norm=[True, False]), seeds=3)
"""
RATE = ("--set", "rate=0.5")
NO_GPU = ("--gpus-per-trial", 0)


class Trap(http.server.BaseHTTPRequestHandler):
    """As the launch's web proxy, it gets any request that Ray makes, and passes none on."""

    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_error(404)

    do_POST = do_PUT = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


def dashboards(launch):
    found = []
    for process in psutil.Process(launch.pid).children(recursive=True):
        with suppress(psutil.Error):
            if any(word.endswith("/dashboard.py") for word in process.cmdline()):
                found.append(process)
    return found


def running_tasks(lab):
    heartbeat = json.loads((lab.results / "studies/a/demo/running.json").read_text())
    token = (lab.folder / "home/.ray/auth_token").read_text()
    request = urllib.request.Request(
        f"{heartbeat['dashboard']}/api/v0/tasks", headers={"Authorization": f"Bearer {token}"}
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    tasks = json.load(opener.open(request))["data"]["result"]["result"]
    return [task["name"] for task in tasks if task["state"] == "RUNNING" and "seed" in task["name"]]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    trap = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Trap)
    trap.requests = []
    threading.Thread(target=trap.serve_forever, daemon=True).start()
    proxy = f"http://127.0.0.1:{trap.server_port}"
    with Workspace(tmp_path_factory.mktemp("launch")) as lab:
        lab.write("a.py", GATED)
        lab.write("beside.py", "VALUE = 1", header="")
        write_scripts(lab)
        # As a user has it: none of the settings that keep the tests' own Ray on loopback.
        lab.environment = {name: None for name in os.environ if name.startswith(("RAY_", "TUNE_"))}
        lab.environment |= {"HOME": str(lab.folder / "home")} | proxied(proxy)
        lab.environment |= {"CUDA_VISIBLE_DEVICES": "0", "RAY_worker_niceness": "0"}
        # Two workers at a time on any machine, so that twelve trials must reuse them.
        lab.environment["SLURM_CPUS_PER_TASK"] = "2"
        # As long as a scheduler may make it, which is too long for the path of a socket.
        (scratch := lab.folder / ("t" * 180)).mkdir()
        long_folder = {"TMPDIR": str(scratch)}
        seen = SimpleNamespace(lab=lab, dry=lab.launch("a.py", "--dry-run"))
        seen.wrote_in_dry_run = lab.results.exists()

        with mock.patch.dict(lab.environment, long_folder):
            launch = lab.start("study.launch", "a.py", "scripts.py", *RATE, *NO_GPU)
        wait_until(lambda: list(lab.results.glob("live/*/*.parquet")), launch)
        seen.unvisited = dashboards(launch)
        seen.tasks = wait_until(lambda: running_tasks(lab), launch)
        homes = [Path(process.environ()["HOME"]) for process in dashboards(launch)]
        seen.bootstrapped = [(home / "ray_bootstrap_config.yaml").exists() for home in homes]
        seen.live = analysis.load("a", lab.results)
        seen.status = lab.command("study.status")
        seen.second = lab.launch("a.py", status=2)
        family = psutil.Process(launch.pid).children(recursive=True)
        seen.sockets = [s for p in family if p.is_running() for s in p.net_connections("inet")]
        lab.edit("beside.py", "1", "2")
        lab.edit("a.py", "epoch * config.width", "0")
        (lab.folder / "gate").touch()
        seen.printed = finish(launch)
        seen.left, seen.calls = lab.processes(), lab.calls()
        lab.edit("beside.py", "2", "1")
        lab.edit("a.py", '"accuracy": 0', '"accuracy": epoch * config.width')
        seen.requests = trap.requests
        yield seen
    trap.shutdown()


def test_plain_polars_reads_the_documented_table(seen):
    table = seen.lab.table("a")
    assert table.schema == pl.Schema(
        {
            "trial": pl.String,
            "width": pl.Int64,
            "batch_norm": pl.Boolean,
            "seed": pl.Int64,
            "epoch": pl.Int64,
            "stage": pl.String,
            "metric": pl.String,
            "value": pl.Float64,
            "selected": pl.Boolean,
        }
    )
    assert (len(table), table["trial"].n_unique()) == (48, 12)
    assert table["selected"].equals(table["epoch"] == 3, check_names=False)
    assert analysis.load("a", results=seen.lab.results, scale="demo").equals(table)


def test_edits_during_the_run_change_nothing(seen):
    table = seen.lab.table("a")
    assert set(table.filter(metric="beside")["value"]) == {1}
    rows = table.filter(metric="accuracy")
    assert (rows["value"] == rows["epoch"] * rows["width"] + rows["seed"]).all()


def test_the_output_is_plan_progress_table_and_next_command(seen):
    marks = ["width: 8, 16", "0 done, 12 to run", "http://127.0.0.1:", "auth_token"]
    marks += ["analysis.report a --watch", "12/12 trials", "25 ± 2.48", "analysis.report a\n"]
    places = [seen.printed.index(mark) for mark in marks]
    assert places == sorted(places)
    assert not any(noise in seen.printed for noise in ("INFO", "WARNING", "pid=", "\x1b"))


def test_a_dry_run_prints_the_plan_alone(seen):
    assert "0 done, 12 to run" in seen.dry
    assert "Dashboard" not in seen.dry
    assert not seen.wrote_in_dry_run


def test_ray_stays_on_loopback_and_asks_no_metadata_service(seen):
    addresses = {end.ip for s in seen.sockets for end in (s.laddr, s.raddr) if end}
    assert any(s.status == psutil.CONN_LISTEN for s in seen.sockets)
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)
    assert seen.requests == []
    assert not (seen.lab.folder / "home" / "ray_bootstrap_config.yaml").exists()


def test_the_dashboard_starts_at_the_first_visit_under_a_home_that_keeps_it_on_loopback(seen):
    assert (seen.unvisited, seen.bootstrapped) == ([], [True])


def test_a_trial_with_no_gpu_sees_no_card(seen):
    assert {call.split()[2] for call in seen.calls} == {"''"}


def test_workers_are_reused_have_the_users_home_and_are_gone_after(seen):
    assert len(seen.calls) == 12
    assert {call.split()[1] for call in seen.calls} == {str(seen.lab.folder / "home")}
    assert len(set(seen.calls)) <= 2
    assert seen.left == []


def test_a_running_trial_shows_in_the_table_the_status_and_the_dashboard(seen):
    assert set(seen.live["epoch"]) == {1}
    assert not seen.live["selected"].any()
    # Either worker may be the first to start.
    assert "Running    width=" in seen.status and "Stranded" not in seen.status
    assert "0 done" in seen.status and "0 running" not in seen.status
    assert all(name.startswith("a: width=") for name in seen.tasks)


def test_all_that_a_script_does_works_and_the_files_that_it_reads_count(seen):
    assert [value for _, value in seen.lab.selected("scripts", "score")] == [6] * 7

    def scores():
        rows = seen.lab.selected("scripts", "score", "kind")
        return [value for kind, _, value in rows if kind == "files"]

    check_edits_are_seen(seen.lab, "scripts.py", scores, *RATE, "--only", "kind=files")


def test_a_second_launcher_of_the_study_is_refused(seen):
    assert "Another launch of 'a'" in seen.second


def test_a_relaunch_waits_for_no_ray_and_leaves_none(seen):
    printed = seen.lab.launch("a.py", *RATE, "--cpus-per-trial", 9999)
    assert "12 done, 0 to run" in printed
    assert "Ray" not in printed and "Note" not in printed
    assert seen.lab.calls() == []
    assert seen.lab.processes() == []
    assert "12 done, 0 running, 0 failed, 0 waiting" in seen.lab.command("study.status", "a")
