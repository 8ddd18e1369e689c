"""torchvision's methods that mix each image, and its label, with its neighbour in the batch."""

from dataclasses import dataclass

import torch
from torch import Tensor

from trainables.methods.base import Method


@dataclass(frozen=True)
class Mixup(Method):
    """Trains on blends of two images and of their labels (Zhang et al. 2018)."""

    alpha: float = 0.2

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        from torchvision.transforms import v2

        return v2.MixUp(alpha=self.alpha, num_classes=classes)(pixels, labels)


@dataclass(frozen=True)
class CutMix(Method):
    """Pastes a patch of one image into another (Yun et al. 2019), in a share of the batches."""

    alpha: float = 1.0
    probability: float = 1.0

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        from torchvision.transforms import v2

        if torch.rand(()) >= self.probability:
            return pixels, labels
        return v2.CutMix(alpha=self.alpha, num_classes=classes)(pixels, labels)
