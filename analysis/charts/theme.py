"""The one look of all charts. The colours are Okabe and Ito's, which survive colour blindness."""

import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt

OURS = "#0072B2"
PAPER = "#D55E00"
PALETTE = [OURS, PAPER, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3]] * 2
INK = "#222222"
FAINT_INK = "#555555"
SEED_OPACITY = 0.4
SUBTITLE_CHARACTERS = 120
LOOK = {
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
    "legend": {"labelColor": INK, "labelFontSize": 11, "labelLimit": 640, "orient": "bottom"},
}

Row = dict[str, Any]


def drawing(rows: Sequence[Row]) -> alt.Chart:
    """Plain rows, because Altair refuses a frame of more than 5,000."""
    return alt.Chart({"values": list(rows)})


def themed(chart: Any, title: str, *notes: str) -> Any:
    """Applied to each chart, because a global theme would restyle a notebook's other charts."""
    subtitle = [
        line
        for note in notes
        for line in textwrap.wrap(note, SUBTITLE_CHARACTERS, break_on_hyphens=False)
    ]
    # One call, because each copies the whole chart with its rows.
    return chart.properties(title=alt.Title(title, subtitle=subtitle)).configure(**LOOK)


def heading(text: str) -> alt.TitleParams:
    """The title of one panel."""
    return alt.Title(text, fontSize=12, offset=6, anchor="start", frame="group")
