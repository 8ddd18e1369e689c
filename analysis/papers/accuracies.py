"""How the papers' figures and tables show a share beside the paper's own."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.theme import themed
from analysis.exhibits import Figure, number, with_interval
from analysis.results import BySeed, Results
from study.design.evidence import finite
from study.stats.interval import t_interval

TABLE_KEY = "In per cent: our mean [95% t interval], then the paper's value in parentheses."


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


def table_entry(values: BySeed, paper: float | None) -> str:
    if values and finite(values) == values:
        ours = with_interval(t_interval(values.values()), percent=True)
    else:
        ours = "undefined" if values else "not run"
    return ours if paper is None else f"{ours} ({number(paper, percent=True)})"
