"""Results from elsewhere, with a row for each run, in the form that effects are made from."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Any

from analysis.columns import Columns, read_columns
from study.spec.errors import Mistake, require
from study.spec.selection import Selection
from study.spec.wording import count, some
from study.stats.contrasts import BySeed
from study.store.manifest import Cell, Label, Manifest, cell_name

NAMED = 4
Key = tuple[Label, ...]


@dataclass(frozen=True)
class _Cell(Cell):
    numbers: list[int] = field(default_factory=list)

    @property
    def seeds(self) -> Any:
        return self.numbers


class Runs:
    def __init__(self, columns: Columns, metric: str, factors: Sequence[str], seed: str) -> None:
        self.metrics, self.notes = [metric], list[str]()
        self.origin = f"From {columns.name}, made elsewhere."
        self._factors, self._columns = list(factors), columns
        self._values: dict[Key, BySeed] = defaultdict(dict)
        keys = list(zip(*map(columns.levels, factors), strict=True))
        self._gather(keys, columns.numbers(seed), columns.numbers(metric), seed)
        levels = {f: _ordered([key[n] for key in self._values]) for n, f in enumerate(factors)}
        self.notes += [*self._pair_in_order(), *self._missing_cells(levels), *_twins(levels)]
        seeds = sorted({seed for own in self._values.values() for seed in own})
        cells: list[Cell] = [
            _Cell(self._levels(key), [], [], {}, numbers=seeds) for key in self._values
        ]
        self.manifest = Manifest(
            columns.name, "", "", len(seeds), levels, {}, {}, Selection(), cells
        )

    def values(self, cell: Cell, metric: str) -> BySeed:
        return self._values[tuple(map(cell.levels.get, self._factors))]

    def with_unit(self, metric: str) -> tuple[str, float]:
        return metric, 1

    def why_absent(self, cell: Cell, seed: int, metric: str) -> str:
        return "with no finite value" if seed in self.values(cell, metric) else "with no row"

    def _gather(self, keys: list[Key], seeds: list[float], values: list[float], seed: str) -> None:
        rows: dict[tuple[Key, int], list[int]] = defaultdict(list)
        unplaced = []
        for row, (key, own) in enumerate(zip(keys, seeds, strict=True)):
            if math.isnan(own) or not self._levels(key):
                unplaced.append(self._columns.places[row])
                continue
            where = f"{self._columns.name}, {self._columns.places[row]}: {seed}"
            require(own.is_integer(), where, "a whole number", own)
            rows[key, int(own)].append(row)
            self._values[key][int(own)] = values[row]
        if not rows:
            raise Mistake(f"{self._columns.name} has no row with a seed and a level.")
        if unplaced:
            self.notes.append(f"Left out, with no seed or no level: {some(unplaced, NAMED)}.")
        repeated = {self._named(*run, own): own for run, own in rows.items() if len(own) > 1}
        clashes = [name for name, own in repeated.items() if len({str(values[n]) for n in own}) > 1]
        if clashes:
            others = self._columns.differing(repeated[clashes[0]], self.metrics)
            cause = f" They differ in {some(others, 6)}: add a factor that is missing." * bool(
                others
            )
            raise Mistake(
                f"{self._columns.name} repeats {count(len(clashes), 'run')} with other values: "
                f"{some(clashes, NAMED, '; ')}.{cause} Keep one row for each run."
            )
        if repeated:
            self.notes.append(f"Repeated, and counted once: {some([*repeated], NAMED, '; ')}.")

    def _pair_in_order(self) -> Iterator[str]:
        seeds = [seed for own in self._values.values() for seed in own]
        if len(self._values) > 1 and len(seeds) == len(set(seeds)):
            for key, own in self._values.items():
                self._values[key] = {n: own[seed] for n, seed in enumerate(sorted(own))}
            yield "No two cells share a seed, so each cell's runs are numbered from 0, by seed."

    def _missing_cells(self, levels: dict[str, list[Label]]) -> Iterator[str]:
        if not any(None in key for key in self._values):
            absent = (key for key in product(*levels.values()) if key not in self._values)
            if named := [cell_name(self._levels(key)) for key in islice(absent, NAMED)]:
                number = math.prod(map(len, levels.values())) - len(self._values)
                yield f"No run in {count(number, 'cell')}, such as {'; '.join(named)}."

    def _levels(self, key: Key) -> dict[str, Label]:
        return {f: level for f, level in zip(self._factors, key, strict=True) if level is not None}

    def _named(self, key: Key, seed: int, rows: list[int]) -> str:
        places = some([self._columns.places[row] for row in rows], 3)
        return f"{cell_name(self._levels(key))} seed={seed} ({places})"


def read_runs(
    given: Any, metric: str, factors: Sequence[str] | None, seed: str, decimal: str | None
) -> Runs:
    names = factors.split(",") if isinstance(factors, str) else factors or ()
    if not (names := [name.strip() for name in names if name.strip()]):
        raise Mistake("Name the columns that are factors, with --factors A,B or factors=[...].")
    wanted = [metric, *names, seed]
    for name in (name for name in wanted if wanted.count(name) > 1):
        raise Mistake(f"{name!r} can be only one of the metric, a factor and the seed.")
    return Runs(read_columns(given, wanted, decimal), metric, names, seed)


def is_a_study(given: Any, factors: object) -> bool:
    is_table = str(given).lower().endswith((".csv", ".tsv", ".parquet", ".xlsx"))
    return isinstance(given, str) and factors is None and not (is_table and Path(given).is_file())


def _ordered(given: list[Any]) -> list[Label]:
    """The first is the reference: the least number, or else the text that comes first."""
    levels = [level for level in dict.fromkeys(given) if level is not None]
    return levels if any(isinstance(level, str) for level in levels) else sorted(levels)


def _twins(levels: dict[str, list[Label]]) -> Iterator[str]:
    for factor, own in levels.items():
        alike = defaultdict(list)
        for level in own:
            alike["".join(str(level).casefold().split())].append(repr(level))
        for names in (names for names in alike.values() if len(names) > 1):
            yield f"{' and '.join(names)} are separate levels of {factor}."
