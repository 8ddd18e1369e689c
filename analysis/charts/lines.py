"""Means with their intervals, joined across the levels of one factor."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import altair as alt

from analysis.charts.dots import Dot, daggers, marks_of, value_scale
from analysis.charts.theme import (
    OURS,
    PAPER,
    SEED_OPACITY,
    Row,
    drawing,
    layered,
    line_styles,
    series_styles,
    tooltips,
)
from study.spec.errors import Mistake

CROWDED = 0.02
"""Two levels nearer than this share of the axis, for each line, would hide each other."""
LINES_APART = 14
"""In pixels, so that their intervals do not lie on one another."""


def line_plot(
    dots: Sequence[Dot],
    across: str,
    up: str,
    *,
    percent: bool = False,
    log: bool = False,
    size: tuple[int, int] = (520, 320),
) -> alt.LayerChart:
    """A dot's `row` is its level, and its `axis` names its line."""
    levels = list(dict.fromkeys(dot.row for dot in dots))
    lines = list(dict.fromkeys(dot.axis for dot in dots))
    x, places = _across(levels, across, log, CROWDED * len(lines), size[0])
    means, seeds, papers = marks_of(dots, percent, "level", "line")
    colour, shape = series_styles({row["series"] for row in (*means, *seeds, *papers)})
    dash, scale = alt.StrokeDash(), value_scale(dots, percent)
    step = min(LINES_APART, size[0] / len(levels) / len(lines) / 2.5)
    if several := len(lines) > 1:
        colour, dash = line_styles("line", lines, columns=1 + size[0] // 400)

    def layer(rows: list[Row], value: str = "value", aside: float = 0, **look: Any) -> alt.Chart:
        placed = [
            {**row, "_place": places[row["level"]], "_aside": aside + step * (n - len(lines) / 2)}
            for row in rows
            for n in [lines.index(row["line"]) + 0.5]
        ]
        y = alt.Y(f"{value}:Q", title=up, **scale)
        chart = drawing(placed).encode(x, *[y] * bool(value), *[colour] * several)
        chart.mark = {"color": OURS, "xOffset": alt.expr("datum._aside")} | look
        return chart

    def points(rows: list[Row], *tips: str, **look: Any) -> alt.Chart:
        tooltip = tooltips("line:N", "series:N", "level:N", "value:Q", *tips)
        return layer(rows, type="point", filled=True, **look).encode(colour, shape, tooltip=tooltip)

    gap = sorted(levels)[:2] if log and 0 in levels else []
    joined = layer([mean for mean in means if mean["level"] not in gap[:1]], type="line")
    bars = [mean for mean in means if "_start" in mean]
    # Along the top, since a cell in which every seed diverged has no mean to stand by.
    notes = [{**row, "_y": -6 - 12 * lines.index(row["line"])} for row in daggers(means)]
    area, aside = (45, step / 2.5) if several else (70, 11)
    return layered(
        joined.encode(dash) if several else joined,
        layer([mean for mean in means if mean["level"] in gap], type="line", strokeDash=[4, 4]),
        layer(bars, "_start", type="rule").encode(y2="_end:Q"),
        points(seeds, "seed:Q", size=area / 2, opacity=SEED_OPACITY, aside=-aside),
        points(means, "low:Q", "high:Q", "n:Q", size=area, opacity=1),
        points(papers, size=90, opacity=1, aside=aside + 1),
        layer(notes, "", type="text", color=PAPER, y=alt.expr("datum._y")).encode(text="_note:N"),
        width=size[0],
        height=size[1],
    )


def _across(
    levels: list[Any], title: str, log: bool, crowded: float, width: int
) -> tuple[alt.X, dict[Any, Any]]:
    """The axis, and each level's place on it."""
    numeric = all(type(level) in (int, float) for level in levels)
    if log and not (numeric and min(levels) >= 0 and max(levels) > 0):
        raise Mistake("A logarithmic axis needs levels that are numbers, 0 or more.")
    gaps = [b - a for a, b in pairwise(sorted(levels))] if numeric and not log else []
    if gaps and min(gaps) < crowded * sum(gaps):
        numeric, levels, title = False, sorted(levels), f"{title} (not to scale)"
    if not numeric:
        names = {v: f"{v:.12g}" if type(v) is float else str(v) for v in levels}
        fit = 6 * max(map(len, names.values())) < width / len(names)
        x = alt.X("_place:N", title=title, axis={"labelAngle": 0 if fit else -25})
        return x.scale(type="point", domain=list(names.values())), names
    if not log:
        axis = alt.Axis(values=levels, grid=False, format=",.12~g")
        x = alt.X("_place:Q", title=title, axis=axis).scale(zero=False, nice=False, padding=36)
        return x, {level: level for level in levels}
    # A logarithmic axis has no 0, so 0 stands a decade left of the least level, past a dashed line.
    least = min(level for level in levels if level)
    places = {level: level or least / 10 for level in levels}
    label = f"datum.value < {least} ? '0' : format(datum.value, ',')"
    axis = alt.Axis(values=sorted(places.values()), labelExpr=label, grid=False)
    return alt.X("_place:Q", title=title, axis=axis).scale(
        type="log", nice=False, padding=36
    ), places
