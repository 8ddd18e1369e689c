"""sVGG and its training as a competent user would write them, with nothing of ours."""

from collections.abc import Iterable
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

BATCH = 64


class Images(Dataset[tuple[Tensor, int]]):
    """Like torchvision's MNIST: uint8 arrays that become PIL images for the transforms."""

    def __init__(self, images: Tensor, labels: Tensor, negative: bool = False) -> None:
        self.images, self.labels = images, labels
        invert = [transforms.Lambda(lambda pixels: 1 - pixels)] if negative else []
        self.transform = transforms.Compose([transforms.ToTensor(), *invert])

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.transform(Image.fromarray(self.images[index].numpy())), int(self.labels[index])


def svgg(pool_first: bool = False) -> nn.Module:
    def normalised(inputs: int, width: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, width, 3, padding=1, bias=False), nn.BatchNorm2d(width)]

    layers: list[nn.Module] = []
    for inputs, width in ((1, 16), (16, 32), (32, 48)):
        ending = [nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        layers += [*normalised(inputs, width), nn.ReLU(inplace=True), *normalised(width, width)]
        layers += ending[::-1] if pool_first else ending
    layers.append(nn.Flatten())
    for inputs in (432, 128):
        layers += [nn.Linear(inputs, 128, bias=False), nn.BatchNorm1d(128), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(128, 10))


def train_epoch(
    network: nn.Module,
    batches: Iterable[Any],
    optimiser: Optimizer,
    schedule: LRScheduler,
    device: str = "cpu",
) -> tuple[float, float]:
    network.train()
    total, correct, seen = 0.0, 0, 0
    for pixels, labels in batches:
        pixels, labels = pixels.to(device), labels.to(device)
        optimiser.zero_grad()
        logits = network(pixels)
        loss = functional.cross_entropy(logits, labels)
        loss.backward()
        optimiser.step()
        schedule.step()
        total += loss.item() * len(labels)
        correct += (logits.argmax(1) == labels).sum().item()
        seen += len(labels)
    return total / seen, correct / seen


@torch.no_grad()
def accuracy(network: nn.Module, images: Dataset) -> float:
    network.eval()
    batches = DataLoader(images, BATCH)
    return sum((network(x).argmax(1) == y).sum().item() for x, y in batches) / len(images)
