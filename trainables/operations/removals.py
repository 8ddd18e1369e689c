"""Removing texture or colour, after Burgert et al. 2025. Lengths are for 224 px, and are scaled."""

import itertools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from trainables.operations.base import PerImage
from trainables.operations.cues import luma

USUAL_SIDE = 224


@dataclass(frozen=True)
class Bilateral(PerImage):
    """OpenCV's filter: a round window, and colours compared by their summed differences."""

    costly: ClassVar[bool] = True
    diameter: int
    colour_sigma: float
    """Of 255."""
    space_sigma: float = 75.0

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        (height, width, _), scale = image.shape, _scale(image)
        radius = max(1, round(self.diameter // 2 * scale))
        planes = np.ascontiguousarray(image.transpose(2, 0, 1))
        padded = np.pad(planes, [(0, 0), *[(radius, radius)] * 2], "reflect")
        total, weights = np.zeros_like(planes), np.zeros_like(planes[0])
        for down, right in itertools.product(range(2 * radius + 1), repeat=2):
            if (squared := (down - radius) ** 2 + (right - radius) ** 2) <= radius**2:
                other = padded[:, down : down + height, right : right + width]
                unlike = np.abs(other - planes).sum(0) * (255 / self.colour_sigma)
                weight = np.exp(-(unlike**2 + squared / (self.space_sigma * scale) ** 2) / 2)
                total += weight * other
                weights += weight
        return (total / weights).transpose(1, 2, 0)


@dataclass(frozen=True)
class Smoothing(PerImage):
    """Gaussian blur."""

    sigma: float

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        from scipy.ndimage import gaussian_filter

        return gaussian_filter(image, self.sigma * _scale(image), mode="mirror", axes=(0, 1))


@dataclass(frozen=True)
class Greying(PerImage):
    share: float

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return image + self.share * (luma(image)[..., None] - image)


@dataclass(frozen=True)
class ChannelSwap(PerImage):
    """One of the other orders of the channels."""

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        usual, *others = itertools.permutations(range(image.shape[2]))
        return image[..., random.choice(others or [usual])]


def _scale(image: np.ndarray) -> float:
    return min(image.shape[:2]) / USUAL_SIDE
