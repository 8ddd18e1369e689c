"""Accuracy by group of pictures, and reliance on a planted cue."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from study import Mistake, PreparedData, Scored, Trial, picture_mean
from study.spec.folds import Folded, combined
from study.stats.interval import mean
from trainables.data.groups import (
    Group,
    GroupNames,
    attribute_names,
    attributes_of,
    groups_in_words,
    groups_of,
)
from trainables.data.loading import Batches, load_pieces, piece_of
from trainables.data.parts import Part, View
from trainables.data.planted import CUE, Planted, PlantedImages
from trainables.models.network import kept_by, logits_on, network_of
from trainables.probes.base import OnTestImages, OnView, Probe, Scorer, accuracy
from trainables.probes.samples import stored_image
from trainables.probes.scored import scored_in

SHEET_SIDE, SAMPLE_SIDE = 10, 64


@dataclass(frozen=True)
class OnGroups(OnView):
    by: Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "by", attribute_names(self.by, "by"))

    def check(self, data: PreparedData) -> None:
        super().check(data)
        groups_of(attributes_of([self.view.part], self.view.side, 0, data), self.by)

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        groups = groups_in_words([self.view.part], self.view.side, self.by, data)
        return {"": replace(scored_in(self.view, data), detail=f", {groups}")}

    def accuracies(self, scorer: Scorer) -> dict[Group, Folded]:
        images = scorer.images(self.view)
        right = (scorer.logits(self.view).argmax(1) == images.labels).cpu().numpy()
        groups, places = groups_of(images.attributes, self.by)
        rows, each = np.asarray(images.rows), {}
        for place, group in enumerate(groups):
            share = each[group] = picture_mean(right[places == place], rows[places == place])
            # A tiny group may lie in one fold, and still counts without it.
            share.without = np.nan_to_num(share.without, nan=share)
        return each


@dataclass(frozen=True)
class WorstGroup(OnGroups, Probe):
    """The least accuracy of any group. A group is one combination of the values named in `by`."""

    def measure(self, scorer: Scorer) -> float:
        return _least(self.accuracies(scorer))


@dataclass(frozen=True)
class ByGroup(OnGroups):
    """The groups' `worst` accuracy, their `mean`, and that `weighted` by their shares of training.

    Attaches `groups`, with each one's accuracy and size, and `group_samples`.
    """

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        scorer = Scorer(network_of(config, trial), trial)
        each, images = self.accuracies(scorer), scorer.images(self.view)
        named = GroupNames([self.view.part], self.by, trial.data)
        sizes, trained = self._sizes(images.attributes), self._training_sizes(config, trial)
        rows = [
            {
                "group": named(group),
                "size": sizes.get(group, 0),
                "training_size": trained.get(group, 0) if trained else None,
                "accuracy": each.get(group),
                "without_each_fold": each[group].without if group in each else None,
            }
            for group in product(*named.values)
        ]
        trial.attach("groups", rows)
        trial.attach("group_samples", self._samples(images, named))
        weighted = math.nan
        if trained and trained.keys() <= each.keys():
            weighted = sum(each[group] * n for group, n in trained.items()) / sum(trained.values())
        return {"worst": _least(each), "mean": mean(each.values()), "weighted": weighted}

    def _sizes(self, attributes: Mapping[str, np.ndarray]) -> dict[Group, int]:
        return Counter(zip(*(attributes[name].tolist() for name in self.by), strict=True))

    def _training_sizes(self, config: Any, trial: Trial) -> dict[Group, int]:
        """Nothing if the config does not tell. A retrained layer goes by the first training."""
        parts = getattr(config, "data", None)
        if not (isinstance(parts, tuple | list) and {*map(type, parts)} == {Part}):
            return {}
        parts = [replace(part, held_out=False) for part in parts]
        attributes = attributes_of(parts, "train", trial.seed, trial.data)
        return self._sizes(attributes) if attributes.keys() >= set(self.by) else {}

    def _samples(self, images: Batches, named: GroupNames) -> list[dict[str, Any]]:
        """Each group's first picture. The last of `by` gives the sheet's columns."""
        groups, places = groups_of(images.attributes, self.by)
        rows = list(dict.fromkeys(group[:-1] for group in groups))[:SHEET_SIDE]
        columns, samples = sorted({group[-1] for group in groups})[:SHEET_SIDE], []
        for group, first in zip(groups, np.unique(places, return_index=True)[1], strict=True):
            if group[:-1] in rows and group[-1] in columns:
                pixels, _ = next(images.batches(1, torch.tensor([first])))
                small = functional.adaptive_avg_pool2d(pixels, min(SAMPLE_SIDE, *images.shape[1:]))
                *row, column = zip(self.by, named.of_values(group), strict=True)
                about = {"row": ", ".join(map("=".join, row)), "across": column[0]}
                samples.append({**about, "column": column[1], **stored_image(small[0])})
        return samples


@dataclass(frozen=True)
class CueReliance(OnTestImages):
    """Accuracy on a planted source's test pictures: cue `agreeing`, `conflicting` and `removed`.

    `follows_cue` is the share of conflicts that are answered with the cue's class.
    """

    part: Part

    def check(self, data: PreparedData) -> None:
        if not isinstance(self.part.source, Planted):
            raise Mistake(
                f"CueReliance needs a part of Planted(...), not of {self.part.source.name}."
            )
        attributes = attributes_of([self.part], "test", 0, data)
        agrees = self.part.relabel(attributes[CUE], data) == attributes["label"]
        if agrees.all() or not agrees.any():
            raise Mistake(
                "CueReliance needs test pictures whose cue agrees, and others whose cue conflicts. "
                f"Of the {len(agrees):,} in {self.part.source.name}, {agrees.sum():,} agree."
            )

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"": scored_in(View(self.part), data)}

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        kept, view = kept_by(config.model, trial), View(self.part)
        scorer = Scorer(network_of(config, trial, kept), trial)
        images, answers = scorer.images(view), scorer.logits(view).argmax(1).cpu().numpy()
        labels, rows = images.attributes["label"], np.asarray(images.rows)
        cued = self.part.relabel(images.attributes[CUE], trial.data)
        agrees, piece = cued == labels, piece_of(self.part, "test", trial)
        # The value of a class that was not trained speaks for none, and so is no conflict.
        untrained = [n for n, name in enumerate(kept.get("classes", ())) if not name]
        conflicts = ~agrees & ~np.isin(cued, untrained)
        assert isinstance(piece.images, PlantedImages)
        plain = load_pieces([replace(piece, images=replace(piece.images, cue=None))], trial.device)
        return {
            "agreeing": picture_mean((answers == labels)[agrees], rows[agrees]),
            "conflicting": picture_mean((answers == labels)[conflicts], rows[conflicts]),
            "removed": accuracy(logits_on(scorer.network, plain), plain),
            "follows_cue": picture_mean((answers == cued)[conflicts], rows[conflicts]),
        }


def _least(accuracies: Mapping[Group, Folded]) -> float:
    return combined(lambda *each: np.min(each, axis=0), *accuracies.values())
