"""Accuracy on groups of classes, clean or corrupted, and on several sets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from study import Mistake, PreparedData, Scored, Trial, picture_mean
from study.stats.interval import mean
from trainables.data.corrupted import Corruptions
from trainables.data.loading import Batches, load_images
from trainables.data.parts import Part, View
from trainables.models.network import logits_on, network_of
from trainables.operations.corruption import Corruption
from trainables.operations.severities import CORRUPTIONS
from trainables.probes.base import Accuracy, OfNetwork, OnTestImages, Scorer
from trainables.probes.scored import scored_in, together

Groups = Mapping[str, tuple[int, ...]]


@dataclass(frozen=True)
class Conditions:
    """The 15 corruptions at these severities. With no `corruptions`, the clean test images."""

    corruptions: Corruptions | None = None
    severities: tuple[int, ...] = (1, 2, 3, 4, 5)

    @property
    def each(self) -> list[Corruption]:
        return [Corruption(kind, level) for kind in CORRUPTIONS for level in self.severities]

    def sets(self, part: Part, trial: Trial) -> Iterator[Batches]:
        if self.corruptions is None:
            yield load_images([part], "test", trial)
        else:
            yield from (self.corruptions.load(corruption, part, trial) for corruption in self.each)

    def scored(self, part: Part, groups: Groups | None, data: PreparedData) -> Scored:
        """The pictures of one set that are in some group."""
        labels = None if groups is None else set().union(*groups.values())
        if self.corruptions is None:
            return scored_in(View(part), data, labels)
        sizes = self.corruptions.class_sizes(self.each[0], part, data)
        each = scored_in(View(part), data, labels, sizes)
        return Scored(f"{each.what}, under each corruption", each.count)

    def check(self, part: Part, groups: Groups, data: PreparedData) -> None:
        if self.corruptions and (self.corruptions.source != part.source or not self.each):
            raise Mistake(f"Give the corruptions of {part.source.name}, at one severity or more.")
        present = set(part.relabel(part.classes_drawn("test", data), data).tolist())
        if empty := [name for name, labels in groups.items() if not present & set(labels)]:
            raise Mistake(f"The group {empty[0]!r} has no test images of {part.source.name}.")


@dataclass(frozen=True)
class GroupAccuracy(OnTestImages):
    """For each group of labels, the mean accuracy over the parts and conditions."""

    parts: tuple[Part, ...]
    groups: Groups
    conditions: Conditions = Conditions()

    def check(self, data: PreparedData) -> None:
        for part in self.parts:
            self.conditions.check(part, self.groups, data)

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return together(self.conditions.scored(part, self.groups, data) for part in self.parts)

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        network = network_of(config, trial)
        shares: dict[str, list[float]] = {name: [] for name in self.groups}
        for images in chain.from_iterable(self.conditions.sets(part, trial) for part in self.parts):
            right = (logits_on(network, images).argmax(1) == images.labels).cpu().numpy()
            for name, labels in self.groups.items():
                inside = np.isin(images.labels.cpu().numpy(), labels)
                shares[name].append(picture_mean(right[inside], np.asarray(images.rows)[inside]))
        return {name: mean(values) for name, values in shares.items()}


@dataclass(frozen=True)
class MeanAccuracy(OfNetwork):
    """The accuracy on each named view, and their `mean`."""

    views: Mapping[str, View]

    def check(self, data: PreparedData) -> None:
        for view in self.views.values():
            Accuracy(view).check(data)

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return together(scored_in(view, data) for view in self.views.values())

    def reads_test_data(self, metric: str) -> bool:
        return any(view.side == "test" for view in self.views.values())

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        scorer = Scorer(network_of(config, trial), trial)
        each = {name: Accuracy(view).measure(scorer) for name, view in self.views.items()}
        return {**each, "mean": mean(each.values())}
