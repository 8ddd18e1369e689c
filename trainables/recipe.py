"""What a training is given: its data, its model and its settings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch import nn

from study import PreparedData, Stage, Trial, added
from study.spec.space import Evaluations
from trainables.augmentations import Augmentation, Given, as_augmentations
from trainables.data.groups import attribute_names
from trainables.data.parts import Part
from trainables.methods.base import Method
from trainables.models.base import Model, Shape
from trainables.models.network import build_network, freeze, kept_by, start_from_kept
from trainables.models.plain import SVGG
from trainables.models.pretrained import Pretrained


@dataclass(frozen=True)
class Recipe:
    """The fields of a `Training`, which are all that the loop reads."""

    data: tuple[Part, ...]
    model: Model = field(default_factory=SVGG)
    epochs: int = 8
    batch_size: int = 64
    learning_rate: float = 0.1
    momentum: float = 0.9
    weight_decay: float = 0.002
    schedule: Literal["cosine", "constant"] = "cosine"
    start: Stage | Pretrained | None = None
    follow: Evaluations = field(default_factory=dict)
    precision: Literal["float32", "bfloat16"] = added("float32", was="float32")
    compiled: bool = added(False, was=False)
    method: Method = added(Method(), was=Method())
    drops: tuple[float, ...] = added((), was=())
    """The shares of training after which the rate is multiplied by `drop_factor`."""
    drop_factor: float = added(0.1, was=0.1)
    optimizer: Literal["sgd", "adamw"] = added("sgd", was="sgd")
    warmup: float = added(0.0, was=0.0)
    """The share of training over which the rate rises from 0."""
    label_smoothing: float = added(0.0, was=0.0)
    ema: float = added(0.0, was=0.0)
    """The decay, for each step, of a moving average that is scored and kept for the network."""
    frozen: bool = added(False, was=False)
    augment: tuple[Augmentation, ...] = added((), was=())
    tf32: bool = added(True, was=True)
    balance: Sequence[str] = added((), was=())
    """Attributes, or "label". Each of their groups is drawn equally often."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "augment", as_augmentations(self.augment))
        object.__setattr__(self, "balance", attribute_names(self.balance, "balance", least=0))

    @property
    def works_on_host(self) -> bool:
        return bool(self.method.ahead) or any(isinstance(step, Given) for step in self.augment)

    def network(self, trial: Trial) -> nn.Module:
        """On the trial's device, with the weights of `start`, and frozen if that is asked."""
        torch.backends.cudnn.allow_tf32 = self.tf32
        shape, outputs = self.shape(trial.data), self.outputs(trial.data)
        network = build_network(self.model, shape, outputs, trial.device)
        if isinstance(self.start, Stage):
            start_from_kept(network, outputs, kept_by(self.model, trial))
        elif self.start:
            self.start.load_into(network, shape, outputs, trial.data)
        if self.frozen:
            freeze(network, shape, trial.device)
        return network

    def outputs(self, data: PreparedData) -> int:
        return max(part.outputs(data) for part in self.data)

    def classes(self, data: PreparedData) -> list[str]:
        """What each output is first trained to mean. One that is not trained has no name."""
        names = [""] * self.outputs(data)
        for part in reversed(self.data):
            numbers, called = part.class_numbers(data), part.source.class_names(data)
            for number, label in zip(numbers, part.relabel(np.array(numbers), data), strict=True):
                names[label] = str(called[number])
        return names

    def shape(self, data: PreparedData) -> Shape:
        return self.data[0].source.image_shape(data)
