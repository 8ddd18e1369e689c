"""What every operation is, and the negative."""

import inspect
import zlib
from abc import ABC, abstractmethod
from dataclasses import Field, dataclass, fields, is_dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from study.spec.plannable import ONLY_A_NAME, VALUE_BEFORE_ADDED
from trainables.parallel import in_parallel


@dataclass(frozen=True)
class Operation(ABC):
    """The base class of a fixed change to images, such as taking their negatives.

    Its result for an image must depend on that image alone, and have the same shape.
    """

    costly: ClassVar[bool] = False
    """Worth keeping on disk, for all trials to share."""
    grey: ClassVar[bool] = False
    """All of its channels are equal, so one is kept."""

    @abstractmethod
    def __call__(self, images: Tensor) -> Tensor:
        """Map a uint8 batch, shaped (count, channels, height, width), to another."""

    def __str__(self) -> str:
        return type(self).__name__

    def version(self) -> str:
        """Text that changes with all but code that decides the results, as a key to kept ones."""
        return f"{type(self).__module__}.{self!r}"


@dataclass(frozen=True)
class PerImage(Operation):
    """The base class of an operation on one image at a time.

    Each image gets a generator seeded by its own pixels, so no batch or seed changes it.
    """

    @abstractmethod
    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Map floats in [0, 1], shaped (height, width, channels), to others. These are clipped."""

    def __call__(self, images: Tensor) -> Tensor:
        salt = zlib.crc32(_salt_text(self).encode())

        def one(image: np.ndarray) -> np.ndarray:
            random = np.random.default_rng([salt, zlib.crc32(image.tobytes())])
            result = self.apply(image / np.float32(255), random).clip(0, 1)
            return np.broadcast_to((result * 255).round().astype(np.uint8), image.shape)

        if len(images) == 0:
            return images
        results = np.stack(in_parallel(one, images.permute(0, 2, 3, 1).cpu().numpy()))
        return torch.from_numpy(results).to(images.device).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Negative(Operation):
    """An image's negative: 1 - x on pixels in [0, 1]."""

    def __call__(self, images: Tensor) -> Tensor:
        return 255 - images


def _salt_text(value: Any) -> str:
    """Spelled as a dataclass prints, but only with what enters an id: equal ids get equal draws."""
    if is_dataclass(value) and not isinstance(value, type):
        shown = (field.name for field in fields(value) if _salts(field, getattr(value, field.name)))
        settings = (f"{name}={_salt_text(getattr(value, name))}" for name in shown)
        return f"{type(value).__qualname__}({', '.join(settings)})"
    if type(value) is tuple:
        return f"({', '.join(map(_salt_text, value))}{',' if len(value) == 1 else ''})"
    # A function prints its address, which differs in each process.
    return value.__qualname__ if inspect.isfunction(value) else repr(value)


def _salts(field: Field[Any], value: Any) -> bool:
    metadata = field.metadata
    as_before = VALUE_BEFORE_ADDED in metadata and value == metadata[VALUE_BEFORE_ADDED]
    return field.repr and not as_before and ONLY_A_NAME not in metadata
