"""Accuracy under white-box attacks that may move each pixel, in [0, 1], by `epsilon`."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from trainables.probes.base import Probe, Scorer, accuracy

ATTACKED_AT_ONCE = 64


@dataclass(frozen=True)
class FGSM(Probe):
    """Accuracy under one step along the sign of the gradient (Goodfellow et al. 2015)."""

    epsilon: float = 1 / 255

    def measure(self, scorer: Scorer) -> float:
        network, images = scorer.network.eval(), scorer.images(self.view)
        random, logits = torch.Generator().manual_seed(0), []
        for pixels, labels in images.batches(ATTACKED_AT_ONCE):
            attacked = self.perturb(network, pixels, labels, random)
            with torch.no_grad():
                logits.append(network(attacked))
        return accuracy(torch.cat(logits), images)

    def perturb(
        self, network: nn.Module, pixels: Tensor, labels: Tensor, random: torch.Generator
    ) -> Tensor:
        return (pixels + self.epsilon * _uphill(network, pixels, labels)).clamp(0, 1)


@dataclass(frozen=True)
class PGD(FGSM):
    """Accuracy under an attack of several gradient steps.

    Madry et al. 2018: from a random start, `steps` steps that together go 2.5 epsilon.
    """

    steps: int = 10

    def perturb(
        self, network: nn.Module, pixels: Tensor, labels: Tensor, random: torch.Generator
    ) -> Tensor:
        low, high = (pixels - self.epsilon).clamp(min=0), (pixels + self.epsilon).clamp(max=1)
        attacked = low.lerp(high, torch.rand(pixels.shape, generator=random).to(pixels.device))
        for _ in range(self.steps):
            step = 2.5 * self.epsilon / self.steps * _uphill(network, attacked, labels)
            attacked = (attacked + step).clamp(low, high)
        return attacked


@torch.enable_grad()
def _uphill(network: nn.Module, pixels: Tensor, labels: Tensor) -> Tensor:
    pixels = pixels.detach().requires_grad_()
    loss = functional.cross_entropy(network(pixels), labels, reduction="sum")
    return torch.autograd.grad(loss, pixels)[0].sign()
