"""Intervals for models that have no seeds, from the resamples that their tests have stored."""

import math
from collections.abc import Sequence

import numpy as np

from analysis.results import Results
from study.stats.interval import Interval, signed_sum
from study.store.manifest import Cell

ENDS = (2.5, 97.5)


def over_stimuli(
    results: Results, metric: str, terms: Sequence[tuple[float, Cell]]
) -> Interval | None:
    """Of a weighted sum of cells. None unless all were scored on the same resamples."""
    found = [drawn for _, cell in terms if (drawn := results.resamples(cell).get(metric))]
    if len(found) < len(terms) or len({drawn_from for drawn_from, _ in found}) > 1:
        return None
    value = signed_sum(
        (weight, results.values(cell, metric).get(cell.first_seed, math.nan))
        for weight, cell in terms
    )
    draws = np.array([weight for weight, _ in terms]) @ np.array(
        [values for _, values in found], float
    )
    if not math.isfinite(value) or not len(defined := draws[np.isfinite(draws)]):
        return None
    low, high = map(float, np.percentile(defined, ENDS))
    return Interval(value, 1, low, high, over="resampled stimuli")
