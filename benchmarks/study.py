"""A staged study of 24 short trials from start to finish, against a plain Ray Tune script.

python -m benchmarks.study [--rounds N] [--defaults]
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import torch
import typer

import analysis
from benchmarks.spread import ratios, spread
from benchmarks.timing import SPACES, timed, timed_on_loopback
from trainables import FontLetters, MlxtendDigits


def write_baseline_data(folder: Path) -> None:
    """Both sides start from decoded images."""
    digits, letters = (s.open({s: s.prepare(folder)}) for s in (MlxtendDigits(), FontLetters()))
    test = [array[::2] for array in digits["test"][:2]]
    splits = {"digits": digits["train"][:2], "letters": letters["train"][:2], "test": test}
    tensors = {name: (torch.tensor(x[:, 0]), torch.tensor(y)) for name, (x, y) in splits.items()}
    torch.save(tensors, folder / "data.pt")


def main(rounds: int = 2, defaults: bool = False) -> None:
    """`defaults` adds Tune with a new worker for each trial, which doubles the time."""
    baselines = {"baseline, reuse_actors": ["--reuse"]} | ({"baseline": []} if defaults else {})
    seconds, accuracies = defaultdict(list), {}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_baseline_data(folder)
            ours = timed("-m", "study.launch", SPACES / "short.py", "--results", folder / "results")
            seconds["ours"].append(ours.seconds)
            scores = analysis.load("short", folder / "results").filter(metric="regular")
            accuracies["ours"] = scores["value"].mean()
            for name, flags in baselines.items():
                run = timed_on_loopback("-m", "benchmarks.baseline", folder, *flags)
                seconds[name].append(run.seconds)
                accuracies[name] = float(run.printed.split()[-1])
    for name, measured in seconds.items():
        relative = ratios(measured, seconds["ours"])
        print(f"{name:24} {spread(measured)} s, {relative} x ours; accuracy {accuracies[name]:.3f}")


if __name__ == "__main__":
    typer.run(main)
