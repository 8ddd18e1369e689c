"""Asynchronous successive halving (ASHA), on curves alone, so that it has no state to lose."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from study.spec.search import EarlyStopping

Curve = Mapping[int, float]
"""By epoch. Higher is better."""


def falls_behind(curve: Curve, rivals: Iterable[Curve], rule: EarlyStopping) -> bool:
    """Whether its newest epoch reaches a rung, with less than the best 1 / factor had there."""
    epoch, rung = max(curve, default=0), rule.after
    while rung * rule.factor <= epoch:
        rung *= rule.factor
    if _first_from(rung, curve) != epoch:
        return False
    values = [rival[at] for rival in rivals if (at := _first_from(rung, rival)) is not None]
    known = [value for value in values if not math.isnan(value)]
    return bool(known and curve[epoch] < np.quantile(known, 1 - 1 / rule.factor))


def _first_from(rung: int, curve: Curve) -> int | None:
    return min((epoch for epoch in curve if epoch >= rung), default=None)
