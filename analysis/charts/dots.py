"""Means with their intervals, one to a row, with each seed and the paper's value beside them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import altair as alt

from analysis.charts.theme import FAINT_INK, OURS, PAPER, SEED_OPACITY, Row, drawing, tooltips
from study.spec.wording import some
from study.stats.interval import BySeed, Interval, finite, t_interval
from study.stats.rounding import over_what

MEAN, SEED, REFERENCE = "Our mean", "One seed", "The paper"
CUT = "Intervals are cut at 0 and 100."
ROW_HEIGHT = 32
DAGGER = "\N{DAGGER}"
FIELDS = ("", "low", "high", "n", "over", "diverged")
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
    diverged: int = 0
    """How many seeds are not among the values for that reason."""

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


def interval_words(dots: Sequence[Dot], spread: str = "") -> str:
    """How many seeds the means have, and which interval, unless they have another `spread`."""
    known = [(dot, dot.interval) for dot in dots if dot.interval]
    if not known:
        return "No trial has finished yet."
    kinds = [
        ("resampled stimuli" if dot.resampled else interval.over, dot.axis)
        for dot, interval in known
        if interval.low is not None
    ]
    fewest, most = (pick(interval.n for _, interval in known) for pick in (min, max))
    if most == 1 and (spread or not kinds):
        return "One seed (n = 1), so there are no intervals."
    seeds = f"{most}" if fewest == most else f"{fewest} to {most}"
    runs = "One run of each cell" if most == 1 else f"Means over n = {seeds} seeds"
    return f"{runs}, {spread or f'with 95% intervals {over_what(kinds)}'}."


def divergence(dots: Sequence[Dot], name: Callable[[Dot], object] = lambda dot: dot.row) -> str:
    places = dict.fromkeys(
        f"{dot.diverged} of {dot.diverged + len(dot.values)} at {name(dot)}"
        for dot in dots
        if dot.diverged
    )
    listed = some([*places], 8, "; ")
    return f"{DAGGER} Seeds that diverged are left out of the mean: {listed}." if places else ""


def passes_bounds(dots: Sequence[Dot]) -> bool:
    """Whether they are shares, of which an interval passes 0 or 1."""
    intervals = [dot.interval for dot in dots if dot.interval and not dot.resampled]
    return any((i.low or 0) < 0 or (i.high or 0) > 1 for i in intervals) and _are_shares(dots)


def dots_evidence(dots: Sequence[Dot], *, percent: bool = False) -> str:
    notes = [interval_words(dots), CUT if percent and passes_bounds(dots) else ""]
    if undefined := sum(1 for dot in dots if dot.values and not dot.interval):
        notes.append(f"The mean is undefined in {undefined} of {len(dots)} places.")
    absent = sum(1 for dot in dots if not dot.values and not dot.diverged)
    if absent and any(dot.interval for dot in dots):
        notes.append(f"{absent} of {len(dots)} means have no results.")
    return " ".join(filter(None, [*notes, divergence(dots)]))


def series_marks(chart: alt.Chart, series: list[str], *tips: str, **look: Any) -> alt.Chart:
    """Shapes as well as colours tell the series apart, for print."""
    colours, shapes = [OURS, OURS, PAPER], ["square", "circle", "diamond"]
    return chart.mark_point(filled=True, **look).encode(
        color=alt.Color("series:N", title=None).scale(domain=series, range=colours[: len(series)]),
        shape=alt.Shape("series:N", title=None).scale(domain=series, range=shapes[: len(series)]),
        tooltip=tooltips("series:N", *tips),
    )


def mean_row(interval: Interval, unit: float, cut: bool = False) -> Row:
    """`_start` and `_end` are the interval as it is drawn, which may be `cut` at 0 and 100."""
    row: Row = {"series": MEAN, "value": unit * interval.estimate, "n": interval.n}
    if interval.low is None or interval.high is None:
        return row
    low, high = unit * interval.low, unit * interval.high
    start, end = (max(low, 0), min(high, 100)) if cut else (low, high)
    return row | {"low": low, "high": high, "over": interval.over, "_start": start, "_end": end}


def marks_of(
    dots: Sequence[Dot], percent: bool, row: str = "row", axis: str = "panel"
) -> tuple[list[Row], list[Row], list[Row]]:
    """The means, the seeds and the paper's values. `row` and `axis` name those two fields.

    Where every seed diverged, the mean has no value.
    """
    means, seeds, papers = [], [], []
    unit, cut = 100 if percent else 1, percent and _are_shares(dots)
    for dot in dots:
        levels = {f: level for f, level in dot.levels.items() if f not in FIELDS and f[:1] != "_"}
        place = levels | {axis: dot.axis, row: dot.row}
        ours = mean_row(dot.interval, unit, cut) if dot.interval else {}
        if dot.diverged:
            ours |= {"series": MEAN, "diverged": dot.diverged}
        if ours:
            means.append(place | ours)
        for seed, value in finite(dot.values).items():
            seeds.append(place | {"series": SEED, "seed": seed, "value": unit * value})
        if dot.paper is not None:
            papers.append(place | {"series": REFERENCE, "value": float(f"{unit * dot.paper:.12g}")})
    return means, seeds, papers


def daggers(means: Sequence[Row]) -> list[Row]:
    marked = (mean for mean in means if "diverged" in mean)
    return [{**mean, "_note": f"{DAGGER} {mean['diverged']} diverged"} for mean in marked]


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
        bars.mark_rule(color=OURS).encode(x("_start"), alt.X2("_end:Q")),
        points(means, "value:Q", "low:Q", "high:Q", "n:Q", size=70, opacity=1),
        points(seeds, "value:Q", "seed:Q", size=30, opacity=SEED_OPACITY, yOffset=9),
        points(papers, "value:Q", size=75, opacity=1, yOffset=-9),
        drawing(daggers(means))
        .mark_text(color=PAPER, align="right", x="width", dy=-9)
        .encode(alt.Text("_note:N")),
    ]
