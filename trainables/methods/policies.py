"""Methods that put each image through random operations of its own."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from study import Mistake, added
from trainables.methods.base import Policy

# AugMix's nine. Brightness, contrast, colour and sharpness would overlap the test corruptions.
OPERATIONS = [
    *("AutoContrast", "Equalize", "PosterizeIncreasing", "Rotate", "SolarizeIncreasing"),
    *("ShearX", "ShearY", "TranslateXRel", "TranslateYRel"),
]


@dataclass(frozen=True)
class AutoAugment(Policy):
    """Trains under the augmentation policy of Cubuk et al. 2019, as torchvision has it."""

    policy: Literal["imagenet", "cifar10"] = "imagenet"

    def versions(self, images: Tensor) -> Tensor:
        from torchvision.transforms import v2

        return _each(images, v2.AutoAugment(v2.AutoAugmentPolicy(self.policy), fill=128))[None]

    def inputs(self, pixels: Tensor, *versions: Tensor) -> Tensor:
        return versions[0]


@dataclass(frozen=True)
class AugMix(Policy):
    """Trains on mixed augmentations, and asks for the same answer on each.

    Hendrycks et al. 2020: timm's mixing, and its Jensen-Shannon loss without smoothing.
    """

    severity: int = 1
    consistency: float = 12.0

    passes = 3.0

    def versions(self, images: Tensor) -> Tensor:
        from timm.data.auto_augment import AugMixAugment

        mix = AugMixAugment(_operations(self.severity))
        return torch.stack([_each(images, mix), _each(images, mix)])

    def inputs(self, pixels: Tensor, *versions: Tensor) -> Tensor:
        return torch.cat([pixels, *versions])

    def criterion(self, logits: Tensor, targets: Tensor) -> Tensor:
        from timm.loss import JsdCrossEntropy

        return JsdCrossEntropy(3, self.consistency, smoothing=0)(logits, targets)


@dataclass(frozen=True)
class APR(Policy):
    """Chen et al. 2021's APR-SP: phase and amplitude recombined in one image, then in two."""

    severity: int = 3
    probability: float = 0.5
    corrected: bool = added(True, was=False)
    """Always true. It keeps these trials' ids apart from those of version 0.1's APR."""

    def __post_init__(self) -> None:
        if not self.corrected:
            raise Mistake("APR(corrected=False) was not the published method. Leave it out.")

    @property
    def passes(self) -> float:
        return 1 + self.probability

    def versions(self, images: Tensor) -> Tensor:
        operations = _operations(self.severity)
        first = _each(images, lambda picture: random.choice(operations)(picture))
        second = _each(first, lambda picture: random.choice(operations)(picture))
        return torch.stack([first, second])

    def inputs(self, pixels: Tensor, *versions: Tensor) -> Tensor:
        first, second = versions
        stop, swap = torch.rand(2, len(pixels), 1, 1, 1, device=pixels.device) < 0.5
        within = recombined(torch.where(swap, second, first), torch.where(swap, first, second))
        single = torch.where(stop, first, within.clamp(0, 1))
        if torch.rand(()) >= self.probability:
            return single
        return torch.cat([single, recombined(single, single.roll(1, 0))])

    def criterion(self, logits: Tensor, targets: Tensor) -> Tensor:
        losses = [functional.cross_entropy(half, targets) for half in logits.split(len(targets))]
        # The copy of a skipped batch is the batch itself, which need not pass twice.
        return 2 * torch.stack(losses).mean()


def recombined(phase_of: Tensor, amplitude_of: Tensor) -> Tensor:
    """Over the channels too, as in the authors' code."""
    first, second = (torch.fft.rfftn(images, dim=(1, 2, 3)) for images in (phase_of, amplitude_of))
    spectrum = torch.where(first == 0, 1, first.sgn()) * second.abs()
    return torch.fft.irfftn(spectrum, phase_of.shape[1:], dim=(1, 2, 3))


def _operations(severity: int) -> list[Any]:
    """As in AugMix's own code: a strength uniform up to the severity, and a black fill."""
    from timm.data.auto_augment import augmix_ops

    settings = {
        "magnitude_std": float("inf"),
        "translate_pct": 1 / 3,
        "img_mean": (0, 0, 0),
        "interpolation": Image.Resampling.BILINEAR,
    }
    return augmix_ops(severity, settings, OPERATIONS)


def _each(images: Tensor, transform: Callable[[Image.Image], Image.Image]) -> Tensor:
    """One image at a time: given a batch, a library would treat all of them alike."""
    pictures = map(Image.fromarray, images.expand(-1, -1, -1, 3).numpy())
    return torch.from_numpy(np.stack([np.asarray(transform(picture)) for picture in pictures]))
