"""What every model is."""

import functools
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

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
        size = f"{shape[2]} × {shape[1]}"
        raise Mistake(f"{model} does not run on images of {size}: {first_line(error)}") from None


class LayerCall(NamedTuple):
    name: str
    layer: nn.Module
    input: Tensor
    output: Tensor


def last_layer_call(network: nn.Module, pixels: Tensor) -> tuple[LayerCall | None, Any]:
    """Of a linear or convolutional layer, and the output. Layers need not run as declared."""
    last = None

    def note(name: str, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        nonlocal last
        last = LayerCall(name, layer, inputs[0], output)

    with ExitStack() as hooks:
        for name, layer in network.named_modules():
            if isinstance(layer, nn.Linear | nn.Conv2d):
                hooks.enter_context(layer.register_forward_hook(functools.partial(note, name)))
        output = network(pixels)
    return last, output


def first_line(error: Exception) -> str:
    """Libraries' messages run on for pages."""
    return str(error).strip().partition("\n")[0].rstrip(".")


def last_linear(network: nn.Module) -> tuple[str, nn.Linear]:
    return [(n, layer) for n, layer in network.named_modules() if isinstance(layer, nn.Linear)][-1]
