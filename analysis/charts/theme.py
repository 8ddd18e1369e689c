"""The one look of all charts. The colours are Okabe and Ito's, which survive colour blindness."""

import textwrap
from collections.abc import Container, Sequence
from typing import Any

import altair as alt

from study.spec.errors import Mistake

OURS = "#0072B2"
PAPER = "#D55E00"
PALETTE = [OURS, PAPER, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3]] * 2
SHAPES = ["circle", "square", "triangle-up", "triangle-down", "cross", "triangle-left", "diamond"]
INK = "#222222"
FAINT_INK = "#555555"
SEED_OPACITY = 0.4
SUBTITLE_CHARACTERS = 120
LOOK: dict[str, Any] = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 14,
    "view": {"stroke": None},
    "range": {"category": PALETTE},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "offset": 14,
        "subtitleColor": FAINT_INK,
        "subtitleFontSize": 11,
        "subtitleLineHeight": 15,
        "subtitlePadding": 6,
    },
    "axis": {
        "domainColor": FAINT_INK,
        "gridColor": "#e8e8e8",
        "labelColor": INK,
        "labelFontSize": 11,
        "labelLimit": 420,
        "tickColor": FAINT_INK,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
    "legend": {"labelFontSize": 11, "labelLimit": 640, "orient": "bottom", "symbolOpacity": 1},
}

MEAN, SEED, REFERENCE = "Our mean", "One seed", "The paper"
RUN, PEOPLE, PUBLISHED = "Run here", "People", "Published answers"
DONE, FRONT, WINNER, NO_VALUE = "Done", "On the Pareto front", "The winner", "No value"
MARKS = {
    **{MEAN: (OURS, "square"), SEED: (OURS, "circle"), REFERENCE: (PAPER, "diamond")},
    **{RUN: (OURS, "circle"), PEOPLE: (PAPER, "square"), PUBLISHED: (PALETTE[-1], "triangle-up")},
    **{DONE: (OURS, "circle"), FRONT: (PAPER, "square"), WINNER: (INK, "diamond")},
    NO_VALUE: (FAINT_INK, "cross"),
}
"""Shapes as well as colours tell the series apart, for print."""

Row = dict[str, Any]


class _Drawing(alt.Chart):
    def __deepcopy__(self, memo: object) -> "_Drawing":
        """Each step of composing copies every layer, though none changes a layer's parts."""
        return self.copy(deep=False)


def drawing(rows: Sequence[Row]) -> alt.Chart:
    """Plain rows, because Altair refuses a frame of more than 5,000."""
    return _Drawing({"values": list(rows)})


def tooltips(*fields: str) -> list[alt.Tooltip]:
    """Altair takes milliseconds to make a channel of each text."""
    return [alt.Tooltip(f, format=",.4~r") if f.endswith(":Q") else alt.Tooltip(f) for f in fields]


def series_styles(present: Container[str]) -> tuple[alt.Color, alt.Shape]:
    """For rows whose `series` is a key of `MARKS`."""
    series = [name for name in MARKS if name in present] or [MEAN]
    colours, shapes = ([MARKS[name][part] for name in series] for part in (0, 1))
    legend: Any = {"legend": None} if series == [MEAN] else {"title": None}
    return (
        alt.Color("series:N", **legend).scale(domain=series, range=colours),
        alt.Shape("series:N", **legend).scale(domain=series, range=shapes),
    )


def layered(*layers: alt.Chart, **size: Any) -> alt.LayerChart:
    """An empty layer takes as long to build as any. The first gives the axes, so it stays."""
    drawn = [layers[0], *(layer for layer in layers[1:] if layer.data["values"])]
    return alt.LayerChart(layer=drawn, **size)


def line_styles(field: str, lines: list[str], columns: int = 1) -> tuple[alt.Color, alt.StrokeDash]:
    """Dashes as well as colours tell the lines apart, for print."""
    if len(lines) > len(PALETTE):
        raise Mistake(f"One figure can tell {len(PALETTE)} lines apart, not {len(lines)}.")
    legend = alt.Legend(title=None, columns=columns, symbolType="stroke", symbolSize=500)
    legend.clipHeight = 12
    return (
        alt.Color(f"{field}:N", legend=legend).scale(domain=lines, range=PALETTE[: len(lines)]),
        alt.StrokeDash(f"{field}:N", legend=legend).scale(domain=lines, range=DASHES[: len(lines)]),
    )


def themed(chart: Any, title: str, *notes: str) -> Any:
    """Applied to each chart, because a global theme would restyle a notebook's other charts."""
    subtitle = [
        line
        for note in notes
        for line in textwrap.wrap(note, SUBTITLE_CHARACTERS, break_on_hyphens=False)
    ]
    chart.title, chart.config = alt.Title(title, subtitle=subtitle), alt.Config(**LOOK)
    return chart


def heading(text: str) -> alt.TitleParams:
    """The title of one panel."""
    return alt.Title(text, fontSize=12, offset=6, anchor="start", frame="group")
