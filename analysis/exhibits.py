"""Figures and tables, and what each says about its evidence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from study.stats.interval import Interval

MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True)
class Figure:
    name: str
    """Safe as a file name."""
    chart: Any
    """An Altair chart of any kind."""

    @cached_property
    def spec(self) -> dict[str, Any]:
        # Validating takes longer than drawing. The tests do it.
        return self.chart.to_dict(validate=False)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    frame: pl.DataFrame
    notes: list[str] = field(default_factory=list)

    @property
    def texts(self) -> list[list[str]]:
        """The rows as they are printed. The CSV file has the numbers in full."""

        def text(value: Any) -> str:
            return "" if value is None else number(value) if type(value) is float else str(value)

        return [list(map(text, row)) for row in self.frame.iter_rows()]


Exhibit = Figure | Table


def file_name(prefix: str, place: int, text: str) -> str:
    """The place keeps apart two texts that differ only in what a file name cannot hold."""
    return f"{prefix}{place}-{re.sub(r'[^A-Za-z0-9_]+', '-', text)[:60]}".rstrip("-")


def number(value: float, percent: bool = False) -> str:
    if percent:
        text = f"{round(100 * value, 1) + 0.0:.1f}"
    else:
        text = f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"
    return text.replace("-", MINUS, 1) if text[0] == "-" else text


def with_interval(interval: Interval, percent: bool = False) -> str:
    estimate = number(interval.estimate, percent)
    if interval.low is None or interval.high is None:
        return estimate
    return f"{estimate} [{number(interval.low, percent)}, {number(interval.high, percent)}]"


def evidence(seed_counts: Iterable[int]) -> str:
    counts = [count for count in seed_counts if count]
    if not counts:
        return "No trial has finished yet."
    fewest, most = min(counts), max(counts)
    if most == 1:
        return "One seed (n = 1), so there are no intervals."
    seeds = f"{most}" if fewest == most else f"{fewest} to {most}"
    return f"Means over n = {seeds} seeds, with 95% t intervals."
