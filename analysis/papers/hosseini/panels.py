"""What the paper's figures share: pictures of a cell's images, above its accuracies."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import Row, heading, themed
from analysis.exhibits import Figure, number, with_interval
from analysis.results import BySeed, Levels, Results
from analysis.statistics.interval import t_interval

PHOTOGRAPHS = ("CIFAR-10", "cifar10-jpeg")
TABLE_KEY = "In per cent: our mean [95% t interval], then the paper's value in parentheses."


def data_sets(results: Results) -> list[str]:
    """Those that have cells at this scale."""
    return [str(name) for name in results.manifest.factors["data"] if results.cells({"data": name})]


def kind_of(sample: Row) -> str:
    return f"{sample['source']}, {'negative' if sample['operations'] else 'regular'}"


def recipe_panel(results: Results, levels: Levels, title: str, side: int = 34) -> list[alt.Chart]:
    """One image of each class that the cell trains and is scored on, under its label."""
    tiles, labels = [], set()
    for evaluation, verb in [("trained_on", "Trained"), ("scored_on", "Scored")]:
        for sample in results.pictures("samples", evaluation, levels):
            tiles.append(Tile(f"{verb}: {kind_of(sample)}", str(sample["label"]), sample))
            labels.add(sample["label"])
    if not tiles:
        return []
    grid = image_grid(tiles, [str(label) for label in range(max(labels) + 1)], None, side)
    return [grid.properties(title=heading(title))]


def accuracy_figure(
    name: str,
    title: str,
    results: Results,
    dots: Sequence[Dot],
    panels: Sequence[Any] = (),
    note: str = "",
    width: int = 460,
) -> Figure:
    chart = dot_plot(dots, percent=True, width=width)
    if panels:
        chart = alt.vconcat(*panels, chart, spacing=22)
        note += " Each picture stands under the label that it is given, and is of seed 0."
    notes = (results.origin, dots_evidence(dots, percent=True), note.strip())
    return Figure(name, themed(chart, title, *notes))


def table_entry(values: BySeed, paper: float | None) -> str:
    ours = with_interval(t_interval(values.values()), percent=True) if values else "not run"
    return ours if paper is None else f"{ours} ({number(paper, percent=True)})"
