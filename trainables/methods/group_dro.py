"""A loss that gives most weight to the groups that are learnt worst."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from study.spec.errors import require
from trainables.data.groups import attribute_names
from trainables.methods.base import Grouped, Method


@dataclass(frozen=True)
class GroupDRO(Method):
    """Descends a weighted mean of the groups' losses (Sagawa et al. 2020).

    Each step multiplies a group's weight by exp(`step_size` × its loss in the batch).
    """

    by: Sequence[str]
    step_size: float = 0.01

    def __post_init__(self) -> None:
        object.__setattr__(self, "by", attribute_names(self.by, "GroupDRO's by"))
        if isinstance(self.step_size, int | float):
            require(0 <= self.step_size < math.inf, "step_size", "0 or more", self.step_size)

    @property
    def grouped_by(self) -> Sequence[str]:
        return self.by

    def criterion(self, logits: Tensor, targets: Grouped) -> Tensor:
        # As logarithms, because a weight that had rounded to 0 could never rise again.
        labels, groups, log_weights = targets
        inside = groups[:, None] == torch.arange(len(log_weights), device=groups.device)
        each = functional.cross_entropy(logits, labels, reduction="none")
        losses = (inside * each[:, None]).sum(0) / inside.sum(0).clamp(min=1)
        log_weights.copy_((log_weights + self.step_size * losses.detach()).log_softmax(0))
        return (log_weights.exp() * losses).sum()
