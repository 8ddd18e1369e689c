"""A network that a function of the user's returns."""

import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from study import Mistake
from study.spec.errors import unknown
from study.spec.plannable import ONLY_A_NAME
from trainables.models.base import Shape, first_line, last_layer_call

Function = Callable[[], Any]
SPREAD_OF_NEW_WEIGHTS = 0.02


@dataclass(frozen=True)
class FileFunction:
    """A function as a command line names it: `models.py:build`."""

    path: Path = field(metadata={ONLY_A_NAME: True})
    """Its content identifies a trial, and its place does not."""
    function: str

    def __str__(self) -> str:
        return f"{self.path.name}:{self.function}"

    def __call__(self) -> Any:
        sys.path.insert(0, folder := str(self.path.parent))
        try:
            defined = runpy.run_path(str(self.path), run_name=self.path.stem)
            if not callable(defined.get(self.function)):
                raise unknown("function", self.function, [n for n in defined if n[0] != "_"])
            return defined[self.function]()
        finally:
            sys.path.remove(folder)


def called(function: Function, seed: int | None = None) -> nn.Module:
    """On the host, wherever the function put it: it is tried there before a trial moves it."""
    try:
        with torch.random.fork_rng([], enabled=seed is not None):
            if seed is not None:
                torch.default_generator.manual_seed(seed)
            network = function()
    except Mistake:
        raise
    except Exception as error:
        raise Mistake(f"the function raised {type(error).__name__}: {error}") from None
    if not isinstance(network, nn.Module):
        raise Mistake(f"the function must return a torch.nn.Module, not {type(network).__name__}.")
    return network.cpu()


def untrained(network: nn.Module) -> nn.Module:
    for layer in network.modules():
        if reset := getattr(layer, "reset_parameters", None):
            reset()
        else:
            for parameter in layer.parameters(recurse=False):
                nn.init.normal_(parameter, std=SPREAD_OF_NEW_WEIGHTS)
    return network


@torch.no_grad()
def classifier_of(network: nn.Module, shape: Shape) -> tuple[str | None, int]:
    """The linear layer that gives the network's outputs, if one does, and their number."""
    try:
        last, output = last_layer_call(network.eval(), torch.zeros(2, *shape))
    except Exception as error:
        size = f"{shape[2]} × {shape[1]}"
        raise Mistake(f"it does not run on pictures of {size}: {first_line(error)}") from None
    if not isinstance(output, Tensor) or output.ndim != 2:
        given = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        raise Mistake(f"it must give one row of logits or features for each picture, not {given}.")
    return last.name if last and last.output.shape == output.shape else None, output.shape[1]


def with_outputs(network: nn.Module, shape: Shape, outputs: int) -> nn.Module:
    """With a new last layer, unless its own has this many."""
    name, width = classifier_of(network, shape)
    if name is None:
        return nn.Sequential(network, nn.Linear(width, outputs))
    if width != outputs:
        features: Any = network.get_submodule(name).in_features
        network.set_submodule(name, nn.Linear(features, outputs))
    return network
