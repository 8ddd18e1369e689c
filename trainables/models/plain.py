"""The first paper's models."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

from torch import nn

from study import Mistake, added
from study.spec.errors import require
from trainables.models.base import Model, Shape
from trainables.models.feeding import Normalised

Weights = Literal["default", "glorot", "he"]


@dataclass(frozen=True)
class SVGG(Model):
    """The small VGG network of Hosseini et al. 2018.

    Footnote 1 of Hosseini et al. 2018. The padding of 1 and the initial weights are ours.
    """

    small: ClassVar[bool] = True
    batch_norm: bool = True
    dropout: float = 0.0
    weights: Weights = "default"
    centred: bool = added(False, was=False)

    def __post_init__(self) -> None:
        if isinstance(self.dropout, int | float) and not 0 <= self.dropout < 1:
            raise Mistake(f"dropout must be from 0 to under 1, not {self.dropout}.")

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        channels, height, width = shape
        layers: list[nn.Module] = []
        for wider in (16, 32, 48):
            layers += [*self._convolution(channels, wider), nn.ReLU(inplace=True)]
            # Pooling first gives the same values and gradients, and leaves ReLU a quarter to do.
            layers += [*self._convolution(wider, wider), nn.MaxPool2d(2), nn.ReLU(inplace=True)]
            channels, height, width = wider, height // 2, width // 2
        layers.append(nn.Flatten())
        for inputs in (channels * height * width, 128):
            layers += [*_dense(inputs, 128, self.batch_norm), nn.Dropout(self.dropout)]
        network = _initialised(nn.Sequential(*layers, nn.Linear(128, outputs)), self.weights)
        return Normalised(network, [0.5], [0.25]) if self.centred else network

    def check(self, shape: Shape) -> None:
        require(min(shape[1:]) >= 8, "For sVGG's three poolings, each side", "8 or more", shape[1:])

    def _convolution(self, inputs: int, outputs: int) -> list[nn.Module]:
        # Batch normalisation would subtract a bias again.
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=not self.batch_norm)
        return [convolution, nn.BatchNorm2d(outputs) if self.batch_norm else nn.Identity()]


@dataclass(frozen=True)
class MLP(Model):
    """A network of dense layers."""

    small: ClassVar[bool] = True
    layers: int = 1
    width: int = 1000
    batch_norm: bool = True
    weights: Weights = added("default", was="default")

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        inputs, layers = math.prod(shape), []
        for _ in range(self.layers):
            layers += _dense(inputs, self.width, self.batch_norm)
            inputs = self.width
        network = nn.Sequential(nn.Flatten(), *layers, nn.Linear(inputs, outputs))
        return _initialised(network, self.weights)


@dataclass(frozen=True)
class Softmax(Model):
    """A linear classifier on the pixels."""

    small: ClassVar[bool] = True

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Flatten(), nn.Linear(math.prod(shape), outputs))


def _dense(inputs: int, outputs: int, batch_norm: bool) -> list[nn.Module]:
    normalise = nn.BatchNorm1d(outputs) if batch_norm else nn.Identity()
    return [nn.Linear(inputs, outputs, bias=not batch_norm), normalise, nn.ReLU(inplace=True)]


def _initialised(network: nn.Module, weights: Weights) -> nn.Module:
    draw = nn.init.xavier_uniform_ if weights == "glorot" else nn.init.kaiming_uniform_
    for layer in network.modules() if weights != "default" else ():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            draw(layer.weight)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
    return network
