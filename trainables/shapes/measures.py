"""What is made of an observer's answers, after Geirhos et al. 2019."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product

import numpy as np
import torch
from torch import Tensor

from trainables.data.answers import Answers
from trainables.data.stimuli import IMAGENET_CLASSES, cues_of
from trainables.shapes.resampling import Draws, Resamples

Grouping = Mapping[str, Sequence[int]]
"""The outputs that belong to each category."""


def category_shares(logits: Tensor, grouping: Grouping = IMAGENET_CLASSES) -> Tensor:
    """The mean probability of each category's classes, scaled to sum to 1."""
    # In logarithms, because a sure model leaves all 207 classes a probability of 0.
    means = [
        logits[:, [*outputs]].logsumexp(1) - math.log(len(outputs)) for outputs in grouping.values()
    ]
    return torch.stack(means, 1).softmax(1)


def decisions(observers: Iterable[Answers]) -> Counter[tuple[str, str]]:
    """By the shape's category and the cue followed, where the two cues conflict."""
    counts: Counter[tuple[str, str]] = Counter()
    for answers in observers:
        for stimulus, answer in answers.items():
            shape, texture = cues_of(stimulus)
            if shape != texture and answer in (shape, texture):
                counts[shape, "shape" if answer == shape else "texture"] += 1
    return counts


class Marking:
    """Measures on some stimuli, and on resamples of them. The shape is the right answer."""

    def __init__(self, stimuli: Iterable[str]) -> None:
        self._names = sorted(stimuli)
        self._shapes, self._textures = np.array([cues_of(name) for name in self._names]).T
        self.resamples = Resamples.of_stimuli(self._names)

    def scores(self, observers: Sequence[Answers], people: Sequence[Answers]) -> dict[str, Draws]:
        """Of the observers together. The test's main measure has the empty name."""
        answers, ratio = self._given(observers), self.resamples.ratio
        if "-" in self._names[0]:
            answers[:, self._shapes == self._textures] = ""
        shown, right = (answers != "").sum(0), (answers == self._shapes).sum(0)
        found = {"": ratio(right, shown)}
        if "-" in self._names[0]:
            usable = right + (answers == self._textures).sum(0)
            found = {"": ratio(right, usable), "shape_share": found[""]}
            found["usable"] = self.resamples.weights @ usable
        pairs = combinations(people, 2) if observers is people else product(observers, people)
        return found | ({"error_consistency": self.consistency(pairs)} if people else {})

    def consistency(self, pairs: Iterable[tuple[Answers, Answers]]) -> Draws:
        """The pairs' mean Cohen's kappa on right or wrong, each over the stimuli that both saw."""
        kappas, ratio = [], self.resamples.ratio
        for pair in pairs:
            answers = self._given(pair)
            seen, right = (answers != "").all(0), answers == self._shapes
            one, other, alike = (
                ratio(seen & hits, seen) for hits in (*right, right[0] == right[1])
            )
            chance = one * other + (1 - one) * (1 - other)
            with np.errstate(invalid="ignore"):
                kappas.append((alike - chance) / (1 - chance))
        nothing = np.zeros(len(self._names))
        return np.mean(kappas, 0) if kappas else ratio(nothing, nothing)

    def _given(self, observers: Sequence[Answers]) -> np.ndarray:
        return np.array([[one.get(name, "") for name in self._names] for one in observers])
