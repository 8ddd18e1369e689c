"""torch's optimisers in their functional form. Their classes import the compiler: 2 s a worker."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from trainables.recipe import Recipe


class Optimiser:
    def __init__(self, parameters: list[Tensor], recipe: Recipe) -> None:
        self._parameters, self._recipe = parameters, recipe
        self._states = [self._blank(parameter) for parameter in parameters]
        self.tensors = [tensor for state in self._states for tensor in state]
        """All that a checkpoint must hold."""

    def step(self, rate: float) -> None:
        pairs = zip(self._parameters, self._states, strict=True)
        used = [(tensor, tensor.grad, *state) for tensor, state in pairs if tensor.grad is not None]
        parameters, gradients, *states = map(list, zip(*used, strict=True))
        momentum, decay = self._recipe.momentum, self._recipe.weight_decay
        how: dict[str, Any] = {
            "lr": rate,
            "weight_decay": decay,
            "foreach": True,
            "maximize": False,
        }
        if self._recipe.optimizer == "sgd":
            how |= {"momentum": momentum, "dampening": 0.0, "nesterov": False}
            sgd(parameters, gradients, states[0], **how)
        else:
            means, squares, steps = states
            how |= {"beta1": momentum, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
            adamw(parameters, gradients, means, squares, [], steps, **how)
        for parameter in parameters:
            parameter.grad = None

    def _blank(self, parameter: Tensor) -> tuple[Tensor, ...]:
        """SGD's velocity, or AdamW's two moments and its count of steps."""
        if self._recipe.optimizer == "sgd":
            return (torch.zeros_like(parameter),)
        return torch.zeros_like(parameter), torch.zeros_like(parameter), torch.zeros(())
