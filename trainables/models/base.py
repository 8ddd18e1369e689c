"""What every model is."""

import functools
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import nn

from study import Mistake

Shape = tuple[int, int, int]


@dataclass(frozen=True)
class Model(ABC):
    """The base class of a network's description. A subclass writes `build`."""

    small: ClassVar[bool] = False
    """It cannot fill a card alone: its steps are bound by kernel launches."""

    @abstractmethod
    def build(self, shape: Shape, outputs: int) -> nn.Module:
        """A network from images of this (channels, height, width), in [0, 1], to logits."""

    def check(self, shape: Shape) -> None:  # noqa: B027
        """Raise `Mistake` if it cannot be built for such images."""


@functools.cache
def try_on(model: Model, shape: Shape) -> None:
    """Many networks need a least size, and would otherwise fail in every trial."""
    try:
        with torch.no_grad():
            model.build(shape, 2).eval()(torch.zeros(1, *shape))
    except (AssertionError, IndexError, RuntimeError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise Mistake(
            f"{model} does not run on images of {shape[2]} × {shape[1]}: {cause}"
        ) from None


def last_linear(network: nn.Module) -> tuple[str, nn.Linear]:
    return [(n, layer) for n, layer in network.named_modules() if isinstance(layer, nn.Linear)][-1]
