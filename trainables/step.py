"""One step of SGD."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.sgd import sgd

from trainables.config import Training


class Stepper:
    """Trains on a batch. The sums stay on the device, so that a step never waits for the host."""

    def __init__(self, network: nn.Module, config: Training, device: str) -> None:
        self._network, self._config = network, config
        self._parameters = [p for p in network.parameters() if p.requires_grad]
        self.velocities = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._loss = torch.zeros((), device=device)
        self._correct = torch.zeros((), dtype=torch.int64, device=device)

    def __call__(self, pixels: Tensor, labels: Tensor, rate: float) -> None:
        logits = self._network(pixels)
        loss = functional.cross_entropy(logits, labels)
        loss.backward()
        with torch.no_grad():
            self._update(rate)
            self._loss += loss * len(labels)
            self._correct += (logits.argmax(1) == labels).sum()

    def take_sums(self) -> tuple[float, int]:
        """The summed loss and the right answers since the last call."""
        sums = float(self._loss), int(self._correct)
        self._loss.zero_()
        self._correct.zero_()
        return sums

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
