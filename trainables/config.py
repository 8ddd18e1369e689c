"""The config of the one training loop, and what it tells the plan."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch

from study import Cost, Mistake, Overlap, Plannable, PreparedData, Rehearsal, Scored, Stage
from study.spec.contents import values_in
from study.spec.errors import require
from study.spec.space import score_names
from trainables import generators
from trainables.augmentations import check_augmentations
from trainables.data.groups import attributes_of, groups_in_words, groups_of
from trainables.data.leaks import overlap
from trainables.data.loading import is_streamed
from trainables.data.parts import Part, Side, View
from trainables.data.user.label_clashes import check_labels
from trainables.methods.base import Method
from trainables.models.heads import ThreeHeads
from trainables.models.pretrained import Pretrained
from trainables.probes.base import OnTestImages, Probe
from trainables.probes.scored import trained_in
from trainables.recipe import Recipe
from trainables.rehearsal import has_amx, rehearse

LOOP_METRICS = ("loss", "train_accuracy", "val_accuracy")
# Scoring an image takes about this share of the time of training on it.
SCORING_COST = 0.27
SMALL_MODEL_GPUS = 0.25
CPUS_FOR_A_CARD = 16
AMX_ADVICE = "This processor has AMX: on it, --set precision=bfloat16 trains faster, as new trials."


@dataclass(frozen=True)
class Training(Recipe, Plannable):
    """The config of `train`: data, model and recipe. `follow` is measured at every epoch."""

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
        shares = ["warmup", "label_smoothing", "ema"]
        for name in shares if self.optimizer == "sgd" else [*shares, "momentum"]:
            require(0 <= getattr(self, name) < 1, name, "from 0 to under 1", getattr(self, name))
        if taken := [name for name in self.follow if name in LOOP_METRICS]:
            raise Mistake(f"A followed probe cannot be called {taken[0]!r}: the loop reports that.")
        if self._count("train", data) < 2 or self._count("validation", data) < 1:
            raise Mistake(
                "The training set is too small: a fifth of it must be left to validate on."
            )
        if named := [*self.balance, *self.method.grouped_by]:
            groups_of(attributes_of(self.data, "train", 0, data), named)
        for name, followed in self._plannable.items():
            followed.check_config(self)
            if why := followed.why_left_out(self, data):
                raise Mistake(f"{name!r} cannot be followed, because {why}.")
            followed.check(data)
        self.check_scored_on(list(values_in(self.follow)), data)
        if not all(0 < share < 1 for share in self.drops):
            raise Mistake(f"drops are shares of training, between 0 and 1, not {self.drops}.")
        self.model.check(self.shape(data))
        self.method.check(self.model)
        for cue in self.method.cues:
            cue(torch.zeros((1, *self.shape(data)), dtype=torch.uint8))  # It may need a least size.
        check_augmentations(self.augment, self.shape(data))
        if self.label_smoothing:
            with generators.set_aside():
                blank = torch.zeros(2, *self.shape(data)).repeat(1, 1 + len(self.method.cues), 1, 1)
                _, targets = self.method.augment(blank, torch.arange(2), 2)
            self.method.smoothed(targets, 2, self.label_smoothing)
        self._check_start(data)

    def check_scored_on(self, held: list[Any], data: PreparedData) -> None:
        scored = [value for value in held if isinstance(value, Part)]
        shapes = {part.source.image_shape(data): part.source.name for part in [*self.data, *scored]}
        if len(shapes) > 1:
            found = " and ".join(f"{shape} in {name}" for shape, name in shapes.items())
            raise Mistake(f"One network cannot take images of different shapes: {found}.")
        check_labels(self.data, scored, data)

    def reads_test_data(self, metric: str) -> bool:
        return any(
            f.reads_test_data(metric) for f in self._behind(metric) if isinstance(f, Plannable)
        )

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        each = (score_names(name, f.scored_on(data)) for name, f in self._plannable.items())
        return {metric: scored for parts in each for metric, scored in parts.items()}

    def trained_on(self, data: PreparedData) -> str:
        text, by = trained_in(self.data, data), self.balance or self.method.grouped_by
        return f"{text}, {groups_in_words(self.data, 'train', by, data)}" if by else text

    def overlap(self, metric: str, held: list[Any], data: PreparedData) -> Overlap:
        held = [*held, *values_in(self._behind(metric))]
        views = [value for value in held if isinstance(value, View)]
        side: Side = "test" if any(isinstance(value, OnTestImages) for value in held) else "train"
        views = views or [View(value, side) for value in held if isinstance(value, Part)]
        parts, start = list(self.data), self.start
        while isinstance(start, Stage) and isinstance(start.config, Training):
            parts, start = [*parts, *start.config.data], start.config.start
        return overlap(views, parts, data)

    def cost(self, data: PreparedData) -> Cost:
        views = {probe.view for probe in self.follow.values() if isinstance(probe, Probe)}
        others = (f.scored_on(data) for f in self._plannable.values() if not isinstance(f, Probe))
        scored = self._count("validation", data) + sum(s[""].count for s in others if "" in s)
        scored += sum(view.part.size(view.side, data) for view in views)
        trained = self._count("train", data) * self.method.passes
        kind = (self.model, self.shape(data), self.batch_size, self.precision, self.compiled)
        unusual = [self.method if self.method != Method() else "", "frozen" if self.frozen else ""]
        share = SMALL_MODEL_GPUS if self.model.small else 1.0
        fed = self.works_on_host or is_streamed(self._count("train", data), self.shape(data))
        return Cost(
            kind=" ".join(map(str, [kind, *filter(None, unusual), *self.augment])),
            units=self.epochs * (trained + SCORING_COST * scored),
            epochs=self.epochs,
            gpus=share,
            cpus=round(CPUS_FOR_A_CARD * share) if fed else 1,
            cards=1,
            advice=AMX_ADVICE if self.precision == "float32" and has_amx() else "",
        )

    def rehearse(self, data: PreparedData) -> Rehearsal:
        return rehearse(replace(self, compiled=False), self.shape(data), self.outputs(data))

    @property
    def _plannable(self) -> dict[str, Plannable]:
        followed: Mapping[str, Any] = self.follow
        return {name: f for name, f in followed.items() if isinstance(f, Plannable)}

    def _behind(self, metric: str) -> list[Any]:
        return [f for name, f in self.follow.items() if f"{metric}/".startswith(f"{name}/")]

    def _check_start(self, data: PreparedData) -> None:
        if isinstance(self.start, Pretrained):
            trunk = self.model.trunk if isinstance(self.model, ThreeHeads) else self.model
            self.start.check(trunk, data)
        stage = self.start.config if isinstance(self.start, Stage) else None
        if isinstance(stage, Training) and type(stage.model) is not type(self.model):
            raise Mistake(f"{self.model} cannot start from a stage that trains {stage.model}.")

    def _count(self, side: Side, data: PreparedData) -> int:
        return sum(part.size(side, data) for part in self.data)
