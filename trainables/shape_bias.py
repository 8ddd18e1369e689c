"""The cue-conflict test of Geirhos et al. 2019, for a pretrained ImageNet model."""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from study import Cost, Mistake, Plannable, PreparedData, Scored, Trial
from trainables.data.loading import load_pieces
from trainables.data.pieces import Piece
from trainables.data.stimuli import (
    CATEGORIES,
    IMAGENET_CLASSES,
    SIDE,
    Answers,
    ConflictStimuli,
    PeoplesAnswers,
    cues_of,
)
from trainables.models.libraries import timm_settings
from trainables.models.network import logits_on
from trainables.models.pretrained import Pretrained

IMAGENET_OUTPUTS = 1000
SHAPE = (3, SIDE, SIDE)


@dataclass(frozen=True)
class ShapeBiasTest(Plannable):
    model: Pretrained
    stimuli: ConflictStimuli = field(default_factory=ConflictStimuli)
    people: PeoplesAnswers = field(default_factory=PeoplesAnswers)

    def __post_init__(self) -> None:
        """Here, and not in `check`, which would come after the download."""
        outputs = timm_settings(self.model.timm_name).num_classes
        if outputs != IMAGENET_OUTPUTS:
            raise Mistake(
                f"The test needs ImageNet's 1,000 outputs, and {self.model.name} has {outputs:,}."
            )

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        count = len(self.stimuli.open(data)["test"].labels)
        return {"shape_bias": Scored("cue-conflict stimuli", count)}

    def cost(self, data: PreparedData) -> Cost:
        return Cost(kind=self.model.name)


def measure_shape_bias(config: ShapeBiasTest, trial: Trial) -> None:
    answers, people = _answers(config, trial), trial.data[config.people].details
    trial.attach("answers", {"stimulus": list(answers), "answer": list(answers.values())})
    decided = {"model": decisions([answers])} | ({"people": decisions(people)} if people else {})
    rows = [
        {
            "by": by,
            "category": category,
            **{cue: own[category, cue] for cue in ("shape", "texture")},
        }
        for by, own in decided.items()
        for category in CATEGORIES
    ]
    trial.attach("categories", rows)
    metrics = {"shape_bias": shape_bias(decided["model"]), "usable": decided["model"].total()}
    if people:
        metrics["error_consistency"] = _mean_consistency((answers, own) for own in people)
        metrics["people_shape_bias"] = shape_bias(decided["people"])
        metrics["people_error_consistency"] = _mean_consistency(itertools.combinations(people, 2))
    trial.report(1, metrics)


def categories_of(logits: Tensor) -> list[str]:
    """The category whose classes have the highest mean probability."""
    probabilities = logits.softmax(1)
    means = torch.stack([probabilities[:, own].mean(1) for own in IMAGENET_CLASSES.values()], 1)
    return [CATEGORIES[index] for index in means.argmax(1).tolist()]


def decisions(observers: Iterable[Answers]) -> Counter[tuple[str, str]]:
    """By the shape's category and the cue followed, where the two cues conflict."""
    counts: Counter[tuple[str, str]] = Counter()
    for answers in observers:
        for stimulus, answer in answers.items():
            shape, texture = cues_of(stimulus)
            if shape != texture and answer in (shape, texture):
                counts[shape, "shape" if answer == shape else "texture"] += 1
    return counts


def shape_bias(decided: Counter[tuple[str, str]]) -> float:
    by_shape = sum(count for (_, cue), count in decided.items() if cue == "shape")
    return by_shape / decided.total() if decided else math.nan


def error_consistency(one: Answers, other: Answers) -> float:
    """Cohen's kappa on right or wrong, the shape being right, over the stimuli that both saw."""
    from statsmodels.stats.inter_rater import cohens_kappa

    table = np.zeros((2, 2))
    for stimulus in one.keys() & other.keys():
        shape = cues_of(stimulus)[0]
        table[int(one[stimulus] == shape), int(other[stimulus] == shape)] += 1
    with np.errstate(invalid="ignore"):
        return float(cohens_kappa(table, return_results=False))


def _mean_consistency(pairs: Iterable[tuple[Answers, Answers]]) -> float:
    return statistics.fmean([error_consistency(*pair) for pair in pairs] or [math.nan])


def _answers(config: ShapeBiasTest, trial: Trial) -> Answers:
    network = config.model.network(SHAPE, IMAGENET_OUTPUTS, trial.data).to(trial.device)
    ready = trial.data[config.stimuli]
    images, labels = config.stimuli.open(trial.data)["test"]
    piece = Piece(images, ready.fingerprint, np.arange(len(labels)), labels, ())
    logits = logits_on(network, load_pieces([piece], trial.device))
    names = (path.stem.lower() for path in config.stimuli.paths(ready))
    return dict(zip(names, categories_of(logits), strict=True))
