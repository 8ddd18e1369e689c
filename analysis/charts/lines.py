"""Means with their intervals, joined across the levels of one factor."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import altair as alt

from analysis.charts.dots import (
    MEAN,
    REFERENCE,
    SEED,
    Dot,
    daggers,
    marks_of,
    series_marks,
    value_scale,
)
from analysis.charts.theme import OURS, PAPER, SEED_OPACITY, Row, drawing, line_styles
from study.spec.errors import Mistake

CROWDED = 0.02
"""Two levels nearer than this share of the axis would hide each other."""


def line_plot(
    dots: Sequence[Dot], across: str, up: str, *, percent: bool, log: bool
) -> alt.LayerChart:
    """A dot's `row` is its level, and its `axis` names its line."""
    levels = list(dict.fromkeys(dot.row for dot in dots))
    lines = list(dict.fromkeys(dot.axis for dot in dots))
    colour, dash = line_styles("line", lines, columns=2)
    x, places = _across(levels, across, log)
    means, seeds, papers = marks_of(dots, percent, "level", "line")
    series = [MEAN, SEED, *([REFERENCE] if papers else [])]
    several: dict[str, Any] = {"color": colour} if len(lines) > 1 else {}

    def layer(rows: list[Row], value: str = "value") -> alt.Chart:
        y = alt.Y(f"{value}:Q", title=up, **value_scale(dots, percent))
        return drawing([{**row, "_place": places[row["level"]]} for row in rows]).encode(x, y)

    def points(rows: list[Row], *tips: str, **look: Any) -> alt.Chart:
        marks = series_marks(layer(rows), series, "level:N", "value:Q", *tips, **look)
        return marks.encode(**several)

    def joined(rows: list[Row], **look: Any) -> alt.Chart:
        dashes = {"strokeDash": dash} if several and not look else {}
        return layer(rows).mark_line(color=OURS, **look).encode(**several, **dashes)

    bars = [mean for mean in means if "_start" in mean]
    gap = sorted(levels)[:2] if log and 0 in levels else []
    # Along the top, since a cell in which every seed diverged has no mean to stand by.
    notes = [
        {**row, "_place": places[row["level"]], "_y": -6 - 12 * lines.index(row["line"])}
        for row in daggers(means)
    ]
    return alt.LayerChart(
        layer=[
            layer(bars, "_start").mark_rule(color=OURS, opacity=0.6).encode(y2="_end:Q", **several),
            joined([mean for mean in means if mean["level"] in gap], strokeDash=[4, 4]),
            joined([mean for mean in means if mean["level"] not in gap[:1]]),
            points(means, "low:Q", "high:Q", "n:Q", size=70, opacity=1),
            points(seeds, "seed:Q", size=34, opacity=SEED_OPACITY, xOffset=-11),
            points(papers, size=90, opacity=1, xOffset=12),
            drawing(notes)
            .mark_text(color=PAPER, y=alt.expr("datum._y"))
            .encode(x, text="_note:N", **several),
        ],
        width=520,
        height=320,
    )


def _across(levels: list[Any], title: str, log: bool) -> tuple[alt.X, dict[Any, Any]]:
    """The axis, and each level's place on it."""
    numeric = all(type(level) in (int, float) for level in levels)
    if log and not (numeric and min(levels) >= 0 and max(levels) > 0):
        raise Mistake("A logarithmic axis needs levels that are numbers, 0 or more.")
    gaps = [b - a for a, b in pairwise(sorted(levels))] if numeric and not log else []
    if gaps and min(gaps) < CROWDED * sum(gaps):
        numeric, levels, title = False, sorted(levels), f"{title} (not to scale)"
    if not numeric:
        names = {level: str(level) for level in levels}
        scale = alt.Scale(type="point", domain=list(names.values()))
        return alt.X("_place:N", title=title, scale=scale, axis={"labelAngle": -25}), names
    if not log:
        x = alt.X(
            "_place:Q", title=title, axis={"values": levels, "grid": False, "format": ",.12~g"}
        )
        return x.scale(zero=False, nice=False, padding=24), {level: level for level in levels}
    # A logarithmic axis has no 0, so 0 stands a decade left of the least level, past a dashed line.
    least = min(level for level in levels if level)
    places = {level: level or least / 10 for level in levels}
    label = f"datum.value < {least} ? '0' : format(datum.value, ',')"
    axis = alt.Axis(values=sorted(places.values()), labelExpr=label, grid=False)
    domain = [min(places.values()) / 1.5, max(levels) * 1.5]
    return alt.X("_place:Q", title=title, axis=axis).scale(
        type="log", domain=domain, nice=False
    ), places
