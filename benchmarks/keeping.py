"""The memory that it takes to keep 400 MB of weights and a checkpoint of that size.

python -m benchmarks.keeping
"""

import resource
import tempfile
from dataclasses import dataclass

import torch

import study

MEGABYTES, EPOCHS = 400, 3


@dataclass(frozen=True)
class Config:
    size: int = MEGABYTES * 10**6 // 4


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 10**6


def train(config: Config, trial: study.Trial) -> None:
    weights = {"all": torch.ones(config.size)}
    before = peak()
    for epoch in range(1, EPOCHS + 1):
        trial.report(epoch, {"times": (peak() - before) / MEGABYTES}, weights=weights)
        trial.checkpoint(weights)


if __name__ == "__main__":
    space = study.Space(train, Config(), study.grid(size=[Config.size]), seeds=1)
    with tempfile.TemporaryDirectory() as results:
        table = study.run(space, name="keeping", results=results, inline=True)
    print(f"Beside the weights themselves: {table['value'].max():.2f} times their size")
