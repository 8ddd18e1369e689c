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

from trainables.methods.base import Method

# AugMix's nine. Brightness, contrast, colour and sharpness would overlap the test corruptions.
OPERATIONS = [
    *("AutoContrast", "Equalize", "PosterizeIncreasing", "Rotate", "SolarizeIncreasing"),
    *("ShearX", "ShearY", "TranslateXRel", "TranslateYRel"),
]


@dataclass(frozen=True)
class AutoAugment(Method):
    """Cubuk et al. 2019, with torchvision's copy of the policy."""

    policy: Literal["imagenet", "cifar10"] = "imagenet"

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        from torchvision.transforms import v2

        return _each(pixels, v2.AutoAugment(v2.AutoAugmentPolicy(self.policy), fill=128)), labels


@dataclass(frozen=True)
class AugMix(Method):
    """Hendrycks et al. 2020: timm's mixing, and its Jensen-Shannon loss without smoothing."""

    severity: int = 1
    consistency: float = 12.0

    @property
    def passes(self) -> float:
        return 3.0

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        from timm.data.auto_augment import AugMixAugment

        mix = AugMixAugment(_operations(self.severity))
        return torch.cat([pixels, _each(pixels, mix), _each(pixels, mix)]), labels

    def criterion(self, logits: Tensor, targets: Tensor) -> Tensor:
        from timm.loss import JsdCrossEntropy

        return JsdCrossEntropy(3, self.consistency, smoothing=0)(logits, targets)


@dataclass(frozen=True)
class APR(Method):
    """Chen et al. 2021's APR-SP: phase and amplitude recombined in one image, then in two."""

    severity: int = 3
    probability: float = 0.5

    @property
    def passes(self) -> float:
        return 1 + self.probability

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        operations = _operations(self.severity)
        first = _each(pixels, lambda picture: random.choice(operations)(picture))
        second = _each(first, lambda picture: random.choice(operations)(picture))
        stop, swap = (torch.rand(2, len(pixels), 1, 1, 1) < 0.5).to(pixels.device)
        within = recombined(torch.where(swap, second, first), torch.where(swap, first, second))
        single = torch.where(stop, first, within.clamp(0, 1))
        if torch.rand(()) >= self.probability:
            return single, labels
        return torch.cat([single, recombined(single, single.roll(1, 0))]), labels

    def criterion(self, logits: Tensor, targets: Tensor) -> Tensor:
        losses = [functional.cross_entropy(own, targets) for own in logits.split(len(targets))]
        return torch.stack(losses).sum()


def recombined(phase_of: Tensor, amplitude_of: Tensor) -> Tensor:
    amplitude, phase = torch.fft.fft2(amplitude_of).abs(), torch.fft.fft2(phase_of).angle()
    return torch.fft.ifft2(torch.polar(amplitude, phase)).real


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


def _each(pixels: Tensor, transform: Callable[[Image.Image], Image.Image]) -> Tensor:
    """One image at a time: given a batch, a library would treat all of them alike."""
    stored = (pixels * 255).round().to(torch.uint8).expand(-1, 3, -1, -1).permute(0, 2, 3, 1)
    pictures = map(Image.fromarray, stored.cpu().numpy())
    changed = np.stack([np.asarray(transform(picture)) for picture in pictures])
    return (torch.from_numpy(changed).to(pixels.device) / 255).permute(0, 3, 1, 2)[
        :, : pixels.shape[1]
    ]
