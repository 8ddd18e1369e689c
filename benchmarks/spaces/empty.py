"""Trials that only report, to measure what a launch itself costs."""

import os
from dataclasses import dataclass

from study import Space, Trial, grid

TRIALS = int(os.environ.get("EMPTY_TRIALS", 200))


@dataclass(frozen=True)
class Config:
    index: int = 0


def train(config: Config, trial: Trial) -> None:
    trial.report(1, {"score": config.index})


space = Space(train, Config(), grid(index=range(TRIALS // 5)), seeds=5)
