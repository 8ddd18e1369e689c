"""What every method is."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from trainables.models.base import Model
from trainables.operations.base import Operation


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

    def check(self, model: Model) -> None:
        """Raise `Mistake` if it cannot train this model."""

    def begin_epoch(self, network: nn.Module) -> None:
        network.train()

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Any]:
        """The network's inputs and the targets. Any further images follow the batch's own."""
        return pixels, labels

    def criterion(self, logits: Tensor, targets: Any) -> Tensor:
        return functional.cross_entropy(logits, targets)

    def loss(self, network: Any, inputs: Tensor, targets: Any) -> tuple[Tensor, Tensor]:
        """The logits, and the loss to descend."""
        logits = network(inputs)
        return logits, self.criterion(logits, targets)
