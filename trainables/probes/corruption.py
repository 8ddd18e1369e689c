"""Error under each corruption. For STAR, also each head's error and the gate's weights."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from study import Mistake, PreparedData, Scored, Trial, picture_mean
from study.spec.folds import Folded
from study.stats.interval import mean
from trainables.data.loading import Batches
from trainables.data.parts import Part
from trainables.models.heads import HEADS, GatedHeads
from trainables.models.network import network_of, scoring_batch
from trainables.operations.severities import CORRUPTIONS
from trainables.probes.base import OnTestImages
from trainables.probes.groups import Conditions

MEANS = {
    "mean": CORRUPTIONS,
    "blurs": ("defocus_blur", "glass_blur", "motion_blur", "zoom_blur", "elastic_transform"),
}


@dataclass(frozen=True)
class CorruptionError(OnTestImages):
    """The error rate under each corruption.

    `<corruption>_error`, averaged over severities; `clean`, `mean` and `blurs` likewise.

    Attaches `severities`, with each severity's own numbers.
    """

    part: Part
    conditions: Conditions

    def check(self, data: PreparedData) -> None:
        if self.conditions.corruptions is None:
            raise Mistake("CorruptionError needs Conditions(Corruptions(source)).")
        self.conditions.check(self.part, {}, data)

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"": self.conditions.scored(self.part, None, data)}

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        network, rows = network_of(config, trial), []
        by_kind: dict[str, list[dict[str, float]]] = defaultdict(list)
        by_kind["clean"].append(_measured(network, next(Conditions().sets(self.part, trial))))
        sets = self.conditions.sets(self.part, trial)
        for corruption, images in zip(self.conditions.each, sets, strict=True):
            by_kind[corruption.kind].append(numbers := _measured(network, images))
            rows.append({"corruption": corruption.kind, "severity": corruption.severity, **numbers})
        trial.attach("severities", rows)
        for name, kinds in MEANS.items():
            by_kind[name] = [numbers for kind in kinds for numbers in by_kind[kind]]
        return {
            f"{kind}_{measure}": mean(numbers[measure] for numbers in sets_of_kind)
            for kind, sets_of_kind in by_kind.items()
            for measure in sets_of_kind[0]
        }


@torch.no_grad()
def _measured(network: nn.Module, images: Batches) -> dict[str, float]:
    by_image = defaultdict(list)
    for pixels, labels in images.batches(scoring_batch(images)):
        if not isinstance(network, GatedHeads):
            by_image["error"].append(network(pixels).argmax(1) != labels)
            continue
        features = network.trunk(pixels)
        alone, weights = network.alone(features), network.gate(features).softmax(1)
        by_image["error"].append(network.mixed(features, alone).argmax(1) != labels)
        for head, logits, weight in zip(HEADS, alone, weights.T, strict=True):
            by_image[f"{head}_head_error"].append(logits.argmax(1) != labels)
            by_image[f"{head}_head_weight"].append(weight)
    whole = {name: torch.cat(values).double() for name, values in by_image.items()}
    return {
        name: Folded(values.mean().item(), picture_mean(values, images.rows).without)
        for name, values in whole.items()
    }
