"""The tested models beside one another, people, and the published answers of other models."""

from itertools import combinations
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.theme import PALETTE, Row, drawing, themed
from analysis.exhibits import Figure, Table, with_interval
from analysis.results import Results
from analysis.statistics.stimuli import over_stimuli
from study.stats.interval import Interval
from study.store.manifest import Cell, cell_name

NAMING = {
    "shape_bias": "Shape bias",
    "shape_bias/shape_share": "Answers by shape",
    "edge_accuracy": "Edges right",
    "silhouette_accuracy": "Silhouettes right",
}
NEIGHBOURS = {"embedding_shape_bias": "Neighbour", "untrained_embedding_shape_bias": "Untrained"}
KEPT = {f"kept/{cue}": f"Kept without {cue}" for cue in ("shape", "texture", "colour")}
TESTS = {"cue-conflict": "shape_bias", "edge": "edge_accuracy", "silhouette": "silhouette_accuracy"}
KINDS = ["Run here", "People", "Published answers"]
INTERVALS = "In per cent, with 95% intervals from resampling the pictures behind the stimuli."


def observer(cell: Cell) -> str:
    return str(cell.levels["model"]) if [*cell.levels] == ["model"] else cell_name(cell.levels)


def among_others(results: Results) -> list[Figure]:
    rows = _run_here(results, NAMING)
    known = results.attached("observers", "observers", {})
    for own in known:
        metric = "/".join(filter(None, [TESTS[own["experiment"]], own["part"]]))
        if metric in NAMING:
            people = own["observer"] == KINDS[1]
            name = own["observer"] if people else f"{own['observer']} ({own['credit']})"
            about = {"observer": name, "kind": KINDS[1 if people else 2], "measure": NAMING[metric]}
            rows.append(about | {end: 100 * own[end] for end in ("value", "low", "high")})
    bias = {own["observer"]: own["value"] for own in rows if own["measure"] == "Shape bias"}
    rows.sort(key=lambda own: -bias.get(own["observer"], -1))
    notes = (
        "Shape bias is shape answers / (shape + texture answers). A model can raise it by failing "
        "on texture, so the next panel has the share of all answers that follow the shape.",
        "Published answers were scored here, and those models were not run." if known else "",
    )
    title = "The models among people and published ones"
    return [Figure("observers", _panels(results, rows, NAMING, title, *notes))] if rows else []


def neighbours(results: Results) -> list[Figure]:
    note = (
        "How often a stimulus of the same shape lies nearer, by the model's features, than one of "
        "the same texture. Untrained is the same architecture with random weights: where that "
        "scores as high, the value shows no learning."
    )
    rows, title = _run_here(results, NEIGHBOURS), "Shape bias of the nearest neighbour"
    return [Figure("neighbours", _panels(results, rows, NEIGHBOURS, title, note))] if rows else []


def scores(results: Results) -> Table:
    rows = _run_here(results, NAMING | NEIGHBOURS | KEPT)
    return _wide("scores", "The models' scores", rows, [results.origin, INTERVALS])


def differences(results: Results) -> list[Table]:
    rows = [
        {"observer": f"{observer(later)} less {observer(first)}", "measure": name, **_ends(own)}
        for first, later in combinations(results.manifest.cells, 2)
        for metric, name in (NAMING | NEIGHBOURS | KEPT).items()
        if (own := over_stimuli(results, metric, [(1, later), (-1, first)]))
    ]
    note = "In points, on the same resamples for both models. The 95% intervals are not adjusted."
    title = "Paired differences between the models"
    return [_wide("differences", title, rows, [results.origin, note])] if rows else []


def wrong_answers(results: Results) -> list[Table]:
    rows = [
        (observer(cell), experiment, own["stimulus"], own["answer"])
        for cell in results.manifest.cells
        for experiment, evaluation in TESTS.items()
        for own in results.attached("answers", evaluation, cell.levels)
        if own["answer"] != own["stimulus"].partition("-")[0].rstrip("0123456789")
    ]
    frame = pl.DataFrame(rows, ["Model", "Test", "Stimulus", "Answer"], orient="row")
    note = "The shape is the right answer. cat1-clock2 has a cat's shape and a clock's texture."
    return [Table("wrong", "The stimuli that each model got wrong", frame, [note])] if rows else []


def _run_here(results: Results, measures: dict[str, str]) -> list[Row]:
    return [
        {"observer": observer(cell), "kind": KINDS[0], "measure": name, **_ends(own)}
        for cell in results.manifest.cells
        for metric, name in measures.items()
        if (own := over_stimuli(results, metric, [(1, cell)]))
    ]


def _ends(interval: Interval) -> Row:
    ends = {"value": interval.estimate, "low": interval.low, "high": interval.high}
    return {name: own and 100 * own for name, own in ends.items()}


def _wide(name: str, title: str, rows: list[Row], notes: list[str]) -> Table:
    by_place = {(own["observer"], own["measure"]): own for own in rows}
    models, measures = (
        [*dict.fromkeys(own[key] for own in rows)] for key in ("observer", "measure")
    )
    texts, numbers = [pl.Series("Model", models, pl.String)], []
    for measure in measures:
        column = [by_place.get((model, measure), {}) for model in models]
        texts.append(pl.Series(measure, [_text(own) if own else "" for own in column]))
        numbers += [
            pl.Series(f"{measure}: {end}", [own.get(end) for own in column], pl.Float64)
            for end in ("value", "low", "high")
        ]
    return Table(name, title, pl.DataFrame(texts), notes, numbers)


def _text(row: Row) -> str:
    value, low, high = (row[end] and row[end] / 100 for end in ("value", "low", "high"))
    return with_interval(Interval(value, 1, low, high), percent=True)


def _panels(
    results: Results, rows: list[Row], measures: dict[str, str], title: str, *notes: str
) -> Any:
    order = [*dict.fromkeys(own["observer"] for own in rows)]
    kinds = [kind for kind in KINDS if any(own["kind"] == kind for own in rows)]
    looks = dict(zip(KINDS, [PALETTE[0], PALETTE[1], PALETTE[-1]], strict=True))
    colour = alt.Color("kind:N", title=None).scale(domain=kinds, range=[looks[k] for k in kinds])
    shape = alt.Shape("kind:N", title=None).scale(domain=kinds)
    tips = ["observer:N", *(alt.Tooltip(f"{n}:Q", format=".1f") for n in ("value", "low", "high"))]
    panels = []
    for place, measure in enumerate(measures.values()):
        labels = alt.Axis(labels=place == 0, ticks=False, domain=False, grid=True)
        y = alt.Y("observer:N", title=None, axis=labels).scale(domain=order)
        base = drawing([own for own in rows if own["measure"] == measure]).encode(y, colour)
        low, value = (
            alt.X(f"{end}:Q", title=f"{measure} (%)", axis={"values": [0, 50, 100]}).scale(
                domain=[0, 100]
            )
            for end in ("low", "value")
        )
        points = base.mark_point(filled=True, size=60, opacity=1).encode(value, shape, tooltip=tips)
        panel = base.mark_rule().encode(low, x2="high:Q") + points
        panels.append(panel.properties(width=480 // len(measures), height=alt.Step(20)))
    return themed(alt.hconcat(*panels, spacing=20), title, results.origin, INTERVALS, *notes)
