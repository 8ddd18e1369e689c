"""One step of training."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from trainables.methods.base import Grouped
from trainables.optimisers import Optimiser
from trainables.recipe import Recipe


class Stepper:
    """Trains on a batch. The sums stay on the device, so that a step never waits for the host."""

    def __init__(
        self, network: nn.Module, config: Recipe, classes: int, device: str, groups: int = 1
    ) -> None:
        self.network, self.device, self._config, self._classes = network, device, config, classes
        self._optimiser = Optimiser([p for p in network.parameters() if p.requires_grad], config)
        self._average = None
        if config.ema:
            from timm.utils import ModelEmaV3

            self._average = ModelEmaV3(network, config.ema)
        self.result = self._average.module if self._average else network
        """The network to score and keep."""
        self._loss = torch.zeros((), device=device)
        self._correct = torch.zeros((), dtype=torch.int64, device=device)
        self._of_groups = torch.zeros(groups, device=device)
        self._forward = self._logits_and_loss
        if config.compiled:
            # A reused worker would otherwise reach the compiler's limit on variants, and go eager.
            torch.compiler.reset()
            # This mode replays the forward and backward passes as CUDA graphs.
            self._forward = torch.compile(self._forward, mode="reduce-overhead", dynamic=False)

    def begin_epoch(self) -> None:
        self._config.method.begin_epoch(self.network)
        if self._config.frozen:
            self.network.eval()  # Running statistics would move without any gradient.

    def __call__(
        self,
        pixels: Tensor,
        labels: Tensor,
        rate: float,
        versions: Tensor | None = None,
        groups: Tensor | None = None,
    ) -> None:
        config = self._config
        if config.compiled:
            torch.compiler.cudagraph_mark_step_begin()
        ahead = () if versions is None else (versions,)
        inputs, targets = config.method.augment(pixels, labels, self._classes, *ahead)
        if config.label_smoothing:
            targets = config.method.smoothed(targets, self._classes, config.label_smoothing)
        if config.method.grouped_by:
            assert groups is not None
            targets = Grouped(targets, groups, self._of_groups)
        logits, loss = self._forward(inputs, targets)
        loss.backward()
        with torch.no_grad():
            self._optimiser.step(rate)
            if self._average:
                self._average.update(self.network)
            self._loss += loss * len(labels)
            self._correct += (logits[: len(labels)].argmax(1) == labels).sum()

    def take_sums(self) -> tuple[float, int]:
        """The summed loss and the right answers since the last call."""
        sums = float(self._loss), int(self._correct)
        self._loss.zero_()
        self._correct.zero_()
        return sums

    def state(self) -> dict[str, Any]:
        state = {"network": self.network.state_dict(), "velocities": self._optimiser.tensors}
        state |= {"groups": self._of_groups} if self._config.method.grouped_by else {}
        return state | ({"average": self.result.state_dict()} if self._average else {})

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for tensor, saved in zip(self._optimiser.tensors, state["velocities"], strict=True):
            tensor.copy_(saved)
        if self._config.method.grouped_by:
            self._of_groups.copy_(state["groups"])
        if self._average:
            self.result.load_state_dict(state["average"])

    def _logits_and_loss(self, pixels: Tensor, targets: Any) -> tuple[Tensor, Tensor]:
        halved = self._config.precision == "bfloat16"
        with torch.autocast(pixels.device.type, torch.bfloat16) if halved else nullcontext():
            logits, loss = self._config.method.loss(self.network, pixels, targets)
            return logits.detach(), loss
