"""Texture bias, on images that add one picture's shape cue to another's texture cue."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from study import Mistake, PreparedData, Scored, Trial
from study.spec.folds import FOLDS, Folded, folds_of, with_folds
from trainables.data.loading import load_images
from trainables.data.parts import Part
from trainables.models.network import network_of, scoring_batch
from trainables.operations.base import Operation
from trainables.operations.cues import Canny, Selfinfo, TileShuffle
from trainables.probes.base import OnTestImages
from trainables.probes.groups import Conditions, Groups
from trainables.probes.samples import stored_image


@dataclass(frozen=True)
class CueConflict:
    """How one image's shape cue is added to another's texture cue.

    The paper says only that the cues are added. Our weights gave the most usable answers.
    """

    pairs: tuple[tuple[Operation, Operation], ...] = (
        (Canny(), TileShuffle(4)),
        (Selfinfo(), TileShuffle(16)),
    )
    shape_weight: float = 0.25
    texture_weight: float = 0.75

    def added(self, shape: Tensor, texture: Tensor) -> Tensor:
        return (self.shape_weight * shape + self.texture_weight * texture).clamp(0, 1)


@dataclass(frozen=True)
class TextureBias(OnTestImages):
    """How often a network follows the texture of a cue conflict.

    For each group: texture answers / usable answers, where both pictures are of that group.

    An answer is usable if it is the class of either picture. If fewer are usable than guessing
    would give, the stimuli have broken the model, and the bias is NaN.
    """

    part: Part
    groups: Groups
    conditions: Conditions = field(default_factory=Conditions)
    conflict: CueConflict = CueConflict()

    def check(self, data: PreparedData) -> None:
        self.conditions.check(self.part, self.groups, data)
        tested = self.part.relabel(self.part.classes_drawn("test", data), data)
        if single := [
            name for name, labels in self.groups.items() if np.isin(tested, labels).sum() < 2
        ]:
            raise Mistake(
                f"A cue conflict needs test images of two classes, and {single[0]!r} has one."
            )

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"": self.conditions.scored(self.part, self.groups, data)}

    @torch.no_grad()
    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        network = network_of(config, trial)
        counts: dict[str, dict[str, float]] = {name: defaultdict(float) for name in self.groups}
        for pair in self.conflict.pairs:
            parts = (replace(self.part, operations=(*self.part.operations, cue)) for cue in pair)
            sets = (self.conditions.sets(part, trial) for part in parts)
            for shapes, textures in zip(*sets, strict=True):
                size = scoring_batch(shapes)
                for name, labels in self.groups.items():
                    members, other = partners(shapes.labels, labels)
                    batches = shapes.batches(size, members), textures.batches(size, other)
                    answers = torch.cat(
                        [
                            network(self.conflict.added(shape, texture)).argmax(1)
                            for (shape, _), (texture, _) in zip(*batches, strict=True)
                        ]
                    )
                    folds = [folds_of(shapes.rows)[made.cpu().numpy()] for made in (members, other)]
                    for kind, hits in {
                        "shown": torch.ones_like(answers),
                        "shape": answers == shapes.labels[members],
                        "texture": answers == textures.labels[other],
                    }.items():
                        counts[name][kind] += _count(hits.cpu().numpy(), *folds)
        guessing = 2 / _labels_trained(config, trial.data)
        return {
            f"{name}{suffix}": value
            for name, answered in counts.items()
            for suffix, value in bias_from(answered, guessing).items()
        }


@dataclass(frozen=True)
class ConflictSamples:
    """Attaches `conflicts`: the part's first two classes as stimuli, with the model's answers."""

    part: Part
    conflict: CueConflict = CueConflict()

    @torch.no_grad()
    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        network, rows = network_of(config, trial), []
        names = config.data[0].source.class_names(trial.data)
        classes = self.part.source.class_names(trial.data)
        two = [classes[number] for number in self.part.classes_drawn("test", trial.data)[:2]]
        if len(two) < 2:
            raise Mistake(
                f"A cue conflict needs test images of two classes of {self.part.source.name}."
            )
        for place, pair in enumerate(self.conflict.pairs):
            images = {}
            for role, cue, of_class in zip(
                ("Shape", "Texture"), pair, two[::-1] if place % 2 else two, strict=True
            ):
                for kind, added in (("from", ()), ("cue", (cue,))):
                    operations = (*self.part.operations, *added)
                    part = replace(self.part, classes=(of_class,), operations=operations)
                    pixels, _ = next(load_images([part], "test", trial).batches(1))
                    images[f"{role} {kind}"] = pixels
            images["Sum"] = self.conflict.added(images["Shape cue"], images["Texture cue"])
            answer = int(network(images["Sum"]).argmax())
            about = {
                "pair": " + ".join(map(str, pair)),
                "answer": names[answer] if answer < len(names) else str(answer),
            }
            rows += [
                {**about, "role": role, **stored_image(shown[0])} for role, shown in images.items()
            ]
        trial.attach("conflicts", rows)
        return {}


def partners(labels: Tensor, group: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """The group's images, and for each one of another class. The same for every model and seed."""
    classes, random = labels.cpu().numpy(), np.random.default_rng(0)
    members = np.flatnonzero(np.isin(classes, group))
    other = np.empty_like(members)
    for label in np.unique(classes[members]):
        same = classes[members] == label
        other[same] = random.choice(members[~same], same.sum())
    return torch.from_numpy(members).to(labels.device), torch.from_numpy(other).to(labels.device)


def _count(hits: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """A stimulus is left out with the fold of either of its pictures."""
    lost = np.bincount(one, hits, FOLDS) + np.bincount(other, hits * (one != other), FOLDS)
    return Folded(float(hits.sum()), hits.sum() - lost)


def bias_from(counts: Mapping[str, float], guessing: float) -> dict[str, float]:
    usable = counts["shape"] + counts["texture"]
    share = usable / counts["shown"]
    bias = counts["texture"] / usable if usable and share >= guessing else math.nan
    scaled = with_folds(float(usable), lambda shares: shares * float(counts["shown"]), share)
    return {"": bias, "_usable": scaled, "_usable_share": share}


def _labels_trained(config: Any, data: PreparedData) -> int:
    labels = (part.relabel(np.array(part.class_numbers(data)), data) for part in config.data)
    return len(set().union(*labels))
