"""The one look of all charts. The colours are Okabe and Ito's, which survive colour blindness."""

from typing import TypeVar

import altair as alt

OURS = "#0072B2"
PAPER = "#D55E00"
PALETTE = [OURS, PAPER, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
INK = "#222222"
FAINT_INK = "#555555"
SEED_OPACITY = 0.4

Chart = TypeVar("Chart", alt.Chart, alt.LayerChart)


def themed(chart: Chart) -> Chart:
    """Applied to each chart, because a global theme would restyle a notebook's other charts."""
    return (
        chart.configure(font="Helvetica, Arial, sans-serif", background="white", padding=14)
        .configure_view(stroke=None)
        .configure_range(category=PALETTE)
        .configure_title(
            anchor="start",
            color=INK,
            fontSize=15,
            offset=14,
            subtitleColor=FAINT_INK,
            subtitleFontSize=11,
            subtitleLineHeight=15,
            subtitlePadding=6,
        )
        .configure_axis(
            domainColor=FAINT_INK,
            gridColor="#e8e8e8",
            labelColor=INK,
            labelFontSize=11,
            labelLimit=420,
            tickColor=FAINT_INK,
            titleColor=INK,
            titleFontSize=12,
            titleFontWeight="normal",
            titlePadding=8,
        )
        .configure_legend(labelColor=INK, labelFontSize=11, labelLimit=300, orient="bottom")
    )
