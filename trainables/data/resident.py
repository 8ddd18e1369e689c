"""A data set as two tensors on the training device."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from study import Trial
from trainables.data.mix import Part, Side, split_of


@dataclass(frozen=True)
class ImageSet:
    images: Tensor
    """uint8, shaped (count, height, width, channels): a batch of these is channels-last as is."""
    labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.images.shape
        return channels, height, width

    def batches(self, size: int, order: Tensor | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        """Pixels in [0, 1], shaped (count, channels, height, width), and their labels."""
        for start in range(0, len(self if order is None else order), size):
            rows = slice(start, start + size) if order is None else order[start : start + size]
            yield (self.images[rows] / 255).permute(0, 3, 1, 2), self.labels[rows]


def load_side(parts: Sequence[Part], side: Side, trial: Trial) -> ImageSet:
    images, labels = [], []
    for part in parts:
        split = part.source.open(trial.data)[split_of(side)]
        drawn = part.draw(side, trial.seed, trial.data)
        pixels = torch.from_numpy(np.asarray(split.images[drawn])).to(trial.device)
        for operation in part.operations:
            pixels = operation(pixels)
        images.append(pixels.permute(0, 2, 3, 1))
        labels.append(torch.from_numpy(part.relabel(np.asarray(split.labels[drawn], np.int64))))
    return ImageSet(torch.cat(images).contiguous(), torch.cat(labels).to(trial.device))
