"""The sequential rule: looks at growing numbers of seeds, until a claim is decided."""

import functools
import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np

from study.claims.contrasts import ContrastFinding, Decision, measure
from study.spec.claims import LOOKS, Claim, Contrast
from study.stats.interval import BySeed
from study.stats.summary import t_margin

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
    futile_below: float = FUTILE_BELOW,
) -> Decision:
    """`read` gives each term's values on a look's seeds, so the order of trials changes nothing."""
    looks, in_rule = looks_of(claim, cap), len(claim.rule)
    findings, made = [ContrastFinding(contrast) for contrast in claim.rule], None
    for look in looks:
        unsettled = {
            place: measure(finding.contrast, read(finding.contrast, look), in_rule, CONFIDENCE)
            for place, finding in enumerate(findings)
            if finding.word != "supported"
        }
        undefined = any(finding.means and not finding.interval for finding in unsettled.values())
        stuck = undefined or any(blocked(finding.contrast, look) for finding in unsettled.values())
        if stuck or any(len(finding.values) < look for finding in unsettled.values()):
            if made is None:
                findings = [finding.unjudged for finding in unsettled.values()]
            if stuck:
                return Decision("inconclusive", findings, made, "blocked")
            begun = all(finding.values for finding in findings)
            return Decision("inconclusive" if begun else "not run", findings, made, None, look)
        findings, made = (
            [unsettled.get(place, finding) for place, finding in enumerate(findings)],
            look,
        )
        words = {finding.word for finding in findings}
        if "contradicted" in words or words == {"supported"}:
            return Decision(
                "contradicted" if "contradicted" in words else "supported", findings, look
            )
        later = tuple(seeds for seeds in looks if seeds > look)
        if later and futile_below and chance_of_a_decision(findings, later) < futile_below:
            return Decision("inconclusive", findings, look, "futile")
    return Decision("inconclusive", findings, made, "cap")


def chance_of_a_decision(findings: Sequence[ContrastFinding], later: tuple[int, ...]) -> float:
    """At most, since contrasts may be correlated: the least likely to hold, or any to fail."""
    chances = [
        _chances(tuple(finding.sums), *finding.bounds, later, len(findings))
        for finding in findings
        if finding.word == "inconclusive"
    ]
    return min(holds for holds, _ in chances) + sum(fails for _, fails in chances)


@functools.lru_cache(maxsize=1024)
def _chances(
    sums: tuple[float, ...], above: float, below: float, later: tuple[int, ...], in_rule: int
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
        plain, wide = (deviation * margin for margin in _margins(look, in_rule))
        unsettled = ~(holds | fails)
        holds |= unsettled & (above < mean - plain) & (mean + plain < below)
        fails |= unsettled & ((mean + wide < above) | (below < mean - wide))
    return float(holds.mean()), float(fails.mean())


def seeds_needed(findings: Sequence[ContrastFinding]) -> float:
    """For four chances in five, if the means and spreads stay as they are. It may be infinite."""
    counts = np.arange(LOOKS[0], MOST_SEEDS_FORECAST + 1)
    margins = [margin + POWER / np.sqrt(counts) for margin in _margins(counts, len(findings))]
    to_hold: list[float] = []
    to_fail = [math.inf]
    for finding in (finding for finding in findings if finding.word == "inconclusive"):
        mean, deviation = statistics.fmean(finding.sums), statistics.stdev(finding.sums)
        above, below = finding.bounds
        inside = min(mean - above, below - mean)
        for found, room, margin in zip((to_hold, to_fail), (inside, -inside), margins, strict=True):
            enough = counts[(deviation * margin < room) & (counts > len(finding.sums))]
            found.append(float(enough[0]) if len(enough) else math.inf)
    return min(max(to_hold, default=LOOKS[0]), *to_fail)


def _margins(seeds: int | np.ndarray, in_rule: int) -> tuple[np.ndarray, np.ndarray]:
    return t_margin(seeds, CONFIDENCE), t_margin(seeds, 1 - (1 - CONFIDENCE) / in_rule)
