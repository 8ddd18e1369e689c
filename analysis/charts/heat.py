"""A table of means as a heat map, with each number written in its cell."""

from collections.abc import Sequence
from dataclasses import dataclass

import altair as alt

from analysis.charts.dots import mean_row
from analysis.charts.theme import drawing
from analysis.exhibits import evidence
from analysis.results import BySeed


@dataclass(frozen=True)
class Patch:
    row: str
    column: str
    values: BySeed


def heat_map(patches: Sequence[Patch], legend: str, percent: bool = True) -> alt.LayerChart:
    """Tooltips give the intervals."""
    rows = [
        {"row": patch.row, "column": patch.column, **mean_row(patch.values, percent)}
        for patch in patches
        if patch.values
    ]
    means = [row["value"] for row in rows] or [0]
    for row in rows:
        row["_ink"] = "white" if row["value"] < (min(means) + max(means)) / 2 else "black"
    top = alt.Axis(orient="top", labelAngle=-40, ticks=False, domain=False)
    base = drawing(rows).encode(
        alt.X("column:N", title=None, axis=top).scale(
            domain=list(dict.fromkeys(patch.column for patch in patches))
        ),
        alt.Y("row:N", title=None, axis=alt.Axis(ticks=False, domain=False)).scale(
            domain=list(dict.fromkeys(patch.row for patch in patches))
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
                alt.Text("value:Q", format=".0f" if percent else ".3~g"),
                alt.Color("_ink:N").scale(None),
            ),
        ],
        width=alt.Step(33 if percent else 48),
        height=alt.Step(24),
        resolve=alt.Resolve(scale={"color": "independent"}),
    )


def heat_evidence(patches: Sequence[Patch]) -> str:
    return evidence(len(patch.values) for patch in patches).replace(", with 95% t intervals", "")
