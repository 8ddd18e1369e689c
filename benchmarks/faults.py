"""Kill launchers, workers and nodes at seeded random moments, and compare with an unbroken run.

python -m benchmarks.faults
"""

import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl
import psutil
import typer

from benchmarks.local_cluster import local_cluster

SPACE = Path(__file__).parent / "spaces" / "staged.py"
FAULTS = ("kill launcher", "kill worker", "kill node", "Ctrl-C", "SIGTERM")
SIGNALS = {"kill launcher": signal.SIGKILL, "Ctrl-C": signal.SIGINT, "SIGTERM": signal.SIGTERM}


class FaultRun:
    """Launches the staged study on a cluster whose head has one CPU and a second node another."""

    def __init__(self, cluster: Any, folder: Path, seeds: int) -> None:
        self._cluster, self._folder, self._seeds = cluster, folder, seeds
        self._node = cluster.add_node(num_cpus=1)

    def unbroken(self) -> pl.DataFrame:
        self._finish(self._launch("unbroken"))
        return self._table("unbroken")

    def broken(
        self, faults: list[str], draw: random.Random, longest_wait: float, early_share: float
    ) -> tuple[pl.DataFrame, Counter[str]]:
        """The final table, and the faults that struck while the study was unfinished.

        Most wait for an epoch to be reported. `early_share` of them do not, and can hit a start-up.
        """
        struck: Counter[str] = Counter()
        launcher = self._launch("broken")
        for fault in faults:
            early = draw.random() < early_share and fault != "kill worker"
            if not early:
                self._wait_for_progress(launcher)
            time.sleep(draw.uniform(0.5, 6) if early else draw.uniform(0, longest_wait))
            if launcher.poll() is not None:
                break
            if fault in SIGNALS:
                launcher.send_signal(SIGNALS[fault])
                launcher.wait(15)
                launcher = self._launch("broken")
            elif fault == "kill node":
                self._cluster.remove_node(self._node, allow_graceful=False)
                self._node = self._cluster.add_node(num_cpus=1, wait=False)
            elif workers := _training_workers():
                draw.choice(workers).kill()
            else:
                continue
            struck[fault] += 1
        self._finish(launcher)
        return self._table("broken"), struck

    def _launch(self, results: str) -> subprocess.Popen[bytes]:
        flags = ["--address", self._cluster.address, "--seeds", str(self._seeds)]
        command = [sys.executable, "-m", "study.launch", str(SPACE), *flags, "--results", results]
        with (self._folder / "launches.log").open("ab") as log:
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)

    def _wait_for_progress(self, launcher: subprocess.Popen[bytes]) -> None:
        since = time.time()
        while launcher.poll() is None:
            try:
                reports = (self._folder / "broken" / "live").glob("*/*.parquet")
                if any(report.stat().st_mtime > since for report in reports):
                    return
            except FileNotFoundError:
                pass
            time.sleep(0.05)

    def _finish(self, launcher: subprocess.Popen[bytes]) -> None:
        if launcher.wait() != 0:
            raise RuntimeError((self._folder / "launches.log").read_text()[-4000:])

    def _table(self, results: str) -> pl.DataFrame:
        return pl.read_parquet(self._folder / results / "studies/staged/demo/results.parquet")


def _training_workers() -> list[psutil.Process]:
    """Among our own descendants. Ray titles a worker after the call that it is running."""
    workers = []
    for process in psutil.Process().children(recursive=True):
        try:
            if "".join(process.cmdline()).startswith("ray::staged"):
                workers.append(process)
        except psutil.Error:
            continue
    return workers


def main(faults: int = 35, seed: int = 0, seeds: int = 5, keep: Path | None = None) -> None:
    draw = random.Random(seed)
    schedule = [FAULTS[index % len(FAULTS)] for index in range(faults)]
    draw.shuffle(schedule)
    with tempfile.TemporaryDirectory() as scratch, local_cluster(num_cpus=1) as cluster:
        folder = keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        run = FaultRun(cluster, folder, seeds)
        expected = run.unbroken()
        table, struck = run.broken(schedule, draw, longest_wait=2.0, early_share=0.2)
        resumed = (folder / "launches.log").read_text().count("from a checkpoint")
        leftovers = [path for path in (folder / "broken" / "live").rglob("*") if path.is_file()]
    print(f"{struck.total()} faults struck: {dict(struck)}")
    print(f"{resumed} launches resumed from checkpoints; {len(leftovers)} live files are left")
    print(f"{len(table):,} rows; equal to the unbroken run's: {table.equals(expected)}")
    raise typer.Exit(0 if table.equals(expected) and struck.total() == faults else 1)


if __name__ == "__main__":
    typer.run(main)
