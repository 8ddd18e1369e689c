"""A data set as two tensors on the training device."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor


@dataclass(frozen=True)
class ImageSet:
    images: Tensor
    """uint8, shaped (count, height, width, channels): a batch of these is channels-last as is."""
    labels: Tensor
    rows: np.ndarray | None = None
    """Each picture's place in its source, which every version of the picture shares."""
    attributes: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.images.shape
        return channels, height, width

    def read(self, places: np.ndarray) -> tuple[Tensor, Tensor]:
        return self.images[places], self.labels[places]

    def batches(self, size: int, order: Tensor | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """Pixels in [0, 1], shaped (count, channels, height, width), and their labels."""
        for start in range(0, len(self if order is None else order), size):
            rows = slice(start, start + size) if order is None else order[start : start + size]
            yield as_pixels(self.images[rows]), self.labels[rows]


def as_pixels(images: Tensor) -> Tensor:
    return (images / 255).permute(0, 3, 1, 2)
