"""Tables of means, as a paper prints them. Their CSV files also have each number by itself."""

from collections.abc import Mapping, Sequence

import polars as pl

from analysis.charts.dots import Dot, seeds_or_stimuli
from analysis.exhibits import Table, number, with_interval


def table_of(
    name: str, title: str, dots: Sequence[Dot], percent: Mapping[str, bool], notes: Sequence[str]
) -> Table:
    """A dot's `levels` start its row and its `axis` is its column. `percent` is by column."""
    rows = {dot.row: dot.levels for dot in dots}
    headings = dict.fromkeys(heading for levels in rows.values() for heading in levels)
    texts = {h: [str(levels.get(h, "")) for levels in rows.values()] for h in headings}
    placed, numbers = {(dot.row, dot.axis): dot for dot in dots}, []
    for axis in percent:
        column = [placed.get((row, axis)) for row in rows]
        texts[axis] = [_text(dot, percent[axis]) if dot else "" for dot in column]
        parts = [_numbers(dot, 100 if percent[axis] else 1) if dot else {} for dot in column]
        for part in ("mean", "low", "high", "n", "paper"):
            if any(part in entry for entry in parts):
                numbers.append(pl.Series(f"{axis}: {part}", [entry.get(part) for entry in parts]))
    unit = "In per cent" if any(percent.values()) else "Each entry"
    cited = any(dot.paper is not None for dot in dots)
    paper = ", then the paper's value in parentheses" if cited else ""
    said = [*notes, seeds_or_stimuli(dots), f"{unit}: our mean [95% interval]{paper}."]
    if any(dot.interval and dot.interval.has_no_width for dot in dots):
        said.append("An interval of no width is left out.")
    return Table(name, title, pl.DataFrame(texts), [*filter(None, said)], numbers)


def _text(dot: Dot, percent: bool) -> str:
    if not (interval := dot.interval):
        ours = "undefined" if dot.values else "not run"
    else:
        alike = interval.has_no_width
        ours = number(interval.estimate, percent) if alike else with_interval(interval, percent)
    return ours if dot.paper is None else f"{ours} ({number(dot.paper, percent)})"


def _numbers(dot: Dot, unit: int) -> dict[str, float]:
    ours = dot.interval
    given = {"mean": ours.estimate, "low": ours.low, "high": ours.high} if ours else {}
    given["paper"] = dot.paper
    scaled = {part: float(f"{unit * v:.12g}") for part, v in given.items() if v is not None}
    return {**scaled, "n": len(dot.values)}
