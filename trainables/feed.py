"""Batches for the steps of a training. Worker processes prepare those that need the CPU.

The numbers do not depend on the workers. `augment` is seeded batch by batch. A policy draws from
the trial's own generators, so a worker is sent the states that they will have at that step.
"""

import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from trainables import generators
from trainables.data.loading import Batches
from trainables.data.resident import as_pixels
from trainables.generators import States
from trainables.methods.base import Policy

# A policy draws the same numbers for an image of any size, so a tiny one shows how many.
TINY = (2, 2, 3)


class Batch(NamedTuple):
    pixels: Tensor
    labels: Tensor
    versions: Tensor | None = None
    """What the method's policy makes of the pixels, if that was done ahead."""


class Order(NamedTuple):
    places: Any
    entropy: tuple[int, ...]
    states: States | None


@dataclass(frozen=True)
class Preparation(Dataset[Any]):
    """All that is done to a batch before its step. It goes to each worker."""

    images: Batches
    channels: int
    augment: Callable[[Tensor], Tensor] | None
    policy: Policy | None

    def __getitem__(self, order: Any) -> list[Tensor]:
        images, labels = self.images.read(order.places)
        with generators.set_aside():
            if self.augment:
                generators.seed_from(order.entropy)
                images = self.augment(images)
            if not (self.policy and order.states):
                return [images, labels]
            generators.set_states(order.states)
            return [images, labels, self.policy.versions(images[..., : self.channels])]


class Foresight:
    """Tells the generators' states at each coming step, as long as only the policy moves them."""

    def __init__(self, policy: Policy | None) -> None:
        self._policy, self._next = policy, generators.states()
        self._foreseen: deque[tuple[States, States]] = deque()

    def foresee(self, images: int) -> States | None:
        if not self._policy:
            return None
        with generators.set_aside():
            generators.set_states(before := self._next)
            self._policy.versions(torch.zeros(images, *TINY, dtype=torch.uint8))
            self._next = generators.states()
        self._foreseen.append((before, self._next))
        return before

    def came_true(self) -> bool:
        """If so, the generators move on as if the policy had just run here."""
        if not self._policy:
            return False
        each = list(zip(generators.states(), *self._foreseen.popleft(), strict=True))
        if any(before not in (now, after) for now, before, after in each):
            self._policy = None  # The step draws from the same generator, as dropout on a CPU does.
            return False
        generators.set_states(tuple(now if was == after else after for now, was, after in each))
        return True


def prepared(
    work: Preparation, batches: Iterable[tuple[Tensor, tuple[int, ...]]], workers: int, device: str
) -> Generator[Batch, None, None]:
    """`batches` gives each one's places among the images, and the entropy of its augmentation."""
    foresight = Foresight(work.policy if workers else None)

    def orders() -> Iterator[Order]:
        for places, entropy in batches:
            yield Order(places.numpy(), entropy, foresight.foresee(len(places)))

    loader = DataLoader(
        work,
        batch_size=None,
        sampler=orders(),
        num_workers=workers,
        pin_memory=device == "cuda",
        # Forked workers share the mapped images, and start at once.
        multiprocessing_context="fork" if workers and sys.platform == "linux" else None,
        generator=torch.Generator(),  # It would otherwise draw from the trial's.
    )
    for on_host in loader:
        images, labels, *versions = (own.to(device, non_blocking=True) for own in on_host)
        yield Batch(as_pixels(images), labels, versions[0] if foresight.came_true() else None)
