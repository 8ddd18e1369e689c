"""Figures 3 and 4 and Table 2."""

from collections.abc import Iterator

import altair as alt

from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.entries import Entry, table_of
from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import heading, themed
from analysis.exhibits import Figure, Table
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.hosseini.panels import data_sets, on_each, paper_value, recipe_panel
from analysis.results import Levels, Results
from study.spec.claims import Score

NETWORK = ("data", "model", "batch_norm", "recipe")
SHOWN: Levels = {"model": "sVGG", "batch_norm": True, "recipe": "standard"}
CASES = {1: "Case 1: no negatives", 2: "Case 2: negatives of nine classes"}


def figure_3(results: Results) -> Figure:
    panels = [
        panel
        for data in data_sets(results)
        for panel in recipe_panel(
            results, {**SHOWN, "data": data, "case": 2, "held_out": 9}, "Case 2, without class 9"
        )
    ]
    dots = [
        Dot(
            f"{network['data']}, {_name(network)}, {network['recipe']} recipe",
            f"{CASES[case]} (%)",
            results.score(Score("held_out_accuracy", {**network, "case": case})),
            # The paper scores case 1 on other images: Table 2 has those.
            papers[1] if case == 2 else None,
        )
        for network, papers in _networks(results)
        for case in CASES
    ]
    title = "Figure 3. Accuracy on the negatives of a held-out class's training images"
    return accuracy_figure("figure3", title, results, dots, panels, _averaging(results))


def _figure_4(results: Results, digits: str) -> Figure | None:
    panels, dots = [], []
    for case, name in CASES.items():
        cell = {**SHOWN, "data": digits, "case": case}
        axis = "Mean correlation per channel, between a held-out digit and its negative"
        dots.append(Dot(name, axis, results.score(Score("agreement", cell))))
        tiles = [
            Tile(
                "Negative" if row["negative"] else "Regular",
                "Input" if row["channel"] is None else f"Channel {row['channel']}",
                row,
            )
            for row in results.attached("feature_maps", "agreement", {**cell, "held_out": 9})
        ]
        if tiles:
            grid = image_grid(tiles, list(dict.fromkeys(t.column for t in tiles)), None, side=74)
            panels.append(grid.properties(title=heading(name)))
    if panels:
        chart = themed(
            alt.vconcat(*panels, dot_plot(dots), spacing=22),
            "Figure 4. The second convolution's outputs on a 9 and its negative",
            results.origin,
            "The five channels with most active units, after normalisation and ReLU, under seed 0. "
            "A channel's two maps share a grey scale.",
            f"Below: all 16 channels. {dots_evidence(dots)} {_averaging(results)}",
        )
        return Figure("figure4", chart)
    return None


figure_4 = on_each(_figure_4)


def table_2(results: Results) -> Table:
    def entry(metric: str, network: Levels, case: int, paper: float | None = None) -> Entry:
        return Entry(results.score(Score(metric, {**network, "case": case})), paper)

    rows = [
        {
            "Data": network["data"],
            "Model": _name(network),
            "Recipe": network["recipe"],
            "Case 1, all test negatives": entry("negative_accuracy", network, 1, case_1),
            "Case 1, held-out class": entry("held_out_accuracy", network, 1),
            "Case 2, held-out class": entry("held_out_accuracy", network, 2, case_2),
        }
        for network, (case_1, case_2) in _networks(results)
    ]
    title = "Table 2. Accuracy on negatives, with and without batch normalisation (BN)"
    return table_of("table2", title, results, rows, _averaging(results))


def _networks(results: Results) -> Iterator[tuple[Levels, tuple[float | None, float | None]]]:
    found = dict.fromkeys(tuple(map(cell.levels.get, NETWORK)) for cell in results.manifest.cells)
    for data in data_sets(results):
        for _, model, normalised, recipe in (levels for levels in found if levels[0] == data):
            name = f"{model}" if normalised else f"{model} without BN"
            papers = (
                paper_value(results, "negative_accuracy", "regular", name, data),
                paper_value(results, "held_out_accuracy", "case 2", name, data),
            )
            yield dict(zip(NETWORK, (data, model, normalised, recipe), strict=True)), papers


def _name(network: Levels) -> str:
    return f"{network['model']} {'with' if network['batch_norm'] else 'without'} BN"


def _averaging(results: Results) -> str:
    classes = ", ".join(map(str, results.manifest.factors["held_out"]))
    return f"Held-out classes, averaged within each seed: {classes}."
