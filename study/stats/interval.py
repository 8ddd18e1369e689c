"""Student's t on one number for each seed, widened for the test pictures where it can be."""

import math
import statistics
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from study.spec.folds import Folded, with_folds
from study.stats.summary import CONFIDENCE, HUGE, t_margin

# Equal differences can differ by rounding, which must not pass for a very narrow interval.
ROUNDING = 1e-12
BySeed = dict[int, float]
Over = Literal["seeds", "seeds and test pictures", "test pictures", "resampled stimuli"]


@dataclass(frozen=True)
class Interval:
    estimate: float
    n: int
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Two-sided, against a mean of 0. Seeds that do not vary give none."""
    over: Over = field(default="seeds", kw_only=True)

    @property
    def has_no_width(self) -> bool:
        return self.low is not None and self.low == self.high

    def __mul__(self, unit: float) -> "Interval":
        low, high = (end and unit * end for end in (self.low, self.high))
        return replace(self, estimate=unit * self.estimate, low=low, high=high)

    @property
    def exponential(self) -> "Interval":
        """From logarithms back to ratios. With two seeds an end can pass floating point's."""
        ends = (None if end is None else math.exp(min(end, 700)) for end in (self.low, self.high))
        return Interval(math.exp(self.estimate), self.n, *ends, over=self.over)


@dataclass(frozen=True)
class Luck:
    """What the test pictures add to the variance of a mean over seeds."""

    variance: float = 0.0
    doubt: float = 0.0
    """The second term of Satterthwaite's denominator: the less, the better `variance` is known."""
    folds: int = 0

    def error(self, of_seeds: Any, seeds: Any) -> tuple[Any, Any]:
        """The standard error and its degrees of freedom, from the variance that seeds give."""
        if not self.variance:
            return np.sqrt(of_seeds), seeds - 1
        variance = of_seeds + self.variance
        freedom = variance**2 / (of_seeds**2 / np.maximum(seeds - 1, 1) + self.doubt)
        least = np.where(seeds > 1, np.minimum(seeds, self.folds), self.folds) - 1
        return np.sqrt(variance), np.maximum(freedom, least)

    def margin(self, deviation: Any, seeds: Any, confidence: float) -> Any:
        """Half the interval, which is never less than over seeds alone. It takes arrays too."""
        from scipy.special import stdtrit

        alone = deviation * t_margin(np.maximum(seeds, 2), confidence)
        if not self.variance:
            return alone
        error, freedom = self.error(deviation**2 / seeds, seeds)
        return np.maximum(alone, error * stdtrit(freedom, (1 + confidence) / 2))


def luck_of(values: Sequence[float]) -> Luck:
    """By the jackknife, less what varies from seed to seed. It needs folds of every seed."""
    table = np.array([v.without for v in values if isinstance(v, Folded) and not v.drawn_from])
    if len(table) < max(len(values), 1) or not (np.abs(table) < HUGE**0.25).all():
        return Luck()
    seeds, folds = table.shape
    # The pseudo-values, less each seed's mean.
    pseudo = (folds - 1) * (table.mean(1, keepdims=True) - table)
    by_fold = pseudo.mean(0)
    of_folds = by_fold.var(ddof=1) / folds
    rest = ((pseudo - by_fold) ** 2).sum() / max(seeds - 1, 1) / (folds - 1) / (seeds * folds)
    variance = float(of_folds - rest)
    if variance <= (ROUNDING * np.abs(table).max()) ** 2:
        return Luck(folds=folds)
    return Luck(variance, float(of_folds**2 / (folds - 1)), folds)


def t_interval(values: Iterable[float], confidence: float = CONFIDENCE) -> Interval:
    """Over the test pictures too, if every value has folds. One seed gives none, as a rule."""
    values = list(values)
    (sample, unit), luck = _in_range(values), luck_of(values)
    centre, n = mean(sample), len(sample)
    alike = mean(values)
    seedless = isinstance(alike, Folded) and alike.seedless
    if isinstance(alike, Folded) and seedless and alike.drawn_from:
        return _over_resamples(alike, n, confidence) or Interval(float(alike), n)
    if (n == 1 and not (seedless and luck.folds)) or not math.isfinite(centre):
        return Interval(centre * unit, n)
    over: Over = "seeds and test pictures" if luck.folds else "seeds"
    over = "test pictures" if seedless and luck.folds else over
    varies = max(sample) - min(sample) > ROUNDING * abs(centre)
    if not varies and not luck.variance:
        return Interval(centre * unit, n, centre * unit, centre * unit, over=over)
    from scipy.special import stdtr  # A launch without claims can do without SciPy.

    deviation = statistics.stdev(sample) if varies else 0.0
    margin = float(luck.margin(deviation, n, confidence))
    errors = [(deviation / math.sqrt(n), n - 1)]
    errors += [luck.error(deviation**2 / n, n)] if luck.variance else []
    p = max(float(2 * stdtr(freedom, -abs(centre) / error)) for error, freedom in errors if error)
    return Interval(
        centre * unit, n, (centre - margin) * unit, (centre + margin) * unit, p, over=over
    )


def interval_of(values: Collection[float]) -> Interval:
    """As `t_interval`, but one run of a shape test has an interval over its stimuli."""
    interval = t_interval(values)
    return (interval.low is None and _over_resamples(mean(values))) or interval


def _over_resamples(value: float, n: int = 1, confidence: float = CONFIDENCE) -> Interval | None:
    """None unless all that it was worked out from was scored on the same resampled stimuli."""
    if not (isinstance(value, Folded) and value.drawn_from and math.isfinite(value)):
        return None
    if not len(defined := value.without[np.isfinite(value.without)]):
        return None
    low, high = map(float, np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2]))
    return Interval(float(value), n, low, high, over="resampled stimuli")


def finite(values: BySeed) -> BySeed:
    return {seed: value for seed, value in values.items() if math.isfinite(value)}


def mean(values: Iterable[float]) -> float:
    """It keeps folds, as `signed_sum` does, if every value has them."""
    sample, unit = _in_range(values := list(values))
    centre = statistics.fmean(sample) * unit if all(map(math.isfinite, sample)) else sum(sample)
    return with_folds(centre, lambda *each: sum(each) / len(each), *values)


def _in_range(values: Iterable[float]) -> tuple[list[float], float]:
    """The values in a unit in which their sums and squares cannot overflow, and that unit."""
    sample = list(map(float, values))
    unit = HUGE if max(map(abs, sample), default=0) > HUGE**0.75 else 1.0
    return [value / unit for value in sample], unit


def signed_sum(terms: Iterable[tuple[float, float]]) -> float:
    """The sum of weight × value, in which terms that cancel but for rounding give exactly 0."""
    terms = list(terms)
    products = [float(weight) * float(value) for weight, value in terms]
    total = sum(products)
    cancels = math.isfinite(total) and abs(total) <= ROUNDING * max(map(abs, products))
    weights, values = zip(*terms, strict=True)
    return with_folds(0.0 if cancels else total, lambda *each: np.dot(weights, each), *values)
