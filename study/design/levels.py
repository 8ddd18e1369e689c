"""A grid's rows as the table will name them, and the subset that --only picks."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from study.spec.errors import Mistake, unknown
from study.spec.grids import MAX_TRIALS, TABLE_COLUMNS, Grid, Levels
from study.store.manifest import Label, cell_name

SUMMARY_COLUMNS = ("n_seeds", "estimate", "ci_low", "ci_high")
# Wide enough for float32's rounding too.
ROUNDING = 1e-7
Labels = dict[str, Label]


@dataclass(frozen=True)
class Layout:
    factors: dict[str, list[Label]]
    """Each factor's levels in their declared order, all of one type."""
    rows: list[tuple[Levels, Labels]]
    twins: list[tuple[Levels, Levels]]
    """Rows that Python calls equal, such as 1 and 1.0. Only their configs can tell if they are."""


def lay_out(grid: Grid, seeds: int) -> Layout:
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
    twins = []
    for levels in grid:
        labels = {factor: cast(factor, label_of(level)) for factor, level in levels.items()}
        same, _ = cells.setdefault(tuple(map(labels.get, declared)), (levels, labels))
        if same != levels:
            raise look_alike(same, levels)
        if same is not levels and repr(same) != repr(levels):
            twins.append((same, levels))
    factors = {}
    for factor, order in declared.items():
        used = {labels[factor] for _, labels in cells.values() if factor in labels}
        ordered = dict.fromkeys(cast(factor, label) for label in order)
        factors[factor] = [label for label in ordered if label in used]
    return Layout(factors, list(cells.values()), twins)


def look_alike(one: Levels, other: Levels) -> Mistake:
    return Mistake(f"Two cells would look alike in the table: {one} and {other}.")


def pick_rows(layout: Layout, only: Mapping[str, Sequence[Any]]) -> list[bool]:
    """Whether each row has one of the given levels of every factor in `only`.

    A row that lacks a factor has the level None, as it does in the table.
    """
    wanted: dict[str, set[Label]] = {}
    for factor, given in only.items():
        if factor not in layout.factors:
            raise unknown("factor", factor, layout.factors)
        levels = layout.factors[factor]
        if None not in levels and any(factor not in labels for _, labels in layout.rows):
            levels = [*levels, None]
        texts = (text for level in given for text in _texts(level, levels))
        wanted[factor] = {find_level(factor, text, levels) for text in texts}
    picked = [
        all(labels.get(factor) in wanted[factor] for factor in wanted) for _, labels in layout.rows
    ]
    if not any(picked):
        asked = {factor: [*given] for factor, given in only.items()}
        raise Mistake(f"No cell meets --only {cell_name(asked)}.")
    return picked


def _texts(given: Any, levels: list[Label]) -> list[str]:
    if (text := str(label_of(given))) in levels:
        return [text]
    if type(given) in (list, tuple, range, set):
        return [text for item in given for text in _texts(item, levels)]
    # A comma inside a level, as in (64, 64), does not end it.
    return re.split(r",(?![^()\[\]]*[)\]])", text)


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


def find_level(factor: str, text: str, levels: list[Label]) -> Label:
    """As people type it. 0.3 finds the 0.30000000000000004 that adding tenths gives."""
    for spelling in (str, lambda value: str(value).replace(" ", "").lower()):
        for level in levels:
            if spelling(level) == spelling(text):
                return level
    with suppress(ValueError):
        typed = float(text)
        numbers = [level for level in levels if isinstance(level, int | float)]
        nearest = min(numbers, key=lambda level: abs(level - typed))
        largest = max(abs(level) for level in numbers if math.isfinite(level))
        rounded = isinstance(nearest, float) and math.isclose(
            nearest, typed, rel_tol=ROUNDING, abs_tol=0 if typed else 1e-15 * largest
        )
        if nearest == typed or rounded:
            return nearest
    raise unknown(f"level of {factor}", text, levels)
