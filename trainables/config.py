"""The config of the one training loop."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from study import Cost, Mistake, Plannable, PreparedData, Rehearsal, Stage, added
from trainables.data.mix import Part, Side
from trainables.models import MLP, SVGG, Model, Shape, Softmax
from trainables.probes import Probe

OWN_METRICS = ("loss", "train_accuracy", "val_accuracy")
# Scoring an image takes about this share of the time of training on it.
SCORING_COST = 0.27
# These cannot fill a card alone: their steps are bound by kernel launches.
SMALL_MODELS = (SVGG, MLP, Softmax)
SMALL_MODEL_GPUS = 0.25


@dataclass(frozen=True)
class Training(Plannable):
    """SGD on a mix of parts. `follow` names probes to measure at every epoch."""

    data: tuple[Part, ...]
    model: Model = field(default_factory=SVGG)
    epochs: int = 8
    batch_size: int = 64
    learning_rate: float = 0.1
    momentum: float = 0.9
    weight_decay: float = 0.002
    schedule: Literal["cosine", "constant"] = "cosine"
    start: Stage | None = None
    follow: Mapping[str, Probe] = field(default_factory=dict)
    precision: Literal["float32", "bfloat16"] = added("float32", was="float32")
    compiled: bool = added(False, was=False)

    @property
    def outputs(self) -> int:
        return max(part.outputs for part in self.data)

    def shape(self, data: PreparedData) -> Shape:
        _, channels, height, width = self.data[0].source.open(data)["train"].images.shape
        return channels, height, width

    def check(self, data: PreparedData) -> None:
        floors = {
            "epochs": 1,
            "batch_size": 2,
            "learning_rate": 0,
            "momentum": 0,
            "weight_decay": 0,
        }
        for name, floor in floors.items():
            if not floor <= getattr(self, name) < math.inf:
                raise Mistake(f"{name} must be {floor} or more, not {getattr(self, name)}.")
        if taken := [name for name in self.follow if name in OWN_METRICS]:
            raise Mistake(f"A followed probe cannot be called {taken[0]!r}: the loop reports that.")
        if self._count("train", data) < 2 or self._count("validation", data) < 1:
            raise Mistake(
                "The training set is too small: a fifth of it must be left to validate on."
            )
        for probe in self.follow.values():
            probe.check(data)
        parts = [*self.data, *(probe.view.part for probe in self.follow.values())]
        shapes = {
            part.source.name: part.source.open(data)["train"].images.shape[1:] for part in parts
        }
        if len(set(shapes.values())) > 1:
            raise Mistake(f"One network cannot take images of different shapes: {shapes}.")
        stage = self.start.config if self.start else None
        if isinstance(stage, Training) and type(stage.model) is not type(self.model):
            raise Mistake(f"{self.model} cannot start from a stage that trains {stage.model}.")

    def cost(self, data: PreparedData) -> Cost:
        views = {probe.view for probe in self.follow.values()}
        scored = self._count("validation", data)
        scored += sum(view.part.size(view.side, data) for view in views)
        return Cost(
            kind=str(
                (self.model, self.shape(data), self.batch_size, self.precision, self.compiled)
            ),
            units=self.epochs * (self._count("train", data) + SCORING_COST * scored),
            epochs=self.epochs,
            gpus=SMALL_MODEL_GPUS if isinstance(self.model, SMALL_MODELS) else 1.0,
        )

    def rehearse(self, data: PreparedData) -> Rehearsal:
        from trainables.rehearsal import rehearse

        return rehearse(self, data)

    def _count(self, side: Side, data: PreparedData) -> int:
        return sum(part.size(side, data) for part in self.data)
