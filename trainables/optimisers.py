"""torch's optimisers in their functional form. Their classes import the compiler: 2 s a worker."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd


class Optimiser(ABC):
    def __init__(self, parameters: list[Tensor], momentum: float, decay: float) -> None:
        self._parameters, self._momentum, self._decay = parameters, momentum, decay
        self._states = [self._blank(parameter) for parameter in parameters]
        self.tensors = [tensor for state in self._states for tensor in state]
        """All that a checkpoint must hold."""

    def step(self, rate: float) -> None:
        pairs = zip(self._parameters, self._states, strict=True)
        used = [(own, own.grad, *state) for own, state in pairs if own.grad is not None]
        self._update(rate, *map(list, zip(*used, strict=True)))
        for parameter, *_ in used:
            parameter.grad = None

    @abstractmethod
    def _blank(self, parameter: Tensor) -> tuple[Tensor, ...]: ...

    @abstractmethod
    def _update(self, rate: float, *lists: list[Tensor]) -> None:
        """Given the parameters, their gradients, and a list for each tensor of their states."""


class SGD(Optimiser):
    def _blank(self, parameter: Tensor) -> tuple[Tensor, ...]:
        return (torch.zeros_like(parameter),)

    def _update(self, rate: float, *lists: list[Any]) -> None:
        parameters, gradients, velocities = lists
        sgd(
            parameters,
            gradients,
            velocities,
            foreach=True,
            lr=rate,
            momentum=self._momentum,
            weight_decay=self._decay,
            dampening=0.0,
            nesterov=False,
            maximize=False,
        )


class AdamW(Optimiser):
    def _blank(self, parameter: Tensor) -> tuple[Tensor, ...]:
        return torch.zeros_like(parameter), torch.zeros_like(parameter), torch.zeros(())

    def _update(self, rate: float, *lists: list[Tensor]) -> None:
        parameters, gradients, means, squares, steps = lists
        adamw(
            parameters,
            gradients,
            means,
            squares,
            [],
            steps,
            foreach=True,
            amsgrad=False,
            beta1=self._momentum,
            beta2=0.999,
            lr=rate,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )


OPTIMISERS = {"sgd": SGD, "adamw": AdamW}
