"""What `Training(augment=...)` takes: torchvision's transforms, drawn anew for each image.

torchvision takes seconds to import, so only building a transform does that.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from study import Mistake
from study.spec.errors import require
from study.spec.plannable import ONLY_A_NAME
from trainables import generators
from trainables.models.base import Shape

Transform = Callable[[Tensor], Tensor]
"""Of one uint8 image, shaped (channels, height, width)."""


@dataclass(frozen=True)
class Augmentation(ABC):
    _: KW_ONLY
    probability: float = 1.0

    @abstractmethod
    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform: ...


@dataclass(frozen=True)
class RandomCrop(Augmentation):
    """Inception's crop: a share of the area, between 3:4 and 4:3, resized to the image's size."""

    least_area: float = 0.08

    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform:
        require(0 < self.least_area <= 1, "least_area", "above 0, and at most 1", self.least_area)
        return v2.RandomResizedCrop(size, (self.least_area, 1.0))


@dataclass(frozen=True)
class Flip(Augmentation):
    """Mirrors images, left to right."""

    probability: float = 0.5

    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform:
        return v2.functional.horizontal_flip


@dataclass(frozen=True)
class ColourJitter(Augmentation):
    """Random changes of colour.

    SimCLR's: brightness, contrast, saturation and hue. A share `grey` then loses its colour.
    """

    strength: float = 0.5
    grey: float = 0.2

    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform:
        jitter = v2.ColorJitter(*[0.8 * self.strength] * 3, 0.2 * self.strength)
        return v2.Compose([jitter, v2.RandomGrayscale(self.grey)])


@dataclass(frozen=True)
class Blur(Augmentation):
    """SimCLR's Gaussian blur, a tenth of the side wide. Sigma is in pixels."""

    most_sigma: float = 2.0

    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform:
        return v2.GaussianBlur(max(3, min(size) // 10 | 1), (0.1, self.most_sigma))


@dataclass(frozen=True)
class Noise(Augmentation):
    """Gaussian noise on pixels in [0, 1]."""

    sigma: float = 0.1

    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform:
        return v2.GaussianNoise(sigma=self.sigma)


@dataclass(frozen=True)
class Given(Augmentation):
    """A transform of the user's choice. Its `repr` omits settings, so `settings` enters the id."""

    given: Any = field(compare=False, metadata={ONLY_A_NAME: True})
    settings: Any = field(repr=False, default=None)

    def transform(self, v2: Any, size: tuple[int, ...]) -> Transform:
        return self.given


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


class Augmenter:
    """Puts uint8 batches, shaped (count, height, width, channels), through the augmentations."""

    def __init__(self, augmentations: Sequence[Augmentation], shape: Shape) -> None:
        from torchvision.transforms import v2

        self._steps = [(step.probability, step.transform(v2, shape[1:])) for step in augmentations]
        self._shape = shape

    def __call__(self, images: Tensor) -> Tensor:
        changed = torch.empty_like(images)
        # A method's cues come as further channels, and each is an image of its own.
        pairs = (batch.permute(0, 3, 1, 2).split(self._shape[0], 1) for batch in (images, changed))
        for before, after in zip(*pairs, strict=True):
            for image, place in zip(before, after, strict=True):
                place.copy_(self.one(image))
        return changed

    def one(self, image: Tensor) -> Tensor:
        for probability, transform in self._steps:
            if probability == 1 or torch.rand(()) < probability:
                image = transform(image)
        if image.dtype != torch.uint8 or image.shape != self._shape:
            raise Mistake(
                f"augment must keep images uint8 and of the shape {self._shape}, not make them "
                f"{image.dtype} of {tuple(image.shape)}. The loop scales and normalises them."
            )
        return image


def check_augmentations(augmentations: Sequence[Augmentation], shape: Shape) -> None:
    for step in augmentations:
        require(0 <= step.probability <= 1, "probability", "from 0 to 1", step.probability)
    if not augmentations:
        return
    try:
        with generators.set_aside():
            generators.seed_from([0])
            Augmenter(augmentations, shape)(torch.zeros(8, *shape[1:], shape[0], dtype=torch.uint8))
    except (RuntimeError, TypeError, ValueError) as error:
        raise Mistake(f"augment does not run on an image of the shape {shape}: {error}") from None
