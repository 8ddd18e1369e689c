"""STAR's network, as we reconstruct it: one trunk, three heads, and a gate over them."""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from study import Mistake, added
from trainables.models.base import Model, Shape, last_linear, try_on
from trainables.models.libraries import Architecture

HEADS = ("shape", "texture", "debiased")
LAST_STAGE = "layer4"


@dataclass(frozen=True)
class ThreeHeads(Model):
    """STAR's network: one trunk, three heads, and a gate that weighs them.

    `trunk` without its last layer. Until the gate is trained, the heads count alike.
    """

    trunk: Model
    features: bool = added(False, was=False)
    """Each head has its own copy of a ResNet's last stage, and the gate weighs their features."""

    @property
    def small(self) -> bool:  # type: ignore[override]
        return self.trunk.small

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        return (FeatureHeads if self.features else GatedHeads)(self.trunk.build(shape, outputs))

    def check(self, shape: Shape) -> None:
        self.trunk.check(shape)
        if self.features or isinstance(self.trunk, Architecture):
            try_on(self, shape)


class GatedHeads(nn.Module):
    def __init__(self, trunk: nn.Module, feature_sets: int = 1) -> None:
        super().__init__()
        name, last = last_linear(trunk)
        trunk.set_submodule(name, nn.Identity())
        self.trunk = trunk
        self.heads = nn.ModuleList(nn.Linear(last.in_features, last.out_features) for _ in HEADS)
        self.gate = nn.Linear(feature_sets * last.in_features, len(HEADS))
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

    def begin_second_stage(self) -> None:
        self.eval()


class Copies(nn.ModuleList):
    """Of one stage. Their outputs lie side by side, as channels."""

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([stage(inputs) for stage in self], dim=1)


class FeatureHeads(GatedHeads):
    """The trunk gives the heads' features side by side. A new classifier reads their gated sum."""

    joined: Tensor

    def __init__(self, trunk: nn.Module) -> None:
        width, outputs = (last := last_linear(trunk)[1]).in_features, last.out_features
        super().__init__(trunk, len(HEADS))
        resnet = next((module for module in trunk.modules() if hasattr(module, LAST_STAGE)), None)
        if resnet is None:
            raise Mistake("ThreeHeads(features=True) copies a ResNet's last stage: give it one.")
        stage = resnet.get_submodule(LAST_STAGE)
        resnet.set_submodule(LAST_STAGE, Copies(copy.deepcopy(stage) for _ in HEADS))
        self.classifier = nn.Linear(width, outputs)
        self.register_buffer("joined", torch.tensor(False))

    def alone(self, features: Tensor) -> Tensor:
        each = features.chunk(len(HEADS), dim=1)
        return torch.stack([head(share) for head, share in zip(self.heads, each, strict=True)])

    def mixed(self, features: Tensor, alone: Tensor) -> Tensor:
        weights = self.gate(features).softmax(1)[:, :, None]
        summed = (weights * features.unflatten(1, (len(HEADS), -1))).sum(1)
        return torch.where(self.joined, self.classifier(summed), super().mixed(features, alone))

    def begin_second_stage(self) -> None:
        self.eval().joined.fill_(True)
