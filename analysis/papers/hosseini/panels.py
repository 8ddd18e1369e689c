"""What the paper's figures share: its values, and pictures of a cell's images."""

from collections.abc import Callable
from typing import Any

import altair as alt

from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import Row, heading
from analysis.exhibits import Exhibit
from analysis.papers.references import cited
from analysis.results import Levels, Results

PHOTOGRAPHS = ("CIFAR-10", "cifar10-jpeg")


def paper_value(
    results: Results, metric: str, training: str, network: str = "sVGG", data: str = ""
) -> Any:
    kind = "photographs" if data in PHOTOGRAPHS else "digits"
    return cited(results, "hosseini", kind, network, training, metric)


def data_sets(results: Results) -> list[str]:
    """Those that have cells at this scale."""
    return [str(name) for name in results.manifest.factors["data"] if results.cells({"data": name})]


def on_each(
    draw: Callable[[Results, str], Exhibit | None], photographs: bool = False
) -> Callable[[Results], list[Exhibit]]:
    """A drawing of the study's set of photographs, or of digits, if it has one at this scale."""

    def drawing(results: Results) -> list[Exhibit]:
        names = (data for data in data_sets(results) if (data in PHOTOGRAPHS) == photographs)
        return [*filter(None, (draw(results, data) for data in names))]

    return drawing


def kind_of(sample: Row) -> str:
    return f"{sample['source']}, {'negative' if sample['operations'] else 'regular'}"


def recipe_panel(results: Results, levels: Levels, title: str, side: int = 34) -> list[alt.Chart]:
    """One image of each class that the cell trains and is scored on, under its label."""
    tiles, labels = [], set()
    for evaluation, verb in [("trained_on", "Trained"), ("scored_on", "Scored")]:
        for sample in results.attached("samples", evaluation, levels):
            tiles.append(Tile(f"{verb}: {kind_of(sample)}", str(sample["label"]), sample))
            labels.add(sample["label"])
    if not tiles:
        return []
    grid = image_grid(tiles, [str(label) for label in range(max(labels) + 1)], "Label", side)
    return [grid.properties(title=heading(title))]
