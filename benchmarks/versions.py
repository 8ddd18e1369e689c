"""What it costs to know each result's version: relaunching, checking data, and observing.

python -m benchmarks.versions [relaunch] [folder] [observing]
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.spread import spread
from benchmarks.timing import SPACES, timed

ROUNDS, PAIRS = 5, 9
FILES, PICTURES = 100_000, 2000


def relaunch(folder: Path) -> None:
    command = ["-m", "study.launch", SPACES / "empty.py", "--inline", "--results", folder]
    runs = [timed(*command, EMPTY_TRIALS="10000") for _ in range(1 + ROUNDS)]
    assert all("10,000 done, 0 to run" in run.printed for run in runs[1:])
    print(f"Relaunching 10,000 trials: {spread([run.seconds for run in runs[1:]])} s")


def data_folder(folder: Path) -> None:
    for number in range(FILES):
        (path := folder / f"data/{number % 100}/{number}.txt").parent.mkdir(
            exist_ok=True, parents=True
        )
        path.write_text(str(number))
    time.sleep(3)  # A file that has only just been written is read every time.
    space = [SPACES / "reading.py", "--set", f"pictures={folder / 'data'}", "--set", "epochs=0"]
    command = ["-m", "study.launch", *space, "--inline", "--results", folder / "results"]
    first, *runs = (
        timed(*command, XDG_CACHE_HOME=str(folder / "cache")) for _ in range(1 + ROUNDS)
    )
    assert all("1 done, 0 to run" in run.printed for run in runs)
    seconds = spread([run.seconds for run in runs])
    print(f"A launch with {FILES:,} unchanged files: {seconds} s, at first {first.seconds:.1f} s")


def observing(folder: Path) -> None:
    """A hook cannot be removed, so each training has a process of its own."""
    import numpy as np
    from PIL import Image

    (pictures := folder / "pictures").mkdir()
    for number, pixels in enumerate(
        np.random.default_rng(0).integers(256, size=(PICTURES, 32, 32, 3))
    ):
        Image.fromarray(pixels.astype("uint8")).save(pictures / f"{number}.png")
    seconds: dict[str, list[float]] = {"plain": [], "observed": []}
    for pair in range(PAIRS):
        for side in sorted(seconds, reverse=pair % 2 == 1):
            run = timed(
                "-m",
                "benchmarks.versions",
                "--train",
                side,
                pictures,
                XDG_CACHE_HOME=str(folder / "cache"),
            )
            seconds[side].append(float(run.printed))
    plain, observed = seconds.values()
    print(f"Training on files: plain {spread(plain, 2)} s, observed {spread(observed, 2)} s")
    print(f"  observed / plain: {spread(np.divide(observed, plain).tolist(), 3)}")


def train_once(side: str, pictures: str) -> None:
    import torch

    from benchmarks.spaces.reading import Config, train
    from study import Space, Trial, grid

    torch.set_num_threads(1)
    train(Config(Path(pictures), epochs=1), Trial())  # Imports what torch loads late.
    config = Config(Path(pictures))
    if side == "plain":
        began = time.perf_counter()
        train(config, Trial())
    else:
        from study.planning.planner import make_plans
        from study.planning.request import Request
        from study.planning.versions.observation import Observation

        (plan,) = make_plans(
            [Space(train, config, grid())], Request(name="reading", results=pictures + "-results")
        )
        (call,) = plan.calls.values()
        began = time.perf_counter()
        observation = Observation(plan.loaded.snapshot, plan.project, call.planned, "")
        with observation.watching():
            train(config, Trial())
        assert any(key.endswith("pictures") for key in observation.finish())
    print(time.perf_counter() - began)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        sys.exit(train_once(*sys.argv[2:]))
    parts = {"relaunch": relaunch, "folder": data_folder, "observing": observing}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
