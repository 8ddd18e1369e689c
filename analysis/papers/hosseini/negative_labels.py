"""Figures 1 and 2 and Table 1."""

from typing import Any

import altair as alt

from analysis.charts.dots import Dot
from analysis.charts.entries import Entry, table_of
from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import themed
from analysis.exhibits import Figure, Table
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.hosseini.panels import (
    data_sets,
    kind_of,
    on_each,
    paper_value,
    recipe_panel,
)
from analysis.results import Results
from study.spec.claims import Score

EXPERIMENTS = {
    "regular": "1: regular only",
    "both": "2: with negatives",
    "shifted": "3: with shifted negatives",
}
TESTS = {
    "regular_accuracy": "Regular",
    "negative_accuracy": "Negative",
    "shifted_accuracy": "Negative, shifted labels",
}


def figure_1(results: Results) -> list[Figure]:
    samples = [
        sample
        for data in data_sets(results)
        for evaluation in ("trained_on", "letters")
        for sample in results.attached("samples", evaluation, {"data": data, "training": "both"})
    ]
    if not samples:
        return []
    tiles = [Tile(kind_of(sample), str(sample["class"]), sample) for sample in samples]
    chart = alt.vconcat(image_grid(tiles, list("0123456789"), "Class", side=48))
    title = "Figure 1. Regular images and their negatives"
    note = "A negative is 1 - x. Each is the first training image of its class under seed 0."
    return [Figure("figure1", themed(chart, title, results.origin, note))]


def _figure_2(results: Results, digits: str) -> Figure:
    panels, dots = [], []
    for training, name in EXPERIMENTS.items():
        cell = {"data": digits, "model": "sVGG", "training": training}
        panels += recipe_panel(results, cell, f"Experiment {name}")
        dots += _dots(results, name, digits, "sVGG", training)
    title = "Figure 2. Three ways to train sVGG on digits, and its test accuracy"
    return accuracy_figure("figure2", title, results, dots, panels, width=510)


def _other_models(results: Results, digits: str) -> Figure:
    dots = [
        dot
        for training, name in EXPERIMENTS.items()
        for model in results.manifest.factors["model"]
        for dot in _dots(results, f"{name}, {model}", digits, str(model), training)
    ]
    title = "Section 4. Test accuracy on digits, by model and experiment"
    return accuracy_figure("models", title, results, dots, width=510)


def _table_1(results: Results, photographs: str) -> Table:
    rows: list[dict[str, Any]] = [{"Test images": name} for name in TESTS.values()]
    for training, name in EXPERIMENTS.items():
        dots = _dots(results, name, photographs, "sVGG", training)
        for row, dot in zip(rows, dots, strict=False):
            row[f"Experiment {name}"] = Entry(dot.values, dot.paper)
    title = f"Table 1. Test accuracy of sVGG on {photographs}"
    return table_of("table1", title, results, rows, "The paper's are on CIFAR-10.")


def _dots(results: Results, row: str, data: str, model: str, training: str) -> list[Dot]:
    cell = {"data": data, "model": model, "training": training}
    return [
        Dot(row, f"{name} (%)", results.score(Score(metric, cell)), paper)
        for metric, name in TESTS.items()
        for paper in [paper_value(results, metric, training, model, data)]
        if metric != "shifted_accuracy" or training == "shifted"
    ]


figure_2, other_models = on_each(_figure_2), on_each(_other_models)
table_1 = on_each(_table_1, photographs=True)
