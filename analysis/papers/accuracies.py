"""How the papers' figures show a share beside the paper's own."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.theme import themed
from analysis.exhibits import Figure
from analysis.results import Results


def accuracy_figure(
    name: str,
    title: str,
    results: Results,
    dots: Sequence[Dot],
    panels: Sequence[Any] = (),
    note: str = "",
    width: int = 460,
) -> Figure:
    chart = alt.vconcat(*panels, dot_plot(dots, percent=True, width=width), spacing=22)
    notes = (results.origin, dots_evidence(dots, percent=True), note)
    return Figure(name, themed(chart, title, *notes))
