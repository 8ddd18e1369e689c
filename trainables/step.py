"""One step of SGD."""

from contextlib import nullcontext
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.sgd import sgd

from trainables.methods.base import Method


class Recipe(Protocol):
    """What a step reads of a `Training`."""

    @property
    def method(self) -> Method: ...
    @property
    def momentum(self) -> float: ...
    @property
    def weight_decay(self) -> float: ...
    @property
    def precision(self) -> str: ...
    @property
    def compiled(self) -> bool: ...


class Stepper:
    """Trains on a batch. The sums stay on the device, so that a step never waits for the host."""

    def __init__(self, network: nn.Module, config: Recipe, classes: int, device: str) -> None:
        self.network, self._config, self._classes = network, config, classes
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        self.velocities = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._loss = torch.zeros((), device=device)
        self._correct = torch.zeros((), dtype=torch.int64, device=device)
        self._forward = self._logits_and_loss
        if config.compiled:
            # A reused worker would otherwise reach the compiler's limit on variants, and go eager.
            torch.compiler.reset()
            # This mode replays the forward and backward passes as CUDA graphs.
            self._forward = torch.compile(self._forward, mode="reduce-overhead", dynamic=False)

    def __call__(self, pixels: Tensor, labels: Tensor, rate: float) -> None:
        if self._config.compiled:
            torch.compiler.cudagraph_mark_step_begin()
        logits, loss = self._forward(*self._config.method.augment(pixels, labels, self._classes))
        loss.backward()
        with torch.no_grad():
            self._update(rate)
            self._loss += loss * len(labels)
            self._correct += (logits[: len(labels)].argmax(1) == labels).sum()

    def take_sums(self) -> tuple[float, int]:
        """The summed loss and the right answers since the last call."""
        sums = float(self._loss), int(self._correct)
        self._loss.zero_()
        self._correct.zero_()
        return sums

    def _logits_and_loss(self, pixels: Tensor, targets: Any) -> tuple[Tensor, Tensor]:
        halved = self._config.precision == "bfloat16"
        with torch.autocast(pixels.device.type, torch.bfloat16) if halved else nullcontext():
            logits, loss = self._config.method.loss(self.network, pixels, targets)
            return logits.detach(), loss

    def _update(self, rate: float) -> None:
        used = [
            (p, p.grad, v)
            for p, v in zip(self._parameters, self.velocities, strict=True)
            if p.grad is not None
        ]
        parameters, gradients, velocities = map(list, zip(*used, strict=True))
        # The functional form: making a torch.optim.SGD imports the compiler, 2 s in each worker.
        sgd(
            parameters,
            gradients,
            velocities,
            foreach=True,
            lr=rate,
            momentum=self._config.momentum,
            weight_decay=self._config.weight_decay,
            dampening=0.0,
            nesterov=False,
            maximize=False,
        )
        for parameter in parameters:
            parameter.grad = None
