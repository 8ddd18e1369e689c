"""The tested models beside one another, people, and the published answers of other models."""

from itertools import combinations
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.dots import Dot
from analysis.charts.table import table_of
from analysis.charts.theme import PALETTE, Row, drawing, themed
from analysis.exhibits import Plot, Table
from analysis.papers import bundled_papers
from analysis.results import Results
from analysis.statistics.stimuli import over_stimuli
from study.store.manifest import Cell, cell_name

NAMING = {
    "shape_bias": "Shape bias",
    "shape_bias/shape_share": "Answers by shape",
    "edge_accuracy": "Edges right",
    "silhouette_accuracy": "Silhouettes right",
}
TESTS = {"cue-conflict": "shape_bias", "edge": "edge_accuracy", "silhouette": "silhouette_accuracy"}
KINDS = ["Run here", "People", "Published answers"]
ENDS = ("value", "low", "high")
INTERVALS = "In per cent, with 95% intervals from resampling the pictures behind the stimuli."


def observer(cell: Cell) -> str:
    return str(cell.levels["model"]) if [*cell.levels] == ["model"] else cell_name(cell.levels)


def among_others(name: str, results: Results) -> list[Plot]:
    found: list[tuple[Any, ...]] = [
        (observer(cell), KINDS[0], metric, interval.estimate, interval.low, interval.high)
        for cell in results.manifest.cells
        for metric in NAMING
        if (interval := over_stimuli(results, metric, [(1, cell)]))
    ]
    known = results.attached("observers", "observers", {})
    for row in known:
        metric = "/".join(filter(None, [TESTS[row["experiment"]], row["part"]]))
        people = row["observer"] == KINDS[1]
        who = row["observer"] if people else f"{row['observer']} ({row['credit']})"
        found.append((who, KINDS[1 if people else 2], metric, *map(row.__getitem__, ENDS)))
    rows = [
        {"observer": who, "kind": kind, "measure": NAMING[metric]}
        | {end: value and 100 * value for end, value in zip(ENDS, values, strict=True)}
        for who, kind, metric, *values in found
        if metric in NAMING
    ]
    bias = {who: value for who, _, metric, value, *_ in found if metric == "shape_bias"}
    rows.sort(key=lambda row: -bias.get(row["observer"], -1))
    notes = (
        "Shape bias is shape answers / (shape + texture answers). A model can raise it by failing "
        "on texture, so the next panel has the share of all answers that follow the shape.",
        "Published answers were scored here, and those models were not run." if known else "",
    )
    title = "The models among people and published ones"
    chart = themed(_panels(rows), title, results.origin, INTERVALS, *notes)
    return [Plot(name, chart)] if rows else []


def differences(name: str, results: Results) -> list[Table]:
    """In each column of the paper's table of scores."""
    columns = bundled_papers()["geirhos"].figures["scores"]["series"]
    dots = [
        Dot(pair, column["name"], {0: found.estimate}, resampled=found, levels={"Model": pair})
        for first, later in combinations(results.manifest.cells, 2)
        for pair in [f"{observer(later)} less {observer(first)}"]
        for column in columns
        if (found := over_stimuli(results, column["metric"], [(1, later), (-1, first)]))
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


def _panels(rows: list[Row]) -> alt.HConcatChart:
    order = [*dict.fromkeys(row["observer"] for row in rows)]
    kinds = [kind for kind in KINDS if any(row["kind"] == kind for row in rows)]
    looks = dict(zip(KINDS, [PALETTE[0], PALETTE[1], PALETTE[-1]], strict=True))
    colour = alt.Color("kind:N", title=None).scale(domain=kinds, range=[looks[k] for k in kinds])
    shape = alt.Shape("kind:N", title=None).scale(domain=kinds)
    tips = ["observer:N", *(alt.Tooltip(f"{n}:Q", format=".1f") for n in ENDS)]
    panels = []
    for place, measure in enumerate(NAMING.values()):
        labels = alt.Axis(labels=place == 0, ticks=False, domain=False, grid=True)
        y = alt.Y("observer:N", title=None, axis=labels).scale(domain=order)
        base = drawing([row for row in rows if row["measure"] == measure]).encode(y, colour)
        low, value = (
            alt.X(f"{end}:Q", title=f"{measure} (%)", axis={"values": [0, 50, 100]}).scale(
                domain=[0, 100]
            )
            for end in ("low", "value")
        )
        points = base.mark_point(filled=True, size=60, opacity=1).encode(value, shape, tooltip=tips)
        panel = base.mark_rule().encode(low, x2="high:Q") + points
        panels.append(panel.properties(width=480 // len(NAMING), height=alt.Step(20)))
    return alt.hconcat(*panels, spacing=20)
