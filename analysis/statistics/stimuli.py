"""Intervals for models that have no seeds, from the resamples that their tests have stored."""

import math
from collections.abc import Sequence

from study.claims.reader import Reader
from study.stats.interval import Interval, over_resamples, signed_sum
from study.store.manifest import Cell


def over_stimuli(
    study: Reader, metric: str, terms: Sequence[tuple[float, Cell]]
) -> Interval | None:
    """Of a weighted sum of cells."""
    firsts = ((w, study.values(cell, metric).get(cell.first_seed, math.nan)) for w, cell in terms)
    return over_resamples(signed_sum(firsts))
