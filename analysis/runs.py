"""Effects of results in a file or a frame."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from analysis.columns import TABLES, read_columns
from analysis.rows import NAMED, Key, Rows, levels_of
from analysis.statistics.effects import Effects, effects_of
from study.spec.errors import Mistake
from study.spec.wording import count
from study.store.manifest import Label, cell_name


def is_a_study(given: Any, factors: object, epoch: object) -> bool:
    if not isinstance(given, str) or factors is not None:
        return False
    if given.lower().endswith(TABLES) and Path(given).is_file():
        return False
    if epoch is not None:
        raise Mistake("A study is read at its selected epoch. Give an epoch with its table only.")
    return True


def file_effects(
    given: Any,
    metric: str,
    factors: Sequence[str] | None,
    seed_column: str,
    decimal: str | None,
    epoch: int | str | None = None,
) -> tuple[Effects, str]:
    """The effects in a file or a frame, with a sentence on their origin."""
    names = factors.split(",") if isinstance(factors, str) else factors or ()
    names = [name.strip() for name in names if name.strip()]
    if twice := [name for name, n in Counter([metric, *names, seed_column]).items() if n > 1]:
        raise Mistake(f"{twice[0]!r} can be only one of the metric, a factor and the seed.")
    columns = read_columns(given, [metric, *names], decimal)
    rows = Rows(columns, metric, names, seed_column, epoch)
    cells, names, notes = rows.cells(), rows.factors, rows.notes
    seeds = [seed for runs in cells.values() for seed in runs]
    if len(cells) > 1 and len(seeds) == len(set(seeds)):
        for key, runs in cells.items():
            cells[key] = {place: runs[seed] for place, seed in enumerate(sorted(runs))}
        notes.append("No two cells share a seed, so each cell's runs are numbered from 0, by seed.")
    levels = {f: _ordered([key[n] for key in cells], rows.is_ours) for n, f in enumerate(names)}
    notes += [*_missing_cells(cells, levels), *_twins(levels)]
    seeds = sorted({seed for runs in cells.values() for seed in runs})
    every = (
        (levels_of(names, key), seed, *runs.get(seed, (None, "with no row")))
        for key, runs in cells.items()
        for seed in seeds
    )
    origin = f"From {columns.name}{'' if rows.is_ours else ', made elsewhere'}."
    return effects_of(levels, every, notes), origin


def _ordered(given: list[Any], as_given: bool) -> list[Label]:
    """The first is the reference: the least number, or else the text that comes first."""
    levels = [level for level in dict.fromkeys(given) if level is not None]
    return levels if as_given or any(isinstance(level, str) for level in levels) else sorted(levels)


def _missing_cells(cells: Collection[Key], levels: dict[str, list[Label]]) -> Iterator[str]:
    if not any(None in key for key in cells):
        absent = (key for key in product(*levels.values()) if key not in cells)
        if named := [cell_name(levels_of([*levels], key)) for key in islice(absent, NAMED)]:
            number = math.prod(map(len, levels.values())) - len(cells)
            yield f"No run in {count(number, 'cell')}, such as {'; '.join(named)}."


def _twins(factors: dict[str, list[Label]]) -> Iterator[str]:
    for factor, levels in factors.items():
        alike = defaultdict(list)
        for level in levels:
            alike["".join(str(level).casefold().split())].append(repr(level))
        for names in (names for names in alike.values() if len(names) > 1):
            yield f"{' and '.join(names)} are separate levels of {factor}."
