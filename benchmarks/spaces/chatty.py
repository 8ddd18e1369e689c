"""One trial that reports 100,000 steps of a third of a millisecond."""

import time
from dataclasses import dataclass

from study import Space, Trial, grid


@dataclass(frozen=True)
class Config:
    steps: int = 100_000


def train(config: Config, trial: Trial) -> None:
    for step in range(1, config.steps + 1):
        time.sleep(0.0003)
        trial.report(step, {"score": 1 / step})


space = Space(train, Config(), grid())
