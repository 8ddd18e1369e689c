"""Run recipes/slurm.sh on a real SLURM, through a pre-emption and a requeue.

python -m benchmarks.slurm

It needs root, and Debian's slurmctld, slurmd, slurm-client and iproute2. The cluster has two nodes
and no authentication, so it lives in a network namespace of its own, which holds only loopback.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl
import typer

from benchmarks.timing import SPACES, timed
from study.running.guard import Guarded

RECIPE = Path(__file__).parents[1] / "recipes" / "slurm.sh"
NODES = {"one": 17001, "two": 17002}
CONFIG = """\
ClusterName=loopback
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=10
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/%n.log
{nodes}
PartitionName=usual Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


@contextmanager
def slurm(folder: Path) -> Iterator[None]:
    host = socket.gethostname().partition(".")[0]
    nodes = "\n".join(
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=2"
        for name, port in NODES.items()
    )
    (folder / "slurm.conf").write_text(CONFIG.format(host=host, folder=folder, nodes=nodes))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    with ExitStack() as stack:
        for words in [["slurmctld", "-D"], *(["slurmd", "-D", "-N", name] for name in NODES)]:
            daemon = Guarded(words, folder / "state", stderr=subprocess.DEVNULL)
            stack.callback(daemon.end)
        yield


def ask(*words: object) -> str:
    return subprocess.check_output([*map(str, words)], text=True).strip()


def wait_until(condition: Callable[[], object], minutes: float = 20) -> None:
    deadline = time.monotonic() + 60 * minutes
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("See the jobs' logs, with --keep FOLDER.")
        time.sleep(0.5)


class Job:
    """One CPU on each node, so that two jobs share both."""

    def __init__(self, results: Path, launch: list[str]) -> None:
        self.results, self.log = results, results.with_suffix(".log")
        size = ["--nodes=2", "--cpus-per-task=1", f"--output={self.log}"]
        self.id = ask("sbatch", "--parsable", *size, RECIPE, *launch, "--results", results)

    def __getitem__(self, name: str) -> str:
        return ask("squeue", "--noheader", "--states=all", f"--jobs={self.id}", f"--Format={name}")

    def has_ended(self) -> bool:
        return self["State"] in ("COMPLETED", "FAILED", "CANCELLED")

    def wait_for_a_checkpoint(self, restarts: int) -> None:
        wait_until(lambda: self["RestartCnt"] == str(restarts) and self["State"] != "COMPLETING")
        since = time.time()
        newer = ["find", self.results, "-path", "*/live/*.zip", "-newermt", f"@{since}"]
        wait_until(lambda: self.has_ended() or subprocess.run(newer, capture_output=True).stdout)


def table_of(results: Path) -> pl.DataFrame:
    return pl.read_parquet(results / "studies/staged/demo/results.parquet")


def compare(folder: Path, seeds: int) -> bool:
    launch = [str(SPACES / "staged.py"), "--seeds", str(seeds)]
    (scratch := folder / ("t" * max(1, 179 - len(str(folder))))).mkdir()
    with slurm(folder):
        os.environ["TMPDIR"] = str(scratch)
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        first, second = jobs = [Job(folder / name, launch) for name in ("first", "second")]
        for job in jobs:
            job.wait_for_a_checkpoint(restarts=0)
        shared = all(job["State"] == "RUNNING" for job in jobs)
        urgent = ["--partition=urgent", "--nodes=2", "--exclusive", "--output=/dev/null"]
        ask("sbatch", *urgent, "--wait", "--wrap=true")
        first.wait_for_a_checkpoint(restarts=1)
        ask("scontrol", "requeue", first.id)
        wait_until(lambda: all(job.has_ended() for job in jobs))
        endings = [(job["State"], job["RestartCnt"]) for job in jobs]
    timed("-m", "study.launch", *launch, "--results", folder / "local")
    expected = table_of(folder / "local")
    equal = [table_of(job.results).equals(expected) for job in (first, second)]
    print(f"{ask('slurmd', '-V')}; both jobs ran on both nodes at once: {shared}")
    for job, (state, restarts), same in zip(jobs, endings, equal, strict=True):
        resumed = job.log.read_text().count("from a checkpoint")
        print(
            f"{job.results.name}: {state} after {restarts} restarts, {resumed} from checkpoints; "
            f"equal to a local run's {len(expected):,} rows: {same}"
        )
    return shared and all(equal) and endings == [("COMPLETED", "2"), ("COMPLETED", "1")]


def main(seeds: int = 5, keep: Path | None = None) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        again = [sys.executable, "-m", "benchmarks.slurm", *sys.argv[1:]]
        os.execvp("unshare", ["unshare", "--net", *again])
    ask("ip", "link", "set", "lo", "up")
    # SLURM resolves addresses in a way that fails if 127.0.0.1 is the only one.
    ask("ip", "address", "replace", "127.0.0.2/8", "dev", "lo")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).absolute()
        folder.mkdir(exist_ok=True)
        raise typer.Exit(0 if compare(folder, seeds) else 1)


if __name__ == "__main__":
    typer.run(main)
