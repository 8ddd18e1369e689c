"""What `Training(augment=...)` takes: changes that are drawn anew for each image.

The bundled ones draw as torchvision's do, but for a whole batch and on its device.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from itertools import groupby, product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from study import Mistake
from study.spec.errors import require
from study.spec.plannable import ONLY_A_NAME
from trainables import adjustments, generators
from trainables.models.base import Shape

WIDEST_CROP, CROP_ATTEMPTS = 4 / 3, 10
# So many values fit a CPU's cache as floats.
CHANGED_AT_ONCE_ON_A_CPU = 2**18


@dataclass(frozen=True)
class Augmentation(ABC):
    _: KW_ONLY
    probability: float = 1.0

    @abstractmethod
    def changed(self, images: Tensor) -> Tensor:
        """Of uint8 images, shaped (count, channels, height, width)."""

    def __call__(self, images: Tensor) -> Tensor:
        if self.probability == 1:
            return self.changed(images)
        chosen = _uniform(images, 0, 1) < self.probability
        if not images.is_cpu:  # Picking some out would wait for the device.
            return torch.where(chosen[:, None, None, None], self.changed(images), images)
        each, picked = list(images.split(1)), chosen.nonzero()[:, 0].tolist()
        if picked:  # Indexing by a tensor would copy byte by byte.
            changed = self.changed(torch.cat([each[place] for place in picked]))
            for place, image in zip(picked, changed.split(1), strict=True):
                each[place] = image
        return torch.cat(each)


@dataclass(frozen=True)
class RandomCrop(Augmentation):
    """Inception's crop: a share of the area, between 3:4 and 4:3, resized to the image's size."""

    least_area: float = 0.08

    def changed(self, images: Tensor) -> Tensor:
        return adjustments.resized_crops(images, self.boxes(images))

    def boxes(self, images: Tensor) -> Tensor:
        """The first attempt that fits, or else the largest such crop of the centre."""
        require(0 < self.least_area <= 1, "least_area", "above 0, and at most 1", self.least_area)
        (height, width), most = images.shape[2:], math.log(WIDEST_CROP)
        areas = height * width * _uniform(images, self.least_area, 1, CROP_ATTEMPTS)
        ratios = _uniform(images, -most, most, CROP_ATTEMPTS).exp()
        heights, widths = (areas / ratios).sqrt().round(), (areas * ratios).sqrt().round()
        fits = (heights.minimum(widths) > 0) & (heights <= height) & (widths <= width)
        found, first = fits.max(1, keepdim=True)

        def span(attempts: Tensor, side: int, other: int) -> tuple[Tensor, Tensor]:
            length = attempts.gather(1, first).where(found, min(side, round(other * WIDEST_CROP)))
            start = _uniform(images, 0, 1, 1) * (side - length + 1)
            return start.where(found, (side - length) / 2).floor(), length

        (top, tall), (left, wide) = span(heights, height, width), span(widths, width, height)
        return torch.cat([top, left, tall, wide], dim=1)


@dataclass(frozen=True)
class Flip(Augmentation):
    """Mirrors images, left to right."""

    probability: float = 0.5

    def changed(self, images: Tensor) -> Tensor:
        return images.flip(3)


@dataclass(frozen=True)
class ColourJitter(Augmentation):
    """Random changes of colour.

    SimCLR's: brightness, contrast, saturation and hue. A share `grey` then loses its colour.
    """

    strength: float = 0.5
    grey: float = 0.2

    def changed(self, images: Tensor) -> Tensor:
        require(images.shape[1] in (1, 3), "For ColourJitter, channels", "1 or 3", images.shape[1])
        images = adjustments.jittered(
            images, self.factors(images), _uniform(images, 0, 1, 4).argsort()
        )
        colourless = _uniform(images, 0, 1, 1, 1, 1) < self.grey
        return torch.where(colourless, adjustments.greyed(images).byte(), images)

    def factors(self, images: Tensor) -> Tensor:
        require(0 <= self.strength <= 2.5, "ColourJitter's strength", "0 to 2.5", self.strength)
        most, hue = 0.8 * self.strength, 0.2 * self.strength
        blends = _uniform(images, max(0, 1 - most), 1 + most, 3)
        return torch.cat([blends, _uniform(images, -hue, hue, 1)], dim=1)


@dataclass(frozen=True)
class Blur(Augmentation):
    """SimCLR's Gaussian blur, a tenth of the side wide. Sigma is in pixels."""

    most_sigma: float = 2.0

    def changed(self, images: Tensor) -> Tensor:
        require(self.most_sigma >= 0.1, "most_sigma", "0.1 or more", self.most_sigma)
        width = max(3, min(images.shape[2:]) // 10 | 1)
        return adjustments.blurred(images, _uniform(images, 0.1, self.most_sigma), width)


@dataclass(frozen=True)
class Noise(Augmentation):
    """Gaussian noise on pixels in [0, 1]."""

    sigma: float = 0.1

    def changed(self, images: Tensor) -> Tensor:
        require(self.sigma >= 0, "Noise's sigma", "0 or more", self.sigma)
        noise = torch.randn(images.shape, device=images.device) * (255 * self.sigma)
        return noise.trunc_().add_(images).clamp_(0, 255).byte()


def _uniform(images: Tensor, low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(len(images), *shape, device=images.device).uniform_(low, high)


@dataclass(frozen=True)
class Given(Augmentation):
    """A transform of the user's choice. Its `repr` omits settings, so `settings` enters the id."""

    given: Any = field(compare=False, metadata={ONLY_A_NAME: True})
    settings: Any = field(repr=False, default=None)

    def changed(self, images: Tensor) -> Tensor:
        return torch.stack([self.given(image) for image in images])


def as_augmentations(given: Any) -> tuple[Any, ...]:
    each = given if isinstance(given, list | tuple) else [given]
    return tuple(
        Given(step, _settings(step)) if isinstance(step, nn.Module) else step for step in each
    )


def _settings(value: Any) -> Any:
    if isinstance(value, nn.Module):
        attributes = {
            name: held for name, held in vars(value).items() if name not in vars(nn.Module())
        }
        return type(value), _settings(
            attributes | dict(value.named_children()) | value.state_dict()
        )
    if isinstance(value, Mapping):
        return _settings(list(value.items()))
    if isinstance(value, Tensor | np.ndarray | np.generic):
        return _settings(value.tolist())
    if isinstance(value, list | tuple):
        return tuple(map(_settings, value))
    return str(value) if isinstance(value, torch.dtype) else value


def augmented(images: Tensor, augmentations: Sequence[Augmentation], channels: int) -> Tensor:
    """Of uint8 images as they are stored, shaped (count, height, width, channels).

    A method's cues come as further channels, and each is an image of its own.
    """
    changed = torch.empty_like(images)
    size = max(1, CHANGED_AT_ONCE_ON_A_CPU // images[0].numel()) if images.is_cpu else len(images)
    for start, cue in product(range(0, len(images), size), range(0, images.shape[3], channels)):
        place = (slice(start, start + size), ..., slice(cue, cue + channels))
        block = images[place].permute(0, 3, 1, 2)
        for given, run in groupby(augmentations, lambda step: isinstance(step, Given)):
            # The user's go image by image, since one may change the size and the next restore it.
            block = torch.cat(
                list(map(partial(_through, tuple(run)), block.split(1 if given else size)))
            )
        changed[place] = block.permute(0, 2, 3, 1)
    return changed


def _through(augmentations: Sequence[Augmentation], images: Tensor) -> Tensor:
    shape = tuple(images.shape[1:])
    for augmentation in augmentations:
        images = augmentation(images)
    if images.dtype != torch.uint8 or images.shape[1:] != shape:
        raise Mistake(
            f"augment must keep images uint8 and of the shape {shape}, not make them "
            f"{images.dtype} of {tuple(images.shape[1:])}. The loop scales and normalises them."
        )
    return images


def check_augmentations(augmentations: Sequence[Augmentation], shape: Shape) -> None:
    for step in augmentations:
        require(0 <= step.probability <= 1, "probability", "from 0 to 1", step.probability)
    if not augmentations:
        return
    always = [replace(step, probability=1.0) for step in augmentations]
    try:
        with generators.set_aside():
            generators.seed_from([0])
            augmented(torch.zeros(8, *shape[1:], shape[0], dtype=torch.uint8), always, shape[0])
    except (RuntimeError, TypeError, ValueError) as error:
        raise Mistake(f"augment does not run on an image of the shape {shape}: {error}") from None
