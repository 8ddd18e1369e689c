"""Main effects and two-way interactions, as contrasts paired by seed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import polars as pl

from analysis.results import BySeed, Results
from analysis.runs import Runs
from analysis.statistics import stimuli
from analysis.statistics.comparisons import Comparison, Match, comparisons, terms
from study.design.evidence import finite
from study.spec.errors import Mistake, unknown
from study.spec.wording import count, some
from study.stats.interval import Interval, mean, signed_sum, t_interval
from study.store.manifest import Manifest

NAMED = 4
COLUMNS = {
    "term": pl.String,
    "contrast": pl.String,
    "estimate": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "n": pl.Int64,
    "p": pl.Float64,
    "p_holm": pl.Float64,
    "note": pl.String,
}


@dataclass(frozen=True)
class Effect:
    comparison: Comparison
    """With only the matches that the estimate uses."""
    by_seed: BySeed
    corners: list[BySeed]
    interval: Interval
    notes: list[str]
    p_holm: float | None = None


@dataclass(frozen=True)
class Effects:
    metric: str
    effects: list[Effect]
    notes: list[str]

    @property
    def frame(self) -> pl.DataFrame:
        rows = [
            {
                "term": effect.comparison.term,
                "contrast": effect.comparison.contrast,
                **vars(effect.interval),
                "p_holm": effect.p_holm,
                "note": " ".join(effect.notes),
            }
            for effect in self.effects
        ]
        return pl.DataFrame(rows, COLUMNS)


def effects_of(results: Results | Runs, metric: str) -> Effects:
    manifest = results.manifest
    if not results.metrics:
        what = "winner's confirmation" if manifest.search else "trial"
        raise Mistake(f"No {what} of {manifest.study} has finished yet.")
    if metric not in results.metrics:
        raise unknown("metric", metric, results.metrics)
    found, notes, unmatched, unmeasured = [], list(_absences(results, metric)), [], []
    notes += results.notes if isinstance(results, Runs) else []
    for factors in terms(manifest):
        planned = list(comparisons(manifest, factors))
        if not planned:
            unmatched.append(":".join(factors))
        elif len(factors) == 1:
            notes += _levels_apart(manifest, factors[0], planned)
        for comparison in planned:
            if effect := estimate(results, metric, comparison):
                found.append(effect)
            else:
                unmeasured.append(f"{comparison.term} ({comparison.contrast})")
    if manifest.sequential:
        notes.append(
            "The results chose each cell's number of seeds (--until-decided). An effect uses the "
            "seeds that all of its cells have, and its interval is not adjusted for that choice."
        )
    if not terms(manifest):
        notes.append("No factor has two levels, so there is nothing to compare.")
    if unmatched:
        notes.append(f"The design has no cells that differ only in: {', '.join(unmatched)}.")
    if unmeasured:
        notes.append(f"No results to estimate: {some(unmeasured, NAMED, '; ')}.")
    return Effects(metric, _with_holm(found), notes)


def estimate(results: Results | Runs, metric: str, comparison: Comparison) -> Effect | None:
    values = [[finite(results.values(cell, metric)) for cell in m] for m in comparison.matches]
    complete = [set.intersection(*map(set, match)) for match in values]
    seeds = _seeds_to_use(complete)
    if not seeds:
        return None
    used = [place for place, own in enumerate(complete) if own >= seeds]
    corners = [
        {seed: mean(values[place][corner][seed] for place in used) for seed in seeds}
        for corner in range(len(comparison.signs))
    ]
    by_seed = {
        seed: signed_sum(zip(comparison.signs, (c[seed] for c in corners), strict=True))
        for seed in sorted(seeds)
    }
    interval = t_interval(by_seed.values())
    kept = replace(comparison, matches=[comparison.matches[place] for place in used])
    notes = list(_scope(results.manifest, kept))
    if interval.n == 1 and isinstance(results, Results):
        weights = [sign / len(used) for sign in comparison.signs]
        cells = [pair for match in kept.matches for pair in zip(weights, match, strict=True)]
        if resampled := stimuli.over_stimuli(results, metric, cells):
            return Effect(kept, by_seed, corners, resampled, [*notes, stimuli.NOTE])
    if lacking := len(complete) - len(used):
        notes.append(f"Without {lacking} of {len(complete)} sets of cells, which lack results.")
    if dropped := [str(seed) for seed in comparison.matches[0][0].seeds if seed not in seeds]:
        notes.append(f"Without seed {some(dropped, 10)}, which some cell lacks.")
    if interval.has_no_width:
        notes.append("Every seed gives the same value, so there is no p.")
    return Effect(kept, by_seed, corners, interval, notes)


def _seeds_to_use(complete: list[set[int]]) -> set[int]:
    """Every seed must average the same cells. Seeds are given up first, down to two, then cells."""
    measured = [seeds for seeds in complete if len(seeds) > 1]
    shared = set.intersection(*measured) if measured else set()
    return shared if len(shared) > 1 else max(complete, key=len)


def _scope(manifest: Manifest, comparison: Comparison) -> Iterator[str]:
    """Where the estimate is not an even average over all levels of the other factors."""
    only, conditional = [], []
    for factor, levels in manifest.factors.items():
        if factor in comparison.factors:
            continue
        cells = [cell for match in comparison.matches for cell in match]
        used = {cell.levels[factor] for cell in cells if factor in cell.levels}
        named = some([str(level) for level in levels if level in used], NAMED)
        if any(_lacked_by_some(match, factor) for match in comparison.matches):
            conditional.append(f"{factor}={named}")
        elif used and len(used) < len(levels):
            only.append(f"{factor}={named}")
    if only:
        yield f"Only at {'; '.join(only)}."
    elif not _is_crossed(comparison):
        yield f"Over the {len(comparison.matches)} combinations of other factors that allow it."
    if conditional:
        yield f"Averaged over {'; '.join(conditional)}, which only one side has."


def _lacked_by_some(match: Match, factor: str) -> bool:
    return len({factor in cell.levels for cell in match}) > 1


def _is_crossed(comparison: Comparison) -> bool:
    levels = defaultdict(set)
    for match in comparison.matches:
        for factor, level in (item for cell in match for item in cell.levels.items()):
            levels[factor].add(level)
    combined = 1
    for factor in levels.keys() - set(comparison.factors):
        combined *= len(levels[factor])
    return combined == len(comparison.matches)


def _levels_apart(manifest: Manifest, factor: str, planned: list[Comparison]) -> Iterator[str]:
    having = [cell for cell in manifest.cells if factor in cell.levels]
    if len(having) < len(manifest.cells):
        yield f"{factor} applies to {len(having):,} of {count(len(manifest.cells), 'cell')}."
    compared = {level for comparison in planned for level in comparison.steps[0]}
    apart = dict.fromkeys(str(c.levels[factor]) for c in having if c.levels[factor] not in compared)
    if apart:
        yield f"No cell differs only in {factor} from those at {some(list(apart), NAMED)}."


def _absences(results: Results | Runs, metric: str) -> Iterator[str]:
    absent = defaultdict(list)
    for cell in results.manifest.cells:
        present = finite(results.values(cell, metric))
        for seed in cell.seeds:
            if seed not in present:
                why = results.why_absent(cell, seed, metric)
                absent[why].append(cell.trial_name(seed))
    for why, labels in absent.items():
        yield f"Left out, {count(len(labels), 'trial')} {why}: {some(labels, NAMED, '; ')}."


def _with_holm(effects: list[Effect]) -> list[Effect]:
    """The family is every contrast of this study and metric that has a p."""
    tested = {place: e.interval.p for place, e in enumerate(effects) if e.interval.p is not None}
    ranked = sorted(tested, key=tested.__getitem__)
    scaled = (min(1.0, tested[place] * (len(ranked) - rank)) for rank, place in enumerate(ranked))
    p_holm = dict(zip(ranked, accumulate(scaled, max), strict=True))
    return [replace(effect, p_holm=p_holm.get(place)) for place, effect in enumerate(effects)]
