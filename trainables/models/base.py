"""What every model is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from torch import nn

Shape = tuple[int, int, int]


@dataclass(frozen=True)
class Model(ABC):
    small: ClassVar[bool] = False
    """It cannot fill a card alone: its steps are bound by kernel launches."""

    @abstractmethod
    def build(self, shape: Shape, outputs: int) -> nn.Module:
        """A network from images of this (channels, height, width), in [0, 1], to logits."""

    def check(self, shape: Shape) -> None:  # noqa: B027
        """Raise `Mistake` if it cannot be built for such images."""


def last_linear(network: nn.Module) -> tuple[str, nn.Linear]:
    return [(n, layer) for n, layer in network.named_modules() if isinstance(layer, nn.Linear)][-1]
