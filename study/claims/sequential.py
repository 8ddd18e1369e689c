"""The sequential rule: looks at growing numbers of seeds, until a claim is decided."""

import functools
import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from study.claims.contrasts import ContrastFinding, Decision, Stop, measure
from study.spec.claims import LOOKS, Claim, Contrast
from study.stats.interval import BySeed, Luck

CONFIDENCE = 0.99
FUTILE_BELOW = 0.1
DRAWS = 4000
# The normal quantile at which an interval has four chances in five of settling.
POWER = 0.84
MOST_SEEDS_FORECAST = 10_000


def looks_of(claim: Claim, cap: int) -> list[int]:
    return [look for look in LOOKS if claim.first_look <= look <= cap]


def decide(
    claim: Claim,
    cap: int,
    read: Callable[[Contrast, int], Sequence[BySeed]],
    blocked: Callable[[Contrast, int], bool] = lambda *_: False,
    is_one_run: Callable[[Contrast], bool] = lambda _: False,
    futile_below: float = FUTILE_BELOW,
) -> Decision:
    """`read` gives each term's values on a look's seeds, so the order of trials changes nothing."""
    looks, in_rule = looks_of(claim, cap), len(claim.rule)
    findings, made = [ContrastFinding(contrast) for contrast in claim.rule], None
    stuck: dict[int, int] = {}
    why: Stop = "one_run"
    later: tuple[int, ...] = ()
    for look in looks:
        fresh = {
            place: measure(finding.contrast, read(finding.contrast, look), in_rule, CONFIDENCE)
            for place, finding in enumerate(findings)
            if finding.word != "supported" and place not in stuck
        }
        if made is None:
            findings = [finding.unjudged for finding in fresh.values()]
        for place, finding in list(fresh.items()):
            if (finding.means and not finding.interval) or blocked(finding.contrast, look):
                stuck[place], why = look, "blocked"
                del fresh[place]
        short = {place for place, finding in fresh.items() if len(finding.values) < look}
        if not all(fresh[place].values and is_one_run(claim.rule[place]) for place in short):
            begun = all(f.values or place in stuck for place, f in enumerate(findings))
            return Decision(
                "inconclusive" if begun else "not run", findings, made, None, look, stuck
            )
        findings = [fresh.get(place, finding) for place, finding in enumerate(findings)]
        made = look if fresh else made
        stuck |= {place: look for place in short if fresh[place].word == "inconclusive"}
        words = {finding.word for finding in findings}
        if "contradicted" in words or words == {"supported"}:
            word = "contradicted" if "contradicted" in words else words.pop()
            return Decision(word, findings, look, stuck=stuck)
        going = [f for place, f in fresh.items() if f.word == "inconclusive" and place not in stuck]
        later = tuple(seeds for seeds in looks if seeds > look)
        if not going or not later:
            break
        if futile_below and chance_of_a_decision(going, later, in_rule, bool(stuck)) < futile_below:
            break
    if not stuck:
        why = "pictures" if needs_pictures(findings) else "futile" if later else "cap"
    return Decision("inconclusive", findings, made, why, stuck=stuck)


def chance_of_a_decision(
    going: Sequence[ContrastFinding], later: tuple[int, ...], in_rule: int = 1, stuck: bool = False
) -> float:
    """At most, since contrasts may be correlated: the least likely to hold, or any to fail."""
    chances = [_chances(tuple(f.sums), f.luck, *f.bounds, later, in_rule) for f in going]
    to_hold = 0 if stuck else min(holds for holds, _ in chances)
    return to_hold + sum(fails for _, fails in chances)


def needs_pictures(findings: Sequence[ContrastFinding]) -> bool:
    """Whether their share alone keeps it open, and outweighs the seeds' by the last look."""
    kept_open = False
    for finding in (f for f in findings if f.word == "inconclusive" and f.values):
        plain, wide = _margins(finding.luck, 0.0, LOOKS[-1], len(findings))
        if (inside := _inside(finding)) < -wide:
            return False
        if finding.luck.variance and inside <= plain:
            kept_open |= bool(finding.luck.variance > np.var(finding.sums) / LOOKS[-1])
    return kept_open


@functools.lru_cache(maxsize=1024)
def _chances(
    sums: tuple[float, ...],
    luck: Luck,
    above: float,
    below: float,
    later: tuple[int, ...],
    in_rule: int,
) -> tuple[float, float]:
    """Of holding and of failing, over the means and spreads that the seeds so far allow."""
    draw, n = np.random.default_rng(0), len(sums)
    spread = statistics.stdev(sums) * np.sqrt((n - 1) / draw.chisquare(n - 1, (DRAWS, 1)))
    centre = draw.normal(statistics.fmean(sums), spread / math.sqrt(n))
    paths = np.hstack(
        [np.tile(sums, (DRAWS, 1)), draw.normal(centre, spread, (DRAWS, later[-1] - n))]
    )
    holds, fails = np.zeros((2, DRAWS), bool)
    for look in later:
        mean, deviation = paths[:, :look].mean(1), paths[:, :look].std(1, ddof=1)
        plain, wide = _margins(luck, deviation, look, in_rule)
        unsettled = ~(holds | fails)
        holds |= unsettled & (above < mean - plain) & (mean + plain < below)
        fails |= unsettled & ((mean + wide < above) | (below < mean - wide))
    return float(holds.mean()), float(fails.mean())


def seeds_needed(findings: Sequence[ContrastFinding]) -> float:
    """For four chances in five, if the means and spreads stay as they are. It may be infinite."""
    counts = [_seeds_to_settle(f, len(findings)) for f in findings if f.word == "inconclusive"]
    to_hold = max((hold for hold, _ in counts), default=LOOKS[0])
    return min([to_hold, *(fail for _, fail in counts)])


def _seeds_to_settle(finding: ContrastFinding, in_rule: int) -> list[float]:
    """To hold, and to fail."""
    counts = np.arange(max(LOOKS[0], len(finding.values) + 1), MOST_SEEDS_FORECAST + 1)
    inside, deviation = _inside(finding), statistics.stdev(finding.sums)
    slack = deviation * POWER / np.sqrt(counts)
    margins = zip(
        (inside, -inside), _margins(finding.luck, deviation, counts, in_rule), strict=True
    )
    return [
        min(counts[margin + slack < room][:1].tolist(), default=math.inf)
        for room, margin in margins
    ]


def _inside(finding: ContrastFinding) -> float:
    """How far its mean lies within its bounds."""
    mean, (above, below) = statistics.fmean(finding.sums), finding.bounds
    return min(mean - above, below - mean)


def _margins(luck: Luck, deviation: Any, seeds: Any, in_rule: int) -> list[Any]:
    levels = CONFIDENCE, 1 - (1 - CONFIDENCE) / in_rule
    return [luck.margin(deviation, seeds, level) for level in levels]
