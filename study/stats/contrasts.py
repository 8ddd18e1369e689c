"""One contrast, measured on paired seeds, and what several make of a claim."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from study.spec.claims import Contrast
from study.stats.interval import Interval, signed_sum, t_interval
from study.stats.summary import CONFIDENCE

BySeed = dict[int, float]
Word = Literal["supported", "contradicted", "inconclusive", "not run"]
WORDS: tuple[Word, ...] = ("supported", "contradicted", "inconclusive", "not run")


@dataclass(frozen=True)
class Finding:
    """One contrast, measured. A ratio's numbers are ratios again, not logarithms."""

    contrast: Contrast
    word: Word = "not run"
    interval: Interval | None = None
    means: list[float] = field(default_factory=list)
    """Each term's, over the seeds that the interval uses."""

    @property
    def paper(self) -> float | None:
        cited = [(t.sign, t.score.paper) for t in self.contrast.terms if t.score.paper is not None]
        if len(cited) < len(self.contrast.terms):
            return None
        if not self.contrast.ratio:
            return signed_sum(cited)
        positive = all(value > 0 for _, value in cited)
        return math.prod(value**sign for sign, value in cited) if positive else None


def paired(by_term: Sequence[BySeed], planned: Sequence[range]) -> list[BySeed]:
    """By pair: first the seeds that every term has planned, then each term's others in order.

    A search's winner runs on later seeds than an untuned cell. Runs that share no seed are
    independent, so any pairing that is fixed beforehand gives a valid interval.
    """
    shared = set.intersection(*map(set, planned))
    orders = (sorted(seeds, key=lambda seed: seed not in shared) for seeds in planned)
    return [
        {pair: values[seed] for pair, seed in enumerate(order) if seed in values}
        for values, order in zip(by_term, orders, strict=True)
    ]


def measure(contrast: Contrast, by_term: Sequence[BySeed], in_rule: int) -> Finding:
    terms = [(term.sign, values) for term, values in zip(contrast.terms, by_term, strict=True)]
    seeds = sorted(set.intersection(*(set(values) for _, values in terms)))
    if not seeds:
        return Finding(contrast)
    means = [statistics.fmean(values[seed] for seed in seeds) for _, values in terms]
    least = 0 if contrast.ratio else -math.inf
    if not all(values[seed] > least for _, values in terms for seed in seeds):
        return Finding(contrast, "inconclusive", None, means)
    there = math.log if contrast.ratio else float
    sums = [signed_sum((sign, there(values[seed])) for sign, values in terms) for seed in seeds]
    plain, widened = t_interval(sums), t_interval(sums, 1 - (1 - CONFIDENCE) / in_rule)
    above = -math.inf if contrast.above is None else there(contrast.above)
    below = math.inf if contrast.below is None else there(contrast.below)
    shown = plain.exponential if contrast.ratio else plain
    if plain.low is None or plain.high is None or widened.low is None or widened.high is None:
        return Finding(contrast, "inconclusive", shown, means)
    word: Word = "inconclusive"
    if above < plain.low and plain.high < below:
        word = "supported"
    elif widened.high < above or below < widened.low:
        word = "contradicted"
    return Finding(contrast, word, shown, means)


def combined(words: list[Word]) -> Word:
    strongest_first: list[Word] = ["not run", "contradicted", "inconclusive", "supported"]
    return min(words, key=strongest_first.index)
