"""Random walks with a stage, checkpoints, a selection rule and an evaluation, to be killed."""

import random
from dataclasses import dataclass

from study import Selection, Space, Stage, Trial, grid


@dataclass(frozen=True)
class Config:
    step: float = 1.0
    start: Stage | None = None


def train(config: Config, trial: Trial) -> None:
    state = trial.restore() or {"epoch": 0, "place": trial.start_weights() or 0.0}
    for epoch in range(state["epoch"] + 1, 7):
        state = {"epoch": epoch, "place": state["place"] + random.gauss(0, config.step)}
        print(state)
        trial.report(epoch, {"place": state["place"]}, weights=state["place"])
        trial.checkpoint(state)


def kept(config: Config, trial: Trial) -> float:
    return trial.start_weights() + random.random()


space = Space(
    train,
    Config(start=Stage("first", train, Config(3.0))),
    grid(step=[0.5, 1.0, 2.0]),
    seeds=3,
    selection=Selection(maximize="place"),
    evaluations={"kept": kept},
)
