"""spaces/short.py as a plain Ray Tune script. benchmarks.study runs it, on loopback."""

import sys
from pathlib import Path

import ray
import torch
from ray import tune
from torch import nn
from torch.utils.data import ConcatDataset, DataLoader, Dataset

from benchmarks import plain

EPOCHS = 2


def fit(
    network: nn.Module, training: Dataset, validation: Dataset, rate: float, decay: float
) -> None:
    batches = DataLoader(training, plain.BATCH, shuffle=True)
    optimiser = torch.optim.SGD(network.parameters(), rate, 0.9, weight_decay=decay)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        loss, right = plain.train_epoch(network, batches, optimiser, schedule)
        validated = plain.accuracy(network, validation)
        tune.report({"loss": loss, "train_accuracy": right, "val_accuracy": validated})


def trainable(config: dict) -> None:
    torch.manual_seed(config["seed"])
    data = torch.load(config["data"])

    def sides(name: str, count: int, negatives: list[bool]) -> list[Dataset]:
        images, labels = data[name]
        drawn = torch.randperm(len(labels))[:count].split(count * 4 // 5)
        return [
            ConcatDataset(plain.Images(images[i], labels[i], n) for n in negatives) for i in drawn
        ]

    network = plain.svgg()
    fit(network, *sides("letters", 500, [False, True]), 0.1, 0.002)
    fit(network, *sides("digits", 1000, [False]), config["rate"], config["decay"])
    regular, negative = (
        plain.accuracy(network, plain.Images(*data["test"], n)) for n in (False, True)
    )
    torch.save(network.state_dict(), "weights.pt")
    tune.report({"regular": regular, "negative": negative})


def main(folder: Path, reuse: bool) -> None:
    ray.init(address="local")
    results = tune.Tuner(
        trainable,
        param_space={
            "data": str(folder / "data.pt"),
            "rate": tune.grid_search([0.002, 0.01, 0.05, 0.1]),
            "decay": tune.grid_search([0.0, 0.0005, 0.002]),
            "seed": tune.grid_search([0, 1]),
        },
        tune_config=tune.TuneConfig(reuse_actors=reuse),
        run_config=tune.RunConfig(storage_path=str(folder / "tune")),
    ).fit()
    assert not results.errors
    print(results.get_dataframe()["regular"].mean())


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--reuse" in sys.argv)
