"""Batches for the steps of an epoch. Worker processes prepare those that need the CPU.

Their work is seeded batch by batch, so no number depends on how many they are. A GPU does the
bundled augmentations itself.
"""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from trainables import generators
from trainables.augmentations import augmented
from trainables.config import Training
from trainables.data.loading import Batches
from trainables.data.resident import ImageSet, as_pixels

# Values, in whole batches: a card would idle between the small kernels of one.
AUGMENTED_AT_ONCE = 2**24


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
        self._augment, self._channels = config.augment, _channels(images, config)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> list[Tensor]:
        images, labels = self._images.read(self._places[index])
        with generators.set_aside():
            generators.seed_from((*self._entropy, index))
            if self._augment:
                images = augmented(images, self._augment, self._channels)
            if self._policy:
                return [images, labels, self._policy.versions(images[..., : self._channels])]
        return [images, labels]


def epoch_batches(
    images: Batches, order: Tensor, config: Training, device: str, entropy: tuple[int, ...]
) -> Iterator[Batch]:
    on_device = () if device == "cpu" or config.works_on_host else config.augment
    on_host = replace(config, augment=()) if on_device else config
    if isinstance(images, ImageSet) and not (on_host.augment or config.works_on_host):
        fitting = AUGMENTED_AT_ONCE // (config.batch_size * math.prod(images.shape))
        blocks = order.to(device).split(config.batch_size * (max(1, fitting) if on_device else 1))
        loaded: Iterable[Any] = (images.read(rows) for rows in blocks)
    else:
        loaded = _from_workers(Epoch(images, order, on_host, entropy), device)
    for stored, labels, *versions in loaded:
        if on_device:
            stored = augmented(stored, on_device, _channels(images, config))
        pairs = zip(
            as_pixels(stored).split(config.batch_size), labels.split(config.batch_size), strict=True
        )
        yield from (Batch(*pair, *versions) for pair in pairs)


def _from_workers(epoch: Epoch, device: str) -> Iterator[list[Tensor]]:
    # A trial has a thread for each of its CPUs. A single one gains nothing from a worker.
    cpus = torch.get_num_threads()
    workers = 0 if (cpus, device) == (1, "cpu") else cpus
    loader = DataLoader(
        epoch,
        batch_size=None,
        num_workers=workers,
        pin_memory=device == "cuda",
        # Forked workers share the mapped images, and start at once.
        multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        generator=torch.Generator(),  # It would otherwise draw from the trial's.
    )
    return ([tensor.to(device, non_blocking=True) for tensor in batch] for batch in loader)


def _channels(images: Batches, config: Training) -> int:
    return images.shape[0] // (1 + len(config.method.cues))
