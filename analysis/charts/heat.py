"""A table of means as a heat map, with each number written in its cell."""

from collections.abc import Sequence
from dataclasses import replace

import altair as alt

from analysis.charts.dots import DAGGER, Dot, marks_of
from analysis.charts.theme import drawing
from study.stats.rounding import MINUS


def heat_map(dots: Sequence[Dot], legend: str, percent: bool = True) -> alt.LayerChart:
    """A dot's `axis` names its column. Tooltips give the intervals."""
    rows, *_ = marks_of([replace(dot, levels={}) for dot in dots], percent, axis="column")
    means = [row["value"] for row in rows if "value" in row] or [0]
    middle = (min(means) + max(means)) / 2
    for row in rows:
        value = row.get("value")
        row["_ink"] = "white" if value is not None and value < middle else "black"
        text = "" if value is None else f"{value:{'.0f' if percent else '.3g'}}"
        row["_text"] = text.replace("-", MINUS) + DAGGER * ("diverged" in row)
    top = alt.Axis(orient="top", labelAngle=-40, ticks=False, domain=False)
    base = drawing(rows).encode(
        alt.X("column:N", title=None, axis=top).scale(
            domain=list(dict.fromkeys(dot.axis for dot in dots))
        ),
        alt.Y("row:N", title=None, axis=alt.Axis(ticks=False, domain=False)).scale(
            domain=list(dict.fromkeys(dot.row for dot in dots))
        ),
        tooltip=[
            *("row:N", "column:N", "n:Q"),
            *(alt.Tooltip(f"{name}:Q", format=".4~r") for name in ("value", "low", "high")),
        ],
    )
    colour = alt.Color("value:Q", title=legend).scale(scheme="cividis").legend(titleLimit=500)
    return alt.LayerChart(
        layer=[
            base.mark_rect(stroke="white").encode(colour),
            base.mark_text(fontSize=10).encode(
                alt.Text("_text:N"),
                alt.Color("_ink:N").scale(None),
            ),
        ],
        width=alt.Step(33 if percent else 48),
        height=alt.Step(24),
        resolve=alt.Resolve(scale={"color": "independent"}),
    )
