"""What every method is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from study import Mistake
from trainables.models.base import Model
from trainables.operations.base import Operation


class Grouped(NamedTuple):
    """The targets that `loss` gets, if the method is `grouped_by` some attributes."""

    targets: Any
    groups: Tensor
    """Each picture's group, counted from 0."""
    state: Tensor
    """A number for each group, at first 0. Change it in place: checkpoints hold it."""


@dataclass(frozen=True)
class Method:
    """Plain training. A subclass overrides what it changes, and draws from global generators."""

    @property
    def passes(self) -> float:
        """How many images go through the network for each one of the training set."""
        return 1.0

    @property
    def cues(self) -> tuple[Operation, ...]:
        """Further versions of each image, which `augment` gets as further channels."""
        return ()

    @property
    def ahead(self) -> "Policy | None":
        """The part of `augment` that workers can do ahead. It then gets their `versions` too."""
        return None

    @property
    def grouped_by(self) -> Sequence[str]:
        return ()

    def check(self, model: Model) -> None:
        """Raise `Mistake` if it cannot train this model."""

    def begin_epoch(self, network: nn.Module) -> None:
        network.train()

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Any]:
        """The network's inputs and the targets. Any further images follow the batch's own."""
        return pixels, labels

    def smoothed(self, targets: Any, classes: int, share: float) -> Any:
        """The targets of `augment`, with this share of each spread over all classes."""
        if not isinstance(targets, Tensor):
            raise Mistake(f"{type(self).__name__} needs a `smoothed` for its kind of targets.")
        if targets.ndim == 1:
            targets = targets[:, None] == torch.arange(classes, device=targets.device)
        return targets * (1 - share) + share / classes

    def criterion(self, logits: Tensor, targets: Any) -> Tensor:
        return functional.cross_entropy(logits, targets)

    def loss(self, network: Any, inputs: Tensor, targets: Any) -> tuple[Tensor, Tensor]:
        """The logits, and the loss to descend."""
        logits = network(inputs)
        return logits, self.criterion(logits, targets)


@dataclass(frozen=True)
class Policy(Method, ABC):
    """A method that begins with work on single pictures, on the CPU."""

    @property
    def ahead(self) -> "Policy | None":
        return self if type(self).augment is Policy.augment else None

    @abstractmethod
    def versions(self, images: Tensor) -> Tensor:
        """From uint8 (count, height, width, channels) to (versions, count, height, width, 3)."""

    @abstractmethod
    def inputs(self, pixels: Tensor, *versions: Tensor) -> Tensor: ...

    def augment(
        self, pixels: Tensor, labels: Tensor, classes: int, versions: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        if versions is None:
            stored = (pixels * 255).round().to(torch.uint8).permute(0, 2, 3, 1)
            versions = self.versions(stored.cpu()).to(pixels.device)
        each = (versions / 255).permute(0, 1, 4, 2, 3)[:, :, : pixels.shape[1]]
        return self.inputs(pixels, *each), labels
