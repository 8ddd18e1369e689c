"""Student's t on one number for each seed."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from study.stats.summary import CONFIDENCE, HUGE

# Equal differences can differ by rounding, which must not pass for a very narrow interval.
ROUNDING = 1e-12
BySeed = dict[int, float]


@dataclass(frozen=True)
class Interval:
    estimate: float
    n: int
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Two-sided, against a mean of 0. Seeds that do not vary give none."""

    @property
    def has_no_width(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def exponential(self) -> "Interval":
        """From logarithms back to ratios. With two seeds an end can pass floating point's."""
        ends = (None if end is None else math.exp(min(end, 700)) for end in (self.low, self.high))
        return Interval(math.exp(self.estimate), self.n, *ends)


def t_interval(values: Iterable[float], confidence: float = CONFIDENCE) -> Interval:
    sample, unit = _in_range(values)
    centre, n = mean(sample), len(sample)
    if n == 1 or not math.isfinite(centre):
        return Interval(centre * unit, n)
    if max(sample) - min(sample) <= ROUNDING * abs(centre):
        return Interval(centre * unit, n, centre * unit, centre * unit)
    from scipy.stats import t  # It takes a second, which a launch without claims can do without.

    error = statistics.stdev(sample) / math.sqrt(n)
    low, high = map(float, t.interval(confidence, n - 1, centre, error))
    p = float(2 * t.sf(abs(centre) / error, n - 1))
    return Interval(centre * unit, n, low * unit, high * unit, p)


def finite(values: BySeed) -> BySeed:
    return {seed: value for seed, value in values.items() if math.isfinite(value)}


def mean(values: Iterable[float]) -> float:
    sample, unit = _in_range(values)
    return statistics.fmean(sample) * unit if all(map(math.isfinite, sample)) else sum(sample)


def _in_range(values: Iterable[float]) -> tuple[list[float], float]:
    """The values in a unit in which their sums and squares cannot overflow, and that unit."""
    sample = list(values)
    unit = HUGE if max(map(abs, sample), default=0) > HUGE**0.75 else 1.0
    return [value / unit for value in sample], unit


def signed_sum(terms: Iterable[tuple[float, float]]) -> float:
    """The sum of weight × value, in which terms that cancel but for rounding give exactly 0."""
    products = [weight * value for weight, value in terms]
    total = sum(products)
    cancels = math.isfinite(total) and abs(total) <= ROUNDING * max(map(abs, products))
    return 0.0 if cancels else total
