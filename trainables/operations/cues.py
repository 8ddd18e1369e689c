"""Images reduced to their shape or their texture. The settings are ours: Qiu et al. give none."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from study import Mistake
from trainables.operations.base import PerImage

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
EPSILON = 1e-12


@dataclass(frozen=True)
class Canny(PerImage):
    """scikit-image's edges of the grey image, white on black, with its default settings."""

    costly: ClassVar[bool] = True
    grey: ClassVar[bool] = True
    sigma: float = 1.0
    low: float = 0.1
    high: float = 0.2

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        from skimage.feature import canny

        return canny(luma(image), self.sigma, self.low, self.high)[..., None].astype(np.float32)


@dataclass(frozen=True)
class Selfinfo(PerImage):
    """How unlike its neighbours each 3 × 3 patch is, after InfoDrop (Shi et al. 2020).

    Distances are scaled by the image's own mean, where InfoDrop takes the batch's.
    """

    costly: ClassVar[bool] = True
    grey: ClassVar[bool] = True
    radius: int = 3

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        windows, reach = np.lib.stride_tricks.sliding_window_view, self.radius
        height, width, _ = image.shape
        padded = np.pad(image.transpose(2, 0, 1), [(0, 0), *[(reach + 1,) * 2] * 2], "edge")
        shifted = windows(padded, (height + 2, width + 2), axis=(1, 2))
        squares = np.square(shifted - shifted[:, reach, reach, None, None]).sum(0)
        rows = squares[..., :-2, :] + squares[..., 1:-1, :] + squares[..., 2:, :]
        distances = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
        likeness = np.exp(-distances / (2 * distances.mean() + EPSILON)).mean((0, 1))
        surprise = -np.log(likeness)
        return ((surprise - surprise.min()) / (np.ptp(surprise) + EPSILON))[..., None]


@dataclass(frozen=True)
class TileShuffle(PerImage):
    """Cuts the image into `tiles` × `tiles` and shuffles them. Any remainder stays at the edge."""

    tiles: int

    def __post_init__(self) -> None:
        if isinstance(self.tiles, int) and self.tiles < 1:
            raise Mistake(f"TileShuffle needs 1 or more tiles a side, not {self.tiles}.")

    def __str__(self) -> str:
        return f"P{self.tiles}"

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        n, (height, width, channels) = self.tiles, image.shape
        tall, wide = height // n, width // n
        if not tall or not wide:
            raise Mistake(f"An image of {width} × {height} cannot be cut into {n} × {n} tiles.")
        whole = np.s_[: n * tall, : n * wide]
        tiles = image[whole].reshape(n, tall, n, wide, channels).swapaxes(1, 2)
        shuffled = tiles.reshape(n * n, -1)[random.permutation(n * n)].reshape(tiles.shape)
        result = image.copy()
        result[whole] = shuffled.swapaxes(1, 2).reshape(n * tall, n * wide, channels)
        return result


def luma(image: np.ndarray) -> np.ndarray:
    return image @ LUMA if image.shape[2] == len(LUMA) else image.mean(2)


SHAPE_CUES = (Selfinfo(), Canny())
"""The operations that keep an image's shape: Selfinfo and Canny."""
TEXTURE_CUES = (TileShuffle(4), TileShuffle(8), TileShuffle(16))
"""The operations that keep an image's texture: three shuffles of its tiles."""
