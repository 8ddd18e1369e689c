"""Means with their intervals, one to a row, with each seed and the paper's value beside them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Final

import altair as alt

from analysis.charts.theme import (
    INK,
    MEAN,
    PAPER,
    REFERENCE,
    SEED,
    SEED_OPACITY,
    Row,
    drawing,
    layered,
    series_styles,
    tooltips,
)
from study.spec.wording import some
from study.stats.interval import BySeed, Interval, finite, interval_of, signed_sum
from study.stats.rounding import over_what

RESAMPLED: Final = "resampled stimuli"
CUT = "Intervals are cut at 0 and 100."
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
    given: Interval | None = None
    """One that an evaluation has stored, in place of values."""
    levels: Mapping[str, Any] = field(default_factory=dict)
    """For its row of the CSV file."""
    diverged: int = 0
    """How many seeds are not among the values for that reason."""
    series: str = MEAN

    @cached_property
    def interval(self) -> Interval | None:
        """None if any value is NaN or infinite, as a mean of the rest would be biased."""
        defined = self.values and finite(self.values) == self.values
        return self.given or (interval_of(self.values.values()) if defined else None)


def difference(one: BySeed, other: BySeed) -> BySeed:
    return {seed: signed_sum([(1, one[seed]), (-1, other[seed])]) for seed in one if seed in other}


def dot_plot(
    dots: Sequence[Dot], *, percent: bool = False, rules: Sequence[float] = (), width: int = 460
) -> Any:
    """With `percent`, the values are shares, and the axes run from 0 to 100."""
    rows = list(dict.fromkeys(dot.row for dot in dots))
    axes = list(dict.fromkeys(dot.axis for dot in dots))
    series = {row["series"] for marks in marks_of(dots, percent) for row in marks}
    size = {
        "width": width // max(1, len(axes)),
        "height": alt.Step(32 if series & {SEED, REFERENCE} else 20),
    }
    panels = []
    for axis in axes:
        labels = alt.Axis(labels=axis == axes[0], ticks=False, domain=False, grid=True)
        y = alt.Y("row:N", title=None, scale=alt.Scale(domain=rows), axis=labels)
        layers = _layers([dot for dot in dots if dot.axis == axis], axis, series, percent)
        dashed = drawing([{"_rule": at} for at in rules]).mark_rule(color=INK, strokeDash=[3, 3])
        under = [dashed.encode(alt.X("_rule:Q", title=axis))] if rules else []
        panels.append(layered(*under, *(layer.encode(y) for layer in layers), **size))
    return alt.hconcat(*panels, spacing=24)


def interval_words(dots: Sequence[Dot], spread: str = "") -> str:
    """How many seeds the means have, and which interval, unless they have another `spread`."""
    known = [(dot, dot.interval) for dot in dots if dot.interval]
    if not known:
        return "No trial has finished yet."
    kinds = [(i.over, dot.axis.removesuffix(" (%)")) for dot, i in known if i.low is not None]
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
    intervals = [dot.interval for dot in dots if dot.interval and dot.interval.over != RESAMPLED]
    return any((i.low or 0) < 0 or (i.high or 0) > 1 for i in intervals) and _are_shares(dots)


def dots_evidence(dots: Sequence[Dot], *, percent: bool = False) -> str:
    notes = [interval_words(dots), CUT if percent and passes_bounds(dots) else ""]
    if undefined := sum(1 for dot in dots if dot.values and not dot.interval):
        notes.append(f"The mean is undefined in {undefined} of {len(dots)} places.")
    absent = sum(1 for dot in dots if not dot.values and not dot.diverged)
    if absent and any(dot.interval for dot in dots):
        notes.append(f"{absent} of {len(dots)} means have no results.")
    return " ".join(filter(None, [*notes, divergence(dots)]))


def _mean_row(interval: Interval, unit: float, cut: bool) -> Row:
    """`_start` and `_end` are the interval as it is drawn, which may be `cut` at 0 and 100."""
    row: Row = {"value": unit * interval.estimate, "n": interval.n}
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
        ours = _mean_row(dot.interval, unit, cut) if dot.interval else {}
        if dot.diverged:
            ours |= {"diverged": dot.diverged}
        if ours:
            means.append(place | {"series": dot.series} | ours)
        is_one_run = ours.get("over") == RESAMPLED
        for seed, value in () if is_one_run else finite(dot.values).items():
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
    return {"scale": alt.Scale(zero=False, padding=12, nice=False)}


def _are_shares(dots: Sequence[Dot]) -> bool:
    values = (value for dot in dots for value in (*finite(dot.values).values(), dot.paper or 0))
    return all(0 <= value <= 1 for value in values)


def _layers(dots: list[Dot], title: str, series: set[str], percent: bool) -> list[alt.Chart]:
    means, seeds, papers = marks_of(dots, percent)
    (colour, shape), scale = series_styles(series), value_scale(dots, percent)
    start, x = (alt.X(f"{name}:Q", title=title, **scale) for name in ("_start", "value"))

    def points(rows: list[Row], *tips: str, **look: Any) -> alt.Chart:
        tooltip = tooltips("series:N", "row:N", "value:Q", *tips)
        return (
            drawing(rows).mark_point(filled=True, **look).encode(x, colour, shape, tooltip=tooltip)
        )

    bars = drawing([mean for mean in means if "_start" in mean])
    return [
        bars.mark_rule().encode(start, alt.X2("_end:Q"), colour),
        points(means, "low:Q", "high:Q", "n:Q", size=70, opacity=1),
        points(seeds, "seed:Q", size=30, opacity=SEED_OPACITY, yOffset=9),
        points(papers, size=75, opacity=1, yOffset=-9),
        drawing(daggers(means))
        .mark_text(color=PAPER, align="right", x="width", dy=-9)
        .encode(alt.Text("_note:N")),
    ]
