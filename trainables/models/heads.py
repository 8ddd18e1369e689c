"""STAR's network, as we reconstruct it: one trunk, three linear heads, and a gate over them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from trainables.models.base import Model, Shape, last_linear, try_on
from trainables.models.libraries import Architecture

HEADS = ("shape", "texture", "debiased")


@dataclass(frozen=True)
class ThreeHeads(Model):
    """`trunk` without its last layer. Until the gate is trained, the heads count alike."""

    trunk: Model

    @property
    def small(self) -> bool:  # type: ignore[override]
        return self.trunk.small

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        return GatedHeads(self.trunk.build(shape, outputs))

    def check(self, shape: Shape) -> None:
        self.trunk.check(shape)
        if isinstance(self.trunk, Architecture):
            try_on(self, shape)


class GatedHeads(nn.Module):
    def __init__(self, trunk: nn.Module) -> None:
        super().__init__()
        name, last = last_linear(trunk)
        trunk.set_submodule(name, nn.Identity())
        self.trunk = trunk
        self.heads = nn.ModuleList(nn.Linear(last.in_features, last.out_features) for _ in HEADS)
        self.gate = nn.Linear(last.in_features, len(HEADS))
        nn.init.zeros_(self.gate.weight)
        nn.init.zeros_(self.gate.bias)

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.trunk(pixels)
        return self.mixed(features, self.alone(features))

    def alone(self, features: Tensor) -> Tensor:
        """Logits, shaped (heads, images, classes)."""
        return torch.stack([head(features) for head in self.heads])

    def mixed(self, features: Tensor, alone: Tensor) -> Tensor:
        """The logarithm of the heads' probabilities, averaged with the gate's weights."""
        weights = self.gate(features).log_softmax(1).T[:, :, None]
        return (weights + alone.log_softmax(2)).logsumexp(0)
