"""Intervals over stimuli, for a model that has no seeds."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from study import Trial

RESAMPLES = 1000
ENDS = (2.5, 97.5)

Draws = np.ndarray
"""A measure on the stimuli as they are, and then on each resample."""


class Resamples:
    """Each argument names the picture that every stimulus was made from.

    Those pictures are drawn with replacement, each kind by itself. The same pictures give the
    same draws, so two models can be compared resample by resample.
    """

    def __init__(self, *made_from: Sequence[Any]) -> None:
        random = np.random.default_rng(0)
        self.weights = np.ones((1 + RESAMPLES, len(made_from[0])), np.float32)
        """How often each stimulus counts: as they are, and then in each resample."""
        for origins in made_from:
            pictures, which = np.unique(origins, return_inverse=True)
            for weights in self.weights[1:]:
                drawn = random.integers(len(pictures), size=len(pictures))
                weights *= np.bincount(drawn, minlength=len(pictures))[which]
        self._key = hashlib.sha256(str([*map(list, made_from)]).encode()).hexdigest()[:16]

    @classmethod
    def of_stimuli(cls, names: Sequence[str]) -> "Resamples":
        """`cat1-clock2` was made from the pictures cat1 and clock2."""
        return cls(*zip(*(name.split("-") for name in names), strict=True))

    def ratio(self, above: np.ndarray, below: np.ndarray) -> Draws:
        """Of two sums over the stimuli."""
        return quotient(self.weights @ above, self.weights @ below)

    def attach(self, parts: Mapping[str, Draws], trial: Trial, seedless: bool) -> None:
        """For the differences between models. Only `seedless` ones are judged by them alone."""
        import pyarrow as pa

        values = pa.array([draws[1:] for draws in parts.values()], pa.list_(pa.float32()))
        about = {"drawn_from": [self._key] * len(parts), "seedless": [seedless] * len(parts)}
        trial.attach("resamples", {"part": list(parts), **about, "values": values})


def quotient(above: np.ndarray, below: np.ndarray) -> Draws:
    return np.divide(above, below, out=np.full(len(above), math.nan), where=below > 0, dtype=float)


def interval(draws: Draws) -> dict[str, float]:
    """The 95% percentile interval, over the resamples on which the measure is defined."""
    defined = draws[1:][np.isfinite(draws[1:])]
    low, high = np.percentile(defined, ENDS) if len(defined) else (math.nan, math.nan)
    return {"low": float(low), "high": float(high)}


def with_intervals(parts: Mapping[str, Draws]) -> dict[str, float]:
    metrics = {part: float(draws[0]) for part, draws in parts.items()}
    for part, draws in parts.items():
        metrics |= {f"{part}/{end}".lstrip("/"): value for end, value in interval(draws).items()}
    return metrics
