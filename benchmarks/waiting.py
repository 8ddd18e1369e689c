"""What a launch makes its user wait for, each beside its baseline.

python -m benchmarks.waiting start|overhead|planning [--rounds N]
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

from benchmarks.scaling import launch
from benchmarks.spread import ratios, spread
from benchmarks.timing import SPACES, plain_ray, timed, timed_on_loopback
from study.running.guard import Guarded

app = typer.Typer()


@app.command()
def start(rounds: int = 5) -> None:
    """To the demo's first training step, against the first trial of a Tuner with no torch."""
    ours, bare = [], []
    timed("-m", "study.launch", "negatives_count", "--dry-run")  # Decodes the data, once for all.
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder, plain_ray() as settings:
            demo = ["study.launch", SPACES / "first_step.py", "--results", f"{folder}/results"]
            ours.append(_until_first_step(Path(folder) / "ours", demo, {}))
            tuner = ["benchmarks.bare_tune", folder, 10]
            bare.append(_until_first_step(Path(folder) / "bare", tuner, settings))
    print(f"To the first step: ours {spread(ours)} s, bare Tune {spread(bare)} s")
    print(f"  ours / bare: {ratios(ours, bare)}")


def _until_first_step(folder: Path, command: list[object], settings: dict[str, str]) -> float:
    folder.mkdir()
    marker, words = folder / "first step", [sys.executable, "-m", *map(str, command)]
    environment = os.environ | settings | {"FIRST_STEP": str(marker)}
    with (folder / "log").open("wb") as log:
        began = time.perf_counter()
        process = Guarded(words, folder, env=environment, stdout=log, stderr=log)
    try:
        while not marker.exists():
            if process.poll() is not None:
                raise RuntimeError((folder / "log").read_text()[-4000:])
            time.sleep(0.02)
        return time.perf_counter() - began
    finally:
        process.end()


@app.command()
def overhead(rounds: int = 2, few: int = 100, many: int = 700) -> None:
    """Each further empty trial, against bare Tune with reused workers."""
    ours, bare = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            short, long = (launch(n, Path(folder) / str(n)).seconds for n in (few, many))
            ours.append(1000 * (long - short) / (many - few))
            tuner = ["-m", "benchmarks.bare_tune", folder]
            short, long = (timed_on_loopback(*tuner, n).seconds for n in (few, many))
            bare.append(1000 * (long - short) / (many - few))
    print(f"Each further empty trial: ours {spread(ours)} ms, bare Tune {spread(bare)} ms")
    print(f"  ours / bare: {ratios(ours, bare)}")


@app.command()
def planning(rounds: int = 3, cells: int = 100_000, baseline: Path | None = None) -> None:
    """A whole dry run. `baseline` is another checkout, which is given a tenth of the cells."""
    cases = {"plain config": (cells, False, {}), "bundled training": (cells // 20, True, {})}
    if baseline:
        cases["plain config, baseline"] = (cells // 10, False, {"PYTHONPATH": str(baseline)})
    runs: dict[str, list[tuple[float, ...]]] = {name: [] for name in cases}
    for _, (name, (count, bundled, variables)) in itertools.product(range(rounds), cases.items()):
        least, (seconds, silence) = (_dry_run(n, bundled, variables) for n in (100, count))
        runs[name].append((seconds, 1000 * (seconds - least[0]) / (count - 100), silence))
    for name, measured in runs.items():
        whole, each, silence = (spread(list(column), 2) for column in zip(*measured, strict=True))
        print(f"{cases[name][0]:,} cells, {name}: {whole} s")
        print(f"  each further cell {each} ms; longest silence {silence} s")


def _dry_run(cells: int, bundled: bool, variables: dict[str, str]) -> tuple[float, float]:
    """Its seconds, and the longest time in which it printed nothing."""
    command = [sys.executable, "-m", "study.launch", SPACES / "many_cells.py", "--dry-run"]
    command += ["--set", f"cells={cells}", "--set", f"bundled={bundled}"]
    with tempfile.TemporaryDirectory() as folder:
        times, environment = [time.perf_counter()], os.environ | variables
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as run:
            times += [time.perf_counter() for _ in run.stdout]
    assert run.returncode == 0
    times.append(time.perf_counter())
    return times[-1] - times[0], max(after - before for before, after in itertools.pairwise(times))


if __name__ == "__main__":
    app()
