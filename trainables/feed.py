"""Batches for the steps of an epoch. Worker processes prepare those that need the CPU.

Augmentations and policies are seeded batch by batch, so no number depends on the workers.
"""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from trainables import generators
from trainables.augmentations import Augmenter
from trainables.config import Training
from trainables.data.loading import Batches
from trainables.data.resident import ImageSet, as_pixels


class Batch(NamedTuple):
    pixels: Tensor
    labels: Tensor
    versions: Tensor | None = None
    """What the method's policy makes of the pixels."""


class Epoch(Dataset[Any]):
    """An item is a batch, with all that is done to it before its step."""

    def __init__(self, images: Batches, order: Tensor, config: Training, entropy: tuple[int, ...]):
        self._images, self._entropy, self._policy = images, entropy, config.method.ahead
        self._places = [batch.numpy() for batch in order.split(config.batch_size)]
        self._channels = images.shape[0] // (1 + len(config.method.cues))
        shape = (self._channels, *images.shape[1:])
        self._augment = Augmenter(config.augment, shape) if config.augment else None

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> list[Tensor]:
        images, labels = self._images.read(self._places[index])
        with generators.set_aside():
            generators.seed_from((*self._entropy, index))
            if self._augment:
                images = self._augment(images)
            if self._policy:
                return [images, labels, self._policy.versions(images[..., : self._channels])]
        return [images, labels]


def epoch_batches(
    images: Batches, order: Tensor, config: Training, device: str, entropy: tuple[int, ...]
) -> Iterator[Batch]:
    if isinstance(images, ImageSet) and not config.works_on_host:
        yield from (Batch(*pair) for pair in images.batches(config.batch_size, order.to(device)))
        return
    # A trial has a thread for each of its CPUs. A single one gains nothing from a worker.
    cpus = torch.get_num_threads()
    workers = 0 if (cpus, device) == (1, "cpu") else cpus
    loader = DataLoader(
        Epoch(images, order, config, entropy),
        batch_size=None,
        num_workers=workers,
        pin_memory=device == "cuda",
        # Forked workers share the mapped images, and start at once.
        multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        generator=torch.Generator(),  # It would otherwise draw from the trial's.
    )
    for on_host in loader:
        stored, *others = (tensor.to(device, non_blocking=True) for tensor in on_host)
        yield Batch(as_pixels(stored), *others)
