"""Means with their intervals, one to a row, with each seed and the paper's value beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import altair as alt

from analysis.charts.theme import FAINT_INK, OURS, PAPER, SEED_OPACITY, Row, drawing
from analysis.exhibits import evidence
from study.stats.interval import BySeed, Interval, finite, t_interval

MEAN, SEED, REFERENCE = "Our mean", "One seed", "The paper"
ROW_HEIGHT = 32
FIELDS = ("", "low", "high", "n")
"""A factor of such a name would pass for part of an interval."""


@dataclass(frozen=True)
class Dot:
    row: Any
    axis: str
    """Dots with the same axis title share a panel."""
    values: BySeed
    paper: float | None = None
    resampled: Interval | None = None
    """An interval over stimuli, where there are no seeds."""
    levels: Mapping[str, Any] = field(default_factory=dict)
    """For its row of the CSV file."""

    @cached_property
    def interval(self) -> Interval | None:
        """None if any value is NaN or infinite, as a mean of the rest would be biased."""
        defined = self.values and finite(self.values) == self.values
        return self.resampled or (t_interval(self.values.values()) if defined else None)


def dot_plot(
    dots: Sequence[Dot], *, percent: bool = False, mark_zero: bool = False, width: int = 460
) -> Any:
    """With `percent`, the values are shares, and the axes run from 0 to 100."""
    rows = list(dict.fromkeys(dot.row for dot in dots))
    axes = list(dict.fromkeys(dot.axis for dot in dots))
    series = [MEAN, SEED, *([REFERENCE] if any(dot.paper is not None for dot in dots) else [])]
    panels = []
    for axis in axes:
        labels = alt.Axis(labels=axis == axes[0], ticks=False, domain=False, grid=True)
        y = alt.Y("row:N", title=None, scale=alt.Scale(domain=rows), axis=labels)
        layers = _layers([dot for dot in dots if dot.axis == axis], axis, series, percent)
        under = [drawing([{}]).mark_rule(color=FAINT_INK).encode(x=alt.datum(0))] * mark_zero
        panel = alt.layer(*under, *(layer.encode(y=y) for layer in layers))
        panels.append(panel.properties(width=width // len(axes), height=alt.Step(ROW_HEIGHT)))
    return alt.hconcat(*panels, spacing=24)


def seeds_or_stimuli(dots: Sequence[Dot]) -> str:
    if any(dot.resampled for dot in dots):
        return "One run of each cell, with 95% intervals over resampled stimuli."
    return evidence(dot.interval.n for dot in dots if dot.interval)


def dots_evidence(dots: Sequence[Dot], *, percent: bool = False) -> str:
    intervals, notes = [dot.interval for dot in dots if dot.interval], [seeds_or_stimuli(dots)]
    passes = any((interval.low or 0) < 0 or (interval.high or 0) > 1 for interval in intervals)
    if percent and passes and _are_shares(dots):
        notes.append("Intervals are cut at 0 and 100.")
    if undefined := sum(1 for dot in dots if dot.values and not dot.interval):
        notes.append(f"The mean is undefined in {undefined} of {len(dots)} places.")
    if intervals and (absent := len(dots) - len(intervals) - undefined):
        notes.append(f"{absent} of {len(dots)} means have no results.")
    return " ".join(notes)


def series_marks(chart: alt.Chart, series: list[str], *tips: str, **look: Any) -> alt.Chart:
    """Shapes as well as colours tell the series apart, for print."""
    colours, shapes = [OURS, OURS, PAPER], ["square", "circle", "diamond"]
    return chart.mark_point(filled=True, **look).encode(
        color=alt.Color("series:N", title=None).scale(domain=series, range=colours[: len(series)]),
        shape=alt.Shape("series:N", title=None).scale(domain=series, range=shapes[: len(series)]),
        tooltip=[
            "series:N",
            *(alt.Tooltip(tip, format=",.4~r") if tip.endswith(":Q") else tip for tip in tips),
        ],
    )


def mean_row(interval: Interval, unit: float, cut: bool = False) -> Row:
    """`_start` and `_end` are the interval as it is drawn, which may be `cut` at 0 and 100."""
    row: Row = {"series": MEAN, "value": unit * interval.estimate, "n": interval.n}
    if interval.low is None or interval.high is None:
        return row
    low, high = unit * interval.low, unit * interval.high
    start, end = (max(low, 0), min(high, 100)) if cut else (low, high)
    return row | {"low": low, "high": high, "_start": start, "_end": end}


def marks_of(
    dots: Sequence[Dot], percent: bool, row: str = "row", axis: str = "panel"
) -> tuple[list[Row], list[Row], list[Row]]:
    """The means, the seeds and the paper's values. `row` and `axis` name those two fields."""
    means, seeds, papers = [], [], []
    unit, cut = 100 if percent else 1, percent and _are_shares(dots)
    for dot in dots:
        levels = {f: level for f, level in dot.levels.items() if f not in FIELDS and f[:1] != "_"}
        place = levels | {axis: dot.axis, row: dot.row}
        if dot.interval:
            means.append(place | mean_row(dot.interval, unit, cut))
        for seed, value in finite(dot.values).items():
            seeds.append(place | {"series": SEED, "seed": seed, "value": unit * value})
        if dot.paper is not None:
            papers.append(place | {"series": REFERENCE, "value": float(f"{unit * dot.paper:.12g}")})
    return means, seeds, papers


def value_scale(dots: Sequence[Dot], percent: bool) -> dict[str, Any]:
    if percent and _are_shares(dots):
        scale = alt.Scale(domain=[0, 100], padding=8, nice=False)
        return {"scale": scale, "axis": {"values": [0, 25, 50, 75, 100]}}
    return {"scale": alt.Scale(zero=False, padding=12)}


def _are_shares(dots: Sequence[Dot]) -> bool:
    values = (value for dot in dots for value in (*finite(dot.values).values(), dot.paper or 0))
    return all(0 <= value <= 1 for value in values)


def _layers(dots: list[Dot], title: str, series: list[str], percent: bool) -> list[alt.Chart]:
    means, seeds, papers = marks_of(dots, percent)

    def x(name: str) -> alt.X:
        return alt.X(f"{name}:Q", title=title, **value_scale(dots, percent))

    def points(rows: list[Row], *tips: str, **look: Any) -> alt.Chart:
        return series_marks(drawing(rows), series, "row:N", *tips, **look).encode(x("value"))

    bars = drawing([mean for mean in means if "_start" in mean])
    return [
        bars.mark_rule(color=OURS).encode(x("_start"), x2="_end:Q"),
        points(means, "value:Q", "low:Q", "high:Q", "n:Q", size=70, opacity=1),
        points(seeds, "value:Q", "seed:Q", size=30, opacity=SEED_OPACITY, yOffset=9),
        points(papers, "value:Q", size=75, opacity=1, yOffset=-9),
    ]
