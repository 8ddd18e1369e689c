"""Many cells of a plain config, or with --set bundled=true of the bundled training."""

from dataclasses import dataclass

from study import Space, Trial, grid


@dataclass(frozen=True)
class Config:
    batch_size: int = 64
    learning_rate: float = 0.1
    schedule: str = "cosine"


def train(config: Config, trial: Trial) -> None:
    trial.report(1, {"score": config.learning_rate})


def space(cells: int = 100_000, bundled: bool = False) -> Space:
    rates = [n / 100 for n in range(1, 101)]
    levels = grid(batch_size=range(2, 2 + cells // 100), learning_rate=rates)
    if not bundled:
        return Space(train, Config(), levels)
    import trainables

    digits = trainables.Part(trainables.MlxtendDigits(), 1000)
    return Space(trainables.train, trainables.Training((digits,)), levels)
