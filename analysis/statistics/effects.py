"""Main effects and two-way interactions, as contrasts paired by seed."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import polars as pl

from analysis.statistics.comparisons import Comparison, Factors, Sample, comparisons, terms
from analysis.statistics.fitted import fitted
from study.spec.wording import count, some
from study.stats.interval import BySeed, Interval, interval_of, mean, signed_sum
from study.store.manifest import Label, cell_name

NAMED = 4
ALIASES = 15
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
    "over": pl.String,
}
RESAMPLED = "The interval is over resampled stimuli, the same for each cell, and there is no p."

Run = tuple[Mapping[str, Label], int, float | None, str | None]
"""Its levels, its seed, its value, and why it has no finite value, if so."""


@dataclass(frozen=True)
class Effect:
    comparison: Comparison
    """With only the matches that the estimate uses."""
    by_seed: BySeed
    corners: list[BySeed]
    """The mean at each of the comparison's corners. A fitted effect has none."""
    interval: Interval
    notes: list[str]
    p_holm: float | None = None


@dataclass(frozen=True)
class Effects:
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
                "over": None if effect.interval.low is None else effect.interval.over,
            }
            for effect in self.effects
        ]
        return pl.DataFrame(rows, COLUMNS)


def effects_of(
    declared: Mapping[str, Sequence[Label]],
    runs: Iterable[Run],
    notes: Sequence[str] = (),
    one_runs: Container[int] = (),
) -> Effects:
    """Each factor's first level is its reference. `one_runs` are cells' places, as in `Sample`."""
    factors, cells, absent = _samples(declared, runs)
    cells = [replace(cell, is_one_run=cell.place in one_runs) for cell in cells]
    notes = [
        f"Left out, {count(len(trials), 'trial')} {why}: {some(trials, NAMED, '; ')}."
        for why, trials in absent.items()
    ] + list(notes)
    found, unmatched, unmeasured = [], [], []
    for term in terms(factors, cells):
        planned = list(comparisons({factor: factors[factor] for factor in term}, cells))
        if not planned:
            unmatched.append(term)
        elif len(term) == 1:
            notes += _levels_apart(cells, term[0], planned)
        for comparison in planned:
            if effect := _estimate(comparison, factors):
                found.append(effect)
            else:
                unmeasured.append(f"{comparison.term} ({comparison.contrast})")
    if any(len(term) == 1 for term in unmatched):
        seeds = _seeds_to_use([set(cell.values) for cell in cells])
        used = [cell for cell in cells if seeds and cell.values.keys() >= seeds]
        lacking = f"Without {len(cells) - len(used)} of {len(cells)} cells, which lack results."
        for comparison, weighted, aliases in fitted(factors, used, unmatched):
            said = ["Fitted by least squares.", *([lacking] if len(used) < len(cells) else [])]
            said += [f"Aliased with {some([*aliases.values()], ALIASES)}."] if aliases else []
            found.append(_measure(comparison, weighted, seeds, said))
            unmatched = [term for term in unmatched if term not in (comparison.factors, *aliases)]
        found.sort(key=lambda effect: len(effect.comparison.factors))
    if unmatched:
        named = ", ".join(map(":".join, unmatched))
        notes.append(f"The design has no cells that differ only in: {named}.")
    if unmeasured:
        notes.append(f"No results to estimate: {some(unmeasured, NAMED, '; ')}.")
    if not (found or unmatched or unmeasured):
        notes.append("No factor has two levels, so there is nothing to compare.")
    return Effects(_with_holm(found), notes)


def _samples(
    declared: Mapping[str, Sequence[Label]], runs: Iterable[Run]
) -> tuple[Factors, list[Sample], dict[str, list[str]]]:
    """The levels' names, the cells, and by reason the runs that have no finite value."""
    names = {}
    for factor, given in declared.items():
        spell = str if len({*map(str, given)}) == len(given) else repr
        names[factor] = {level: spell(level) for level in given}
    cells: dict[tuple[str | None, ...], Sample] = {}
    absent = defaultdict(list)
    for labels, seed, value, why in runs:
        levels = {factor: names[factor][labels[factor]] for factor in names if factor in labels}
        cell = cells.setdefault(tuple(map(levels.get, names)), Sample(len(cells), levels, [], {}))
        cell.seeds.append(seed)
        if value is not None and math.isfinite(value):
            cell.values[seed] = value
        else:
            absent[why or "with no finite value"].append(
                f"{cell_name(levels)} seed={seed}".lstrip()
            )
    return {factor: [*names[factor].values()] for factor in names}, [*cells.values()], absent


def _estimate(comparison: Comparison, factors: Factors) -> Effect | None:
    complete = [set.intersection(*(set(c.values) for c in match)) for match in comparison.matches]
    if not (seeds := _seeds_to_use(complete)):
        return None
    used = [match for match, has in zip(comparison.matches, complete, strict=True) if has >= seeds]
    kept = replace(comparison, matches=used)
    notes = list(_scope(factors, kept))
    if lacking := len(complete) - len(used):
        notes.append(f"Without {lacking} of {len(complete)} sets of cells, which lack results.")
    signed = (pair for match in used for pair in zip(comparison.signs, match, strict=True))
    return _measure(kept, [(s / len(used), cell) for s, cell in signed], seeds, notes)


def _measure(
    comparison: Comparison, weighted: list[tuple[float, Sample]], seeds: set[int], notes: list[str]
) -> Effect:
    if dropped := [str(seed) for seed in weighted[0][1].seeds if seed not in seeds]:
        notes.append(f"Without seed {some(dropped, 10)}, which some cell lacks.")
    if len(seeds) > 1 and all(cell.is_one_run for _, cell in weighted):
        seeds = {min(seeds)}
        notes.append("Seeds change nothing in its cells, so each counts as one run.")
    by_seed = {
        seed: signed_sum((weight, cell.values[seed]) for weight, cell in weighted)
        for seed in sorted(seeds)
    }
    corners = [
        {seed: mean(cell.values[seed] for cell in corner) for seed in by_seed}
        for corner in zip(*comparison.matches, strict=True)
    ]
    interval = interval_of(by_seed.values())
    if interval.over == "resampled stimuli":
        notes.append(RESAMPLED)
    elif interval.has_no_width:
        notes.append("Every seed gives the same value, so there is no p.")
    return Effect(comparison, by_seed, corners, interval, notes)


def _seeds_to_use(complete: list[set[int]]) -> set[int]:
    """Every seed must average the same cells. Seeds are given up first, down to two, then cells."""
    measured = [seeds for seeds in complete if len(seeds) > 1]
    shared = set.intersection(*measured) if measured else set()
    return shared if len(shared) > 1 else max(complete, key=len)


def _scope(factors: Factors, comparison: Comparison) -> Iterator[str]:
    """Where the estimate is not an even average over all levels of the other factors."""
    only, conditional, crossed = [], [], 1
    cells = [cell for match in comparison.matches for cell in match]
    for factor in (factor for factor in factors if factor not in comparison.factors):
        used = {cell.levels[factor] for cell in cells if factor in cell.levels}
        crossed *= len(used) or 1
        named = f"{factor}={some([level for level in factors[factor] if level in used], NAMED)}"
        if any(len({factor in cell.levels for cell in match}) > 1 for match in comparison.matches):
            conditional.append(named)
        elif used and len(used) < len(factors[factor]):
            only.append(named)
    if only:
        yield f"Only at {'; '.join(only)}."
    elif crossed != len(comparison.matches):
        yield f"Over the {len(comparison.matches)} combinations of other factors that allow it."
    if conditional:
        yield f"Averaged over {'; '.join(conditional)}, which only one side has."


def _levels_apart(cells: list[Sample], factor: str, planned: list[Comparison]) -> Iterator[str]:
    levels = [cell.levels[factor] for cell in cells if factor in cell.levels]
    if len(levels) < len(cells):
        yield f"{factor} applies to {len(levels):,} of {count(len(cells), 'cell')}."
    compared = {level for comparison in planned for level in comparison.steps[0]}
    if apart := [level for level in dict.fromkeys(levels) if level not in compared]:
        yield f"No cell differs only in {factor} from those at {some(apart, NAMED)}."


def _with_holm(effects: list[Effect]) -> list[Effect]:
    """The family is every contrast of this study and metric that has a p."""
    tested = {place: e.interval.p for place, e in enumerate(effects) if e.interval.p is not None}
    ranked = sorted(tested, key=tested.__getitem__)
    scaled = (min(1.0, tested[place] * (len(ranked) - rank)) for rank, place in enumerate(ranked))
    p_holm = dict(zip(ranked, accumulate(scaled, max), strict=True))
    return [replace(effect, p_holm=p_holm.get(place)) for place, effect in enumerate(effects)]
