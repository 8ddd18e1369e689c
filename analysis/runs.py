"""Effects of results from elsewhere, with a row for each run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from analysis.columns import Columns, read_columns
from analysis.statistics.effects import Effects, effects_of, frame_of_runs
from study.spec.errors import Mistake, require
from study.spec.wording import count, some
from study.stats.interval import BySeed
from study.store.manifest import Label, cell_name

NAMED = 4
Key = tuple[Label, ...]
"""A cell's level of each factor, or None where the factor does not apply."""


def is_a_study(given: Any, factors: object) -> bool:
    is_table = str(given).lower().endswith((".csv", ".tsv", ".parquet", ".xlsx"))
    return isinstance(given, str) and factors is None and not (is_table and Path(given).is_file())


def file_effects(
    given: Any, metric: str, factors: Sequence[str] | None, seed_column: str, decimal: str | None
) -> tuple[Effects, str]:
    """Of a file or a frame, with a sentence on their origin."""
    names = factors.split(",") if isinstance(factors, str) else factors or ()
    if not (names := [name.strip() for name in names if name.strip()]):
        raise Mistake("Name the columns that are factors, with --factors A,B or factors=[...].")
    wanted = [metric, *names, seed_column]
    if twice := [name for name in wanted if wanted.count(name) > 1]:
        raise Mistake(f"{twice[0]!r} can be only one of the metric, a factor and the seed.")
    columns = read_columns(given, wanted, decimal)
    cells, notes = _gather(columns, metric, names, seed_column)
    seeds = [seed for values in cells.values() for seed in values]
    if len(cells) > 1 and len(seeds) == len(set(seeds)):
        for key, values in cells.items():
            cells[key] = {place: values[seed] for place, seed in enumerate(sorted(values))}
        notes.append("No two cells share a seed, so each cell's runs are numbered from 0, by seed.")
    levels = {factor: _ordered([key[n] for key in cells]) for n, factor in enumerate(names)}
    notes += [*_missing_cells(cells, levels), *_twins(levels)]
    seeds = sorted({seed for values in cells.values() for seed in values})
    runs = (
        (_levels(names, key), seed, values.get(seed), None if seed in values else "with no row")
        for key, values in cells.items()
        for seed in seeds
    )
    return effects_of(frame_of_runs(levels, runs), notes), f"From {columns.name}, made elsewhere."


def _gather(
    columns: Columns, metric: str, factors: list[str], seed_column: str
) -> tuple[dict[Key, BySeed], list[str]]:
    """Each cell's values, and notes on the rows that do not count."""
    keys = list(zip(*map(columns.levels, factors), strict=True))
    seeds, values = columns.numbers(seed_column), columns.numbers(metric)
    cells: dict[Key, BySeed] = defaultdict(dict)
    rows: dict[tuple[Key, int], list[int]] = defaultdict(list)
    unplaced, notes = [], []
    for row, (key, seed) in enumerate(zip(keys, seeds, strict=True)):
        if math.isnan(seed) or not _levels(factors, key):
            unplaced.append(columns.places[row])
            continue
        where = f"{columns.name}, {columns.places[row]}: {seed_column}"
        require(seed.is_integer(), where, "a whole number", seed)
        rows[key, int(seed)].append(row)
        cells[key][int(seed)] = values[row]
    if not rows:
        raise Mistake(f"{columns.name} has no row with a seed and a level.")
    if unplaced:
        notes.append(f"Left out, with no seed or no level: {some(unplaced, NAMED)}.")
    repeated = {}
    for (key, seed), copies in rows.items():
        if len(copies) > 1:
            places = some([columns.places[row] for row in copies], 3)
            repeated[f"{cell_name(_levels(factors, key))} seed={seed} ({places})"] = copies
    if clashes := [run for run in repeated if len({str(values[n]) for n in repeated[run]}) > 1]:
        others = columns.differing(repeated[clashes[0]], [metric])
        cause = f" They differ in {some(others, 6)}: add a factor that is missing."
        raise Mistake(
            f"{columns.name} repeats {count(len(clashes), 'run')} with other values: "
            f"{some(clashes, NAMED, '; ')}.{cause if others else ''} Keep one row for each run."
        )
    if repeated:
        notes.append(f"Repeated, and counted once: {some([*repeated], NAMED, '; ')}.")
    return cells, notes


def _levels(factors: Sequence[str], key: Key) -> dict[str, Label]:
    return {factor: level for factor, level in zip(factors, key, strict=True) if level is not None}


def _ordered(given: list[Any]) -> list[Label]:
    """The first is the reference: the least number, or else the text that comes first."""
    levels = [level for level in dict.fromkeys(given) if level is not None]
    return levels if any(isinstance(level, str) for level in levels) else sorted(levels)


def _missing_cells(cells: dict[Key, BySeed], levels: dict[str, list[Label]]) -> Iterator[str]:
    if not any(None in key for key in cells):
        absent = (key for key in product(*levels.values()) if key not in cells)
        if named := [cell_name(_levels([*levels], key)) for key in islice(absent, NAMED)]:
            number = math.prod(map(len, levels.values())) - len(cells)
            yield f"No run in {count(number, 'cell')}, such as {'; '.join(named)}."


def _twins(factors: dict[str, list[Label]]) -> Iterator[str]:
    for factor, levels in factors.items():
        alike = defaultdict(list)
        for level in levels:
            alike["".join(str(level).casefold().split())].append(repr(level))
        for names in (names for names in alike.values() if len(names) > 1):
            yield f"{' and '.join(names)} are separate levels of {factor}."
