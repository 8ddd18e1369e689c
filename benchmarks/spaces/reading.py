"""A loop of the user's own, which opens each picture's file in every epoch."""

from dataclasses import dataclass
from pathlib import Path

from study import Space, Trial, grid


@dataclass(frozen=True)
class Config:
    pictures: Path = Path("pictures")
    epochs: int = 5


def train(config: Config, trial: Trial) -> None:
    trial.report(0, {"loss": 0})
    if not config.epochs:
        return
    import numpy as np
    import torch
    from PIL import Image
    from torch import nn

    convolutions = [nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3, 2), nn.ReLU()]
    network = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(64 * 14 * 14, 2))
    optimiser = torch.optim.SGD(network.parameters(), 0.01)
    paths = sorted(config.pictures.glob("*.png"))
    for epoch in range(1, config.epochs + 1):
        for start in range(0, len(paths), 64):
            batch = np.stack([Image.open(path) for path in paths[start : start + 64]])
            logits = network(torch.from_numpy(batch).permute(0, 3, 1, 2) / 255)
            loss = nn.functional.cross_entropy(logits, torch.arange(len(batch)) % 2)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        trial.report(epoch, {"loss": loss})


space = Space(train, Config(), grid())
