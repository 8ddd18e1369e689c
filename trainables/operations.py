"""Image operations, which a part applies to its images."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Operation(ABC):
    @abstractmethod
    def __call__(self, images: Tensor) -> Tensor:
        """Map a uint8 batch, shaped (count, channels, height, width), to another."""


@dataclass(frozen=True)
class Negative(Operation):
    """1 - x on pixels in [0, 1]."""

    def __call__(self, images: Tensor) -> Tensor:
        return 255 - images
