"""What it costs to know each result's version: relaunching, checking data, and observing.

python -m benchmarks.versions [relaunch] [folder] [observing]
"""

import itertools
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.spread import spread
from benchmarks.timing import SPACES, timed

ROUNDS = 5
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
    """The time in the observer itself. Two whole trainings differ by more from run to run."""
    import numpy as np
    import torch
    from PIL import Image

    from benchmarks.spaces.reading import Config, train
    from study import Space, Trial, grid
    from study.planning.planner import make_plans
    from study.planning.request import Request
    from study.planning.versions.observation import Observation
    from study.planning.versions.observer import sitecustomize as hook

    (pictures := folder / "pictures").mkdir()
    for number, pixels in enumerate(
        np.random.default_rng(0).integers(256, size=(PICTURES, 32, 32, 3))
    ):
        Image.fromarray(pixels.astype("uint8")).save(pictures / f"{number}.png")
    torch.set_num_threads(1)
    train(Config(pictures, epochs=1), Trial())  # Imports what torch loads late.
    request = Request(name="reading", results=str(folder / "results"))
    (plan,) = make_plans([Space(train, Config(pictures), grid())], request)
    (call,) = plan.calls.values()
    # Every event calls the hook, also those that it has no use for.
    each_event = timeit.timeit(lambda: sys.audit("other"), number=10**5) / 10**5
    events, hearing, hear, shares = itertools.count(), [], hook.Observer.hear, []
    sys.addaudithook(lambda *_: next(events))

    def timed_hear(*arguments: Any) -> None:
        began = time.perf_counter()
        hear(*arguments)
        hearing.append(time.perf_counter() - began)

    with patch.object(hook.Observer, "hear", timed_hear):
        for _ in range(ROUNDS):
            hearing.clear()
            first, began = next(events), time.perf_counter()
            observation = Observation(plan.loaded.snapshot, plan.project, call.planned, "")
            with observation.watching():
                training = timeit.timeit(
                    lambda: train(Config(pictures), Trial()), "gc.enable()", number=1
                )
            assert any(key.endswith("pictures") for key in observation.finish())
            around = time.perf_counter() - began - training
            within = sum(hearing) + each_event * (next(events) - first)
            shares.append(100 * (around + within) / (training - within))
    print(f"Observing adds {spread(shares)}% to a training of {training:.1f} s")


if __name__ == "__main__":
    parts = {"relaunch": relaunch, "folder": data_folder, "observing": observing}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
