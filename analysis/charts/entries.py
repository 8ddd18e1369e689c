"""Tables of means, as a paper prints them. Their CSV files also have each number by itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from analysis.exhibits import Table, evidence, number, with_interval
from analysis.results import Results
from study.stats.interval import BySeed, Interval, finite, t_interval

KEY = "our mean [95% t interval], then the paper's value in parentheses."
PARTS = {
    "mean": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "n": pl.Int64,
    "paper": pl.Float64,
}


@dataclass(frozen=True)
class Entry:
    values: BySeed
    paper: float | None = None
    percent: bool = True
    geometric: bool = False
    printed: str | None = None
    """In place of the usual text."""

    @property
    def interval(self) -> Interval | None:
        if not self.values or finite(self.values) != self.values:
            return None
        if self.geometric:
            return t_interval(map(math.log, self.values.values())).exponential
        return t_interval(self.values.values())

    @property
    def text(self) -> str:
        if self.printed is not None:
            return self.printed
        absent, interval = "undefined" if self.values else "not run", self.interval
        ours = with_interval(interval, self.percent) if interval else absent
        if self.paper is None:
            return ours
        paper = f"{self.paper:.2f}" if self.geometric else number(self.paper, self.percent)
        return f"{ours} ({paper})"

    @property
    def numbers(self) -> dict[str, float | None]:
        """In the unit of its text."""
        own = self.interval
        ours = {"mean": own.estimate, "low": own.low, "high": own.high} if own else {}
        given, unit = ours | {"paper": self.paper}, 100 if self.percent else 1
        scaled = {part: float(f"{unit * v:.12g}") for part, v in given.items() if v is not None}
        return {**scaled, "n": len(self.values)}


def table_of(
    name: str, title: str, results: Results, rows: Sequence[dict[str, Any]], *notes: str
) -> Table:
    """A row has text or an Entry under each heading."""
    texts: list[pl.Series] = []
    numbers: list[pl.Series] = []
    for heading in dict.fromkeys(heading for row in rows for heading in row):
        column = [row.get(heading, "") for row in rows]
        printed = [own.text if isinstance(own, Entry) else str(own) for own in column]
        texts.append(pl.Series(heading, printed, pl.String))
        parts = [own.numbers if isinstance(own, Entry) else {} for own in column]
        for part in (part for part in PARTS if any(part in own for own in parts)):
            values = [own.get(part) for own in parts]
            numbers.append(pl.Series(f"{heading}: {part}", values, PARTS[part]))
    entries = [own for row in rows for own in row.values() if isinstance(own, Entry)]
    unit = "In per cent" if any(own.percent for own in entries) else "Each entry"
    said = [results.origin, evidence(len(own.values) for own in entries), f"{unit}: {KEY}", *notes]
    return Table(name, title, pl.DataFrame(texts), [*filter(None, said)], numbers)
