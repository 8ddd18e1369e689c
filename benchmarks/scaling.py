"""What many trials cost: scheduling, memory, relaunching and loading.

python -m benchmarks.scaling [growth] [help] [inline] [reports]
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.spread import spread
from benchmarks.timing import SPACES, Timed, timed, with_driver
from study.spec.trial import Output
from study.store.catalog import Catalog
from study.store.layout import open_results
from study.store.listing import read_manifest
from study.store.records import commit

ROUNDS = 3
LOAD = """
import resource, sys, analysis
summary = analysis.summarise(analysis.load("empty", sys.argv[1]))
assert summary.height == 10_000
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)
"""


def launch(trials: int, results: Path) -> Timed:
    command = ["-m", "study.launch", SPACES / "empty.py", "--results", results]
    return timed(*command, EMPTY_TRIALS=str(trials))


def growth(folder: Path) -> None:
    """Also times loading, which needs a finished study of 10,000 trials."""
    few, many = launch(1000, folder / "few"), launch(10_000, folder / "many")
    print(f"1,000 trials: {few.seconds:.1f} s; 10,000: {many.seconds:.1f} s", end="; ")
    print(f"{many.seconds / few.seconds:.1f} x; launcher and driver {many.peak_megabytes:.0f} MB")
    print(f"Relaunch: {spread([launch(10_000, folder / 'many').seconds for _ in range(ROUNDS)])} s")

    _lengthen(folder / "many")
    for state in ("out of date", "current"):
        loads = [timed("-c", LOAD, folder / "many") for _ in range(ROUNDS)]
        seconds, peak = spread([run.seconds for run in loads]), max(float(r.printed) for r in loads)
        print(f"Load and summary, table {state}: {seconds} s, {peak:.0f} MB")
        print(f"  then a relaunch: {launch(10_000, folder / 'many').seconds:.1f} s")


def _lengthen(results: Path) -> None:
    """Give each trial a newer result of 100 epochs and 5 metrics."""
    files, random = open_results(results), np.random.default_rng(0)
    catalog = Catalog(files)
    for trial in read_manifest(files, "empty", "demo").trials:
        rows = enumerate(random.random((100, 5)).tolist(), 1)
        history = {epoch: dict(zip("abcde", row, strict=True)) for epoch, row in rows}
        longer = replace(catalog.every(trial)[0], attempt="0002-000000", selected_epoch=100)
        commit(files, longer, Output(history))


def inline(folder: Path) -> None:
    command = ["-m", "study.launch", SPACES / "empty.py", "--inline", "--seeds", 1, "--results"]
    seconds = [timed(*command, folder / str(n), EMPTY_TRIALS="5").seconds for n in range(5)]
    print(f"One empty trial, inline: {spread(seconds, 2)} s")


def reports(folder: Path) -> None:
    """From the trial's first report to its last, so without Ray's start."""
    command = [sys.executable, "-m", "study.launch", SPACES / "chatty.py", "--results", folder]
    launcher = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while not any(folder.glob("live/*/*.parquet")):
        time.sleep(0.1)
    processes, samples = with_driver(launcher), []
    while not any(folder.glob("trials/*/*.json")):
        samples.append([time.monotonic(), *(sum(process.cpu_times()[:2]) for process in processes)])
        time.sleep(0.5)
    seconds, busy, *others = np.subtract(samples[-1], samples[0])
    assert launcher.wait() == 0
    print(
        f"100,000 reports in {seconds:.0f} s: the launcher took {busy / seconds:.3f} of a core,",
        end=" ",
    )
    print(f"and Tune's driver {sum(others) / seconds:.3f}")


def help_times(folder: Path) -> None:
    commands = ("study.launch", "study.status", "study.free", "analysis.report", "analysis.effects")
    for command in commands:
        seconds = [timed("-m", command, "--help").seconds for _ in range(5)]
        print(f"{command} --help: {spread(seconds, 2)} s")


if __name__ == "__main__":
    parts = {
        "growth": growth,
        "help": help_times,
        "inline": inline,
        "reports": reports,
    }
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
