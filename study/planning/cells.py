"""A grid's cells as the table will name them, and the subset that --only picks."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from study.spec.errors import Mistake, unknown
from study.spec.grids import MAX_TRIALS, Grid, Levels
from study.store.manifest import TABLE_COLUMNS, Label

SUMMARY_COLUMNS = ("n_seeds", "estimate", "ci_low", "ci_high")
Labels = dict[str, Label]


@dataclass(frozen=True)
class Design:
    factors: dict[str, list[Label]]
    """Each factor's levels in their declared order, all of one type."""
    cells: list[tuple[Levels, Labels]]


def enumerate_cells(grid: Grid, seeds: int) -> Design:
    if grid.size * seeds > MAX_TRIALS:
        raise Mistake(
            f"The space has {grid.size * seeds:,} trials ({grid.size:,} cells × {seeds:,} seeds), "
            f"and the limit is {MAX_TRIALS:,}."
        )
    if grid.size == 0:
        empty = [factor for factor, levels in grid.declared if not levels]
        cause = f"the factor {empty[0]!r} has no levels" if empty else "its filter keeps no cell"
        raise Mistake(f"The grid is empty: {cause}.")
    for factor in grid.factors:
        if factor in TABLE_COLUMNS + SUMMARY_COLUMNS:
            raise Mistake(f"A factor cannot be called {factor!r}: results have such a column.")

    declared: dict[str, list[Label]] = {factor: [] for factor in grid.factors}
    for factor, given in grid.declared:
        declared[factor] += map(label_of, given)
    casts = {factor: _common_type(labels) for factor, labels in declared.items()}

    def cast(factor: str, label: Label) -> Label:
        return None if label is None else casts[factor](label)

    cells: dict[tuple[Label, ...], tuple[Levels, Labels]] = {}
    for levels in grid:
        labels = {factor: cast(factor, label_of(level)) for factor, level in levels.items()}
        same, _ = cells.setdefault(tuple(map(labels.get, declared)), (levels, labels))
        if same != levels:
            raise Mistake(f"Two cells would look alike in the table: {same} and {levels}.")
    factors = {}
    for factor, order in declared.items():
        used = {labels[factor] for _, labels in cells.values() if factor in labels}
        ordered = dict.fromkeys(cast(factor, label) for label in order)
        factors[factor] = [label for label in ordered if label in used]
    return Design(factors, list(cells.values()))


def pick_cells(design: Design, only: Iterable[str]) -> list[bool]:
    """Whether each cell meets every `FACTOR=A,B`."""
    wanted: dict[str, set[Label]] = {}
    for condition in only:
        factor, texts = split_assignment(condition, "--only", "FACTOR=A,B")
        if factor not in design.factors:
            raise unknown("factor", factor, design.factors)
        levels = design.factors[factor]
        # A comma inside a level, as in (64, 64), does not end it.
        parts = [texts] if texts in levels else re.split(r",(?![^()\[\]]*[)\]])", texts)
        wanted.setdefault(factor, set()).update(_find(factor, text, levels) for text in parts)
    picked = [
        all(factor in labels and labels[factor] in wanted[factor] for factor in wanted)
        for _, labels in design.cells
    ]
    if not any(picked):
        raise Mistake(f"No cell meets --only {' and '.join(only)}.")
    return picked


def split_assignment(text: str, flag: str, form: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise Mistake(f"{flag} takes {form}, not {text!r}.")
    return name.strip(), value


def label_of(level: Any) -> Label:
    if isinstance(level, float) and math.isnan(level):
        raise Mistake("A level cannot be NaN. Use None for 'not set'.")
    if isinstance(name := getattr(level, "name", getattr(level, "__name__", None)), str):
        return str(level) if hasattr(level, "__fspath__") else name
    return level if isinstance(level, bool | int | float | str | None) else str(level)


def _common_type(labels: list[Label]) -> type:
    kinds = {type(label) for label in labels if label is not None}
    if any(isinstance(label, int) and abs(label) >= 2**63 for label in labels):
        return str
    if kinds == {int, float}:
        return float
    return kinds.pop() if len(kinds) == 1 else str


def _find(factor: str, text: str, levels: list[Label]) -> Label:
    for spelling in (str, lambda value: str(value).replace(" ", "").lower()):
        for level in levels:
            if spelling(level) == spelling(text):
                return level
    with suppress(ValueError):
        if float(text) in levels:
            return float(text)
    raise unknown(f"level of {factor}", text, levels)
