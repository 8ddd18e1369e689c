"""STAR's two stages, as we reconstruct them from Qiu et al.'s abstract and supplement."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from study import Mistake
from trainables.methods.base import Method, Policy
from trainables.models.base import Model
from trainables.models.heads import GatedHeads, ThreeHeads
from trainables.operations.base import Operation
from trainables.operations.cues import SHAPE_CUES, TEXTURE_CUES

Targets = tuple[Any, Tensor]
"""The base method's, and the plain labels."""


@dataclass(frozen=True)
class Star(Method):
    """Our reconstruction of STAR (Qiu et al. 2024), which trains three heads.

    Each image comes as an original under `base`, as one shape cue and as one texture cue.

    The shape head learns from originals and shape cues, the texture head from originals and
    texture cues, and the debiased head from all. With `identical`, every head learns from all.
    """

    base: Method = field(default_factory=Method)
    identical: bool = False

    @property
    def passes(self) -> float:
        return self.base.passes + 2

    @property
    def cues(self) -> tuple[Operation, ...]:
        return (*SHAPE_CUES, *TEXTURE_CUES)

    @property
    def ahead(self) -> Policy | None:
        return self.base.ahead if type(self).augment is Star.augment else None

    def check(self, model: Model) -> None:
        if not isinstance(model, ThreeHeads):
            raise Mistake(f"{type(self).__name__} trains ThreeHeads({model}), not the model alone.")
        if self.base.grouped_by:
            raise Mistake(f"The heads of STAR cannot share the group weights of {self.base}.")

    def augment(
        self, pixels: Tensor, labels: Tensor, classes: int, *versions: Tensor
    ) -> tuple[Tensor, Targets]:
        views, count = pixels.unflatten(1, (1 + len(self.cues), -1)), len(labels)
        shape = 1 + torch.randint_like(labels, len(SHAPE_CUES))
        texture = 1 + len(SHAPE_CUES) + torch.randint_like(labels, len(TEXTURE_CUES))
        originals, targets = self.base.augment(views[:, 0], labels, classes, *versions)
        chosen = (views[torch.arange(count, device=pixels.device), cue] for cue in (shape, texture))
        inputs = torch.cat([originals, *chosen]).contiguous(memory_format=torch.channels_last)
        return inputs, (targets, labels)

    def smoothed(self, targets: Targets, classes: int, share: float) -> Targets:
        of_base, labels = targets
        return self.base.smoothed(of_base, classes, share), super().smoothed(labels, classes, share)

    def loss(self, network: GatedHeads, inputs: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
        alone = network.alone(network.trunk(inputs))
        seen = [(0, 1, 2)] * 3 if self.identical else [(0, 1), (0, 2), (0, 1, 2)]
        each = [self._losses(logits, targets) for logits in alone]
        losses = [
            torch.stack([of_head[kind] for kind in kinds]).mean()
            for of_head, kinds in zip(each, seen, strict=True)
        ]
        return alone.softmax(2).mean(0), torch.stack(losses).mean()

    def _losses(self, logits: Tensor, targets: Targets) -> Tensor:
        """On the originals, the shape cues and the texture cues."""
        of_base, labels = targets
        count = len(labels)
        originals, *cues = logits.split([len(logits) - 2 * count, count, count])
        on_cues = (functional.cross_entropy(cue, labels) for cue in cues)
        return torch.stack([self.base.criterion(originals, of_base), *on_cues])


@dataclass(frozen=True)
class StarGate(Star):
    """STAR's second stage, on the same images: the gate and any new classifier learn alone."""

    @property
    def passes(self) -> float:
        # A pass with no gradient takes about a third of the time.
        return super().passes / 3

    def begin_epoch(self, network: GatedHeads) -> None:  # type: ignore[override]
        network.begin_second_stage()

    def loss(self, network: GatedHeads, inputs: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            features = network.trunk(inputs)
            alone = network.alone(features)
        logits = network.mixed(features, alone)
        return logits, self._losses(logits, targets).mean()
