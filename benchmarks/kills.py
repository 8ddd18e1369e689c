"""Kill an inline toy study at seeded random moments, and compare it with an unbroken run.

    python -m benchmarks.kills

Each launch is a fork of this process, so that the kills land in its work and not in its imports.
"""

import contextlib
import io
import multiprocessing
import random
import tempfile
import time
from pathlib import Path

import typer

import study
from benchmarks.timing import SPACES


def launch(results: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        study.run(SPACES / "toy.py", results=results, inline=True)


def in_a_fork(results: Path, kill_after: float | None) -> bool:
    """Whether it was killed before its end."""
    process = multiprocessing.get_context("fork").Process(target=launch, args=[results])
    process.start()
    process.join(kill_after)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9), f"A launch ended with status {process.exitcode}."
    return process.exitcode != 0


def whole_store(results: Path) -> tuple[list[dict[str, object]], int]:
    """The table's rows, and how many results were committed. Without Polars, which a fork hangs."""
    import pyarrow.parquet as pq

    table = pq.ParquetFile(results / "studies/toy/demo/results.parquet").read(use_threads=False)
    return table.to_pylist(), len(list(results.glob("trials/**/*.json")))


def main(kills: int = 1000, seed: int = 0) -> None:
    import scipy.special  # noqa: F401
    import torch  # noqa: F401

    import study.cli.launching  # noqa: F401

    draw, struck, studies, unequal = random.Random(seed), 0, 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        began = time.monotonic()
        in_a_fork(Path(scratch) / "unbroken", None)
        seconds, expected = time.monotonic() - began, whole_store(Path(scratch) / "unbroken")
        while struck < kills:
            studies += 1
            results = Path(scratch) / str(studies)
            # Most kills come early, so that each study takes many. Some reach a launch's end.
            while struck < kills and in_a_fork(results, seconds * draw.random() ** 2 / 2):
                struck += 1
            in_a_fork(results, None)
            unequal += whole_store(results) != expected or any(results.glob("live/*/*"))
    print(
        f"{struck:,} kills over {studies} studies of {expected[1]} tasks, {len(expected[0])} rows"
    )
    print(f"Studies with another table, a task done twice or a file left over: {unequal}")
    raise typer.Exit(1 if unequal else 0)


if __name__ == "__main__":
    typer.run(main)
