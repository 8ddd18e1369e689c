"""Cues to plant in pictures: each can be drawn with one of several values."""

import colorsys
from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

from study.spec.errors import require


@dataclass(frozen=True)
class Cue(ABC):
    """The base class of what `Planted` draws on pictures.

    Its result for a picture must depend on that picture and the value alone.
    """

    @abstractmethod
    def __call__(self, images: Tensor, value: int, values: int) -> Tensor:
        """Draw the `value`, from 0 to `values` - 1, on a uint8 batch: (count, 3, height, width)."""

    def __str__(self) -> str:
        return type(self).__name__

    def version(self) -> str:
        """As an `Operation`'s."""
        return f"{type(self).__module__}.{self!r}"


@dataclass(frozen=True)
class Tint(Cue):
    """A cue: the picture as seen through coloured glass, with a hue for each value."""

    saturation: float = 0.8

    def __post_init__(self) -> None:
        _require_share("saturation", self.saturation)

    def __call__(self, images: Tensor, value: int, values: int) -> Tensor:
        return (images * _colour(images, value / values, self.saturation)).round().to(images.dtype)


@dataclass(frozen=True)
class CornerPatch(Cue):
    """A cue: a patch at the top left, with a hue for each value."""

    side: float = 0.125
    """As a share of the picture's."""

    def __post_init__(self) -> None:
        _require_share("A patch's side", self.side)

    def __call__(self, images: Tensor, value: int, values: int) -> Tensor:
        height, width = (max(1, round(self.side * side)) for side in images.shape[2:])
        marked = images.clone()
        marked[:, :, :height, :width] = (255 * _colour(images, value / values, 1)).round()
        return marked


def _colour(images: Tensor, hue: float, saturation: float) -> Tensor:
    return torch.tensor(colorsys.hsv_to_rgb(hue, saturation, 1.0), device=images.device).view(
        3, 1, 1
    )


def _require_share(subject: str, given: object) -> None:
    fits = isinstance(given, int | float) and 0 < given <= 1
    require(fits, subject, "over 0 and at most 1", given)
