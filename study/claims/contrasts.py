"""One contrast, measured on paired seeds, and what several make of a claim."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from study.spec.claims import Claim, Contrast
from study.spec.folds import Folded, with_folds
from study.stats.interval import BySeed, Interval, Luck, luck_of, mean, signed_sum, t_interval
from study.stats.rounding import with_interval
from study.stats.summary import CONFIDENCE

Word = Literal["supported", "contradicted", "inconclusive", "not run"]
WORDS: tuple[Word, ...] = ("supported", "contradicted", "inconclusive", "not run")
Stop = Literal["cap", "budget", "blocked", "futile", "pictures", "one_run"]


@dataclass(frozen=True)
class ContrastFinding:
    """One contrast, measured. A ratio's numbers are ratios again, not logarithms."""

    contrast: Contrast
    word: Word = "not run"
    interval: Interval | None = None
    means: list[float] = field(default_factory=list)
    """Each term's, over the seeds that the interval uses."""
    values: BySeed = field(default_factory=dict)
    """The contrast's own, by the first term's seed."""
    widened: Interval | None = None
    """For the number of contrasts in the rule. Only this one can contradict."""
    luck: Luck = field(default_factory=Luck)

    @property
    def agreement(self) -> str:
        """How many of its seeds lie, each by itself, where the claim says."""
        above, below = self.bounds
        agree = sum(above < value < below for value in self.sums)
        return f"{agree} of {len(self.values)}" if self.values else ""

    @property
    def sums(self) -> list[float]:
        """The values as the interval is worked out on them: a ratio's as logarithms."""
        return list(map(math.log if self.contrast.ratio else float, self.values.values()))

    @property
    def bounds(self) -> tuple[float, float]:
        return _bounds(self.contrast)

    def in_words(self, percent: bool) -> str:
        """Its estimate and interval. A ratio is never in per cent."""
        return (
            with_interval(self.interval, percent and not self.contrast.ratio)
            if self.interval
            else ""
        )

    @property
    def unjudged(self) -> "ContrastFinding":
        return self if self.word == "not run" else replace(self, word="inconclusive")

    @property
    def paper(self) -> float | None:
        cited = [(t.sign, t.score.paper) for t in self.contrast.terms if t.score.paper is not None]
        if len(cited) < len(self.contrast.terms):
            return None
        if not self.contrast.ratio:
            return signed_sum(cited)
        positive = all(value > 0 for _, value in cited)
        return math.prod(value**sign for sign, value in cited) if positive else None


@dataclass(frozen=True)
class Decision:
    """Where a claim's rule stands."""

    word: Word
    findings: list[ContrastFinding]
    look: int | None = None
    """The last that the sequential rule has made."""
    stop: Stop | None = None
    next_look: int | None = None
    """Only while the claim is waiting for seeds."""
    stuck: dict[int, int] = field(default_factory=dict)
    """By place, the contrasts that no seeds can take further, and the look that showed it."""

    @property
    def unsettled(self) -> list[Contrast]:
        """Those that more seeds are for."""
        free = (finding for place, finding in enumerate(self.findings) if place not in self.stuck)
        return [f.contrast for f in free if f.word in ("inconclusive", "not run")]


def paired(
    by_term: Sequence[BySeed], planned: Sequence[range], in_order: bool = False
) -> list[BySeed]:
    """By the first term's seed. Seeds that all have planned pair up, then the others in order.

    A search's winner runs on later seeds than an untuned cell. Runs that share no seed are
    independent, so any pairing that is fixed beforehand gives a valid interval.
    """
    shared = set() if in_order else set.intersection(*map(set, planned))
    orders = [sorted(seeds, key=lambda seed: seed not in shared) for seeds in planned]
    return [
        {pair: values[seed] for pair, seed in zip(orders[0], order, strict=False) if seed in values}
        for values, order in zip(by_term, orders, strict=True)
    ]


def measure(
    contrast: Contrast, by_term: Sequence[BySeed], in_rule: int, confidence: float = CONFIDENCE
) -> ContrastFinding:
    terms = [(term.sign, values) for term, values in zip(contrast.terms, by_term, strict=True)]
    seeds = sorted(set.intersection(*(set(values) for _, values in terms)))
    if not seeds:
        return ContrastFinding(contrast)
    means = [mean(float(values[seed]) for seed in seeds) for _, values in terms]
    least = 0 if contrast.ratio else -math.inf
    if not all(values[seed] > least for _, values in terms for seed in seeds):
        return ContrastFinding(contrast, "inconclusive", None, means)
    there = _logarithm if contrast.ratio else lambda value: value
    sums = [signed_sum((sign, there(values[seed])) for sign, values in terms) for seed in seeds]
    if not all(map(_is_defined, sums)):
        return ContrastFinding(contrast, "inconclusive", None, means)
    plain = t_interval(sums, confidence)
    widened = plain if in_rule == 1 else t_interval(sums, 1 - (1 - confidence) / in_rule)
    (above, below), luck = _bounds(contrast), luck_of(sums)
    word: Word = "inconclusive"
    if plain.low is not None and plain.high is not None:
        assert widened.low is not None and widened.high is not None
        if above < plain.low and plain.high < below:
            word = "supported"
        elif widened.high < above or below < widened.low:
            word = "contradicted"
    if contrast.ratio:
        sums, plain, widened = list(map(math.exp, sums)), plain.exponential, widened.exponential
    by_seed = dict(zip(seeds, map(float, sums), strict=True))
    return ContrastFinding(contrast, word, plain, means, by_seed, widened, luck)


def _logarithm(value: float) -> float:
    return with_folds(math.log(value), np.log, value)


def _is_defined(value: float) -> bool:
    """A score that hangs on one fold must not pass with the narrower interval over seeds."""
    without = value.without if isinstance(value, Folded) and not value.drawn_from else 0
    return math.isfinite(value) and bool(np.isfinite(without).all())


def _bounds(contrast: Contrast) -> tuple[float, float]:
    there = math.log if contrast.ratio else float
    above = -math.inf if contrast.above is None else there(contrast.above)
    return above, math.inf if contrast.below is None else there(contrast.below)


def decide_at_once(
    claim: Claim,
    read: Callable[[Contrast], Sequence[BySeed]],
    blocked: Callable[[Contrast, None], bool],
) -> Decision:
    """On all the seeds that there are, where their number was fixed beforehand."""
    findings = [measure(contrast, read(contrast), len(claim.rule)) for contrast in claim.rule]
    findings = [f.unjudged if blocked(f.contrast, None) else f for f in findings]
    words: list[Word] = [finding.word for finding in findings]
    strongest_first: list[Word] = ["not run", "contradicted", "inconclusive", "supported"]
    return Decision(min(words, key=strongest_first.index), findings)
