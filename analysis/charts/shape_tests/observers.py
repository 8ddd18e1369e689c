"""The tested models beside one another, people, and the published answers of other models."""

from itertools import combinations

import polars as pl

from analysis.charts.dots import RESAMPLED, Dot, difference, dot_plot, interval_words
from analysis.charts.table import table_of
from analysis.charts.theme import PEOPLE, PUBLISHED, RUN, Row, themed
from analysis.exhibits import Plot, Table
from analysis.papers import bundled_papers
from analysis.results import Results
from study.stats.interval import Interval
from study.store.manifest import Cell, cell_name

NAMING = {
    "shape_bias": "Shape bias (%)",
    "shape_bias/shape_share": "Answers by shape (%)",
    "edge_accuracy": "Edges right (%)",
    "silhouette_accuracy": "Silhouettes right (%)",
}
TESTS = {"cue-conflict": "shape_bias", "edge": "edge_accuracy", "silhouette": "silhouette_accuracy"}
METHOD = (
    "Shape bias is shape answers / (shape + texture answers), which failing on texture raises too. "
    "The second panel counts all answers."
)
INTERVALS = "In per cent, with 95% intervals from resampling the pictures behind the stimuli."


def observer(cell: Cell) -> str:
    return str(cell.levels["model"]) if [*cell.levels] == ["model"] else cell_name(cell.levels)


def stored_interval(row: Row, value: str, unit: float = 1) -> Interval | None:
    interval = Interval(row[value], 1, row["low"], row["high"], over=RESAMPLED)
    return None if row[value] is None else interval * unit


def among_others(name: str, results: Results) -> list[Plot]:
    ours = [
        Dot(observer(cell), NAMING[metric], values, series=RUN)
        for cell in results.manifest.cells
        for metric in NAMING
        if (values := results.values(cell, metric))
    ]
    known = []
    for row in results.attached("observers", "observers", {}):
        who, metric = row["observer"], f"{TESTS[row['experiment']]}/{row['part'] or ''}".rstrip("/")
        who, series = (who, PEOPLE) if who == PEOPLE else (f"{who} ({row['credit']})", PUBLISHED)
        if axis := NAMING.get(metric):
            known.append(Dot(who, axis, {}, given=stored_interval(row, "value"), series=series))
    axes, dots = [*NAMING.values()], [dot for dot in (*ours, *known) if dot.interval]
    dots.sort(key=lambda dot: (axes.index(dot.axis), -dot.interval.estimate if dot.interval else 0))
    scored = "Published answers were scored here." if known else ""
    method = f"{interval_words(ours)} {METHOD} {scored}"
    chart = dot_plot(dots, percent=True, width=540)
    title = "The models among people and published ones"
    return [Plot(name, themed(chart, title, results.origin, method))] if dots else []


def differences(name: str, results: Results) -> list[Table]:
    """In each column of the paper's table of scores."""
    dots = [
        Dot(pair, column["name"], values, levels={"Model": pair})
        for first, later in combinations(results.manifest.cells, 2)
        for pair in [f"{observer(later)} less {observer(first)}"]
        for column in bundled_papers()["geirhos"].figures["scores"]["series"]
        if (values := difference(*(results.values(c, column["metric"]) for c in (later, first))))
    ]
    note = "Points, on the same resamples for both models. The intervals are not adjusted."
    title, percent = "Paired differences between the models", {dot.axis: True for dot in dots}
    return [table_of(name, title, dots, percent, [results.origin, note])] if dots else []


def wrong_answers(name: str, results: Results) -> list[Table]:
    rows = [
        (observer(cell), experiment, row["stimulus"], row["answer"])
        for cell in results.manifest.cells
        for experiment, evaluation in TESTS.items()
        for row in results.attached("answers", evaluation, cell.levels)
        if row["answer"] != row["stimulus"].partition("-")[0].rstrip("0123456789")
    ]
    frame = pl.DataFrame(rows, ["Model", "Test", "Stimulus", "Answer"], orient="row")
    note = "The shape is the right answer. cat1-clock2 has a cat's shape and a clock's texture."
    return [Table(name, "The stimuli that each model got wrong", frame, [note])] if rows else []
