"""A search's history, Pareto front, importances and winners."""

import itertools
from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.theme import (
    FAINT_INK,
    INK,
    OURS,
    PAPER,
    SEED_OPACITY,
    drawing,
    heading,
    themed,
)
from analysis.exhibits import Exhibit, Plot, Table, file_name
from analysis.results import Results
from analysis.statistics.search import LEAST_FOR_IMPORTANCES, Searched, SearchPoint, searches_of
from study.store.manifest import cell_name

SEARCHES_DRAWN = 12
DONE, WINNER, FRONT, NO_VALUE = "Done", "The winner", "On the Pareto front", "No value"
LOOKS = {
    DONE: (OURS, "circle"),
    FRONT: (PAPER, "square"),
    WINNER: (INK, "diamond"),
    NO_VALUE: (FAINT_INK, "cross"),
}
PANEL = {"width": 300, "height": 200}


def search_exhibits(results: Results) -> list[Exhibit]:
    every = searches_of(results)
    drawn, objectives = every[:SEARCHES_DRAWN], list(every[0].search.objectives)
    notes = [
        results.origin,
        f"A point's value is its mean over n = {results.manifest.seeds} seeds.",
    ]
    if len(every) > len(drawn):
        notes.append(f"The first {len(drawn)} of {len(every):,} cells.")
    found: list[Exhibit] = []

    def add(kind: str, objective: str, panels: list[Any], title: str, note: str) -> None:
        name = file_name(kind, objectives.index(objective) + 1, objective)
        found.append(Plot(name, themed(alt.concat(*panels, columns=2), title, *notes, note)))

    for objective in objectives:
        note = (
            "Faint marks are seeds, and the line is the best so far. A point that was stopped, "
            "diverged, failed or is unfinished has no value, and is marked at the foot."
        )
        add(
            "history",
            objective,
            [_history(s, objective) for s in drawn],
            f"The search for {objective}",
            note,
        )
    for other in objectives[1:]:
        note = f"The front is taken over all objectives: the {every[0].search.goal}."
        add(
            "pareto",
            other,
            [_pareto(s, objectives[0], other) for s in drawn],
            "The Pareto front",
            note,
        )
    for objective in objectives:
        note = (
            "PED-ANOVA: how far the best quarter of the finished points bunch in each range. It "
            "describes this search, whose sampler bunches points too, and has no interval."
        )
        panels = [_importances(searched, objective) for searched in drawn]
        add("importances", objective, panels, f"Which ranges mattered for {objective}", note)
    return [*found, *_winners(results, every), _points(results, every)]


def _history(searched: Searched, objective: str) -> Any:
    place, sign = _place(searched, objective), searched.search.objectives[objective]
    rows = [_row(searched, point, []) | {"value": point.means[place]} for point in searched.done]
    bests = itertools.accumulate((row["value"] for row in rows), max if sign > 0 else min)
    line = [{"point": row["point"], "value": best} for row, best in zip(rows, bests, strict=True)]
    seeds = [
        {"point": point.number, "value": value}
        for point in searched.done
        for value in point.objectives[objective].values()
    ]
    absent = [_row(searched, point, []) for point in searched.points if not point.objectives]
    below = alt.Axis(tickMinStep=1, grid=False, offset=18)
    x = alt.X("point:Q", title="Point", axis=below).scale(
        domain=[0, len(searched.points) + 1], nice=False
    )
    y = alt.Y("value:Q", title=objective).scale(zero=False, padding=8)
    kinds = [DONE, WINNER, NO_VALUE]
    return alt.layer(
        drawing(seeds).mark_circle(color=OURS, opacity=SEED_OPACITY, size=14).encode(x, y),
        drawing(line).mark_line(color=OURS, interpolate="step-after", strokeWidth=1).encode(x, y),
        _marks(rows, kinds, "value:Q").encode(x, y),
        _marks(absent, kinds).encode(x, y=alt.value(PANEL["height"] + 9)),
    ).properties(title=heading(searched.name), **PANEL)


def _pareto(searched: Searched, across: str, up: str) -> Any:
    front, places = searched.front, [_place(searched, name) for name in (across, up)]
    rows = [
        _row(searched, point, front)
        | dict(zip("xy", (point.means[p] for p in places), strict=True))
        for point in searched.done
    ]
    marks = _marks(rows, [DONE, FRONT, WINNER], "x:Q", "y:Q").encode(
        alt.X("x:Q", title=across).scale(zero=False, padding=10),
        alt.Y("y:Q", title=up).scale(zero=False, padding=10),
    )
    return marks.properties(title=heading(searched.name), **PANEL)


def _importances(searched: Searched, objective: str) -> Any:
    shares = searched.importances(objective)
    title = f"{searched.name}: {len(searched.done)} points done"
    title += "" if shares else f"; it takes {LEAST_FOR_IMPORTANCES} that differ"
    bars = drawing([{"range": name, "share": share} for name, share in shares.items()])
    return (
        bars.mark_bar(color=OURS)
        .encode(
            alt.X("share:Q", title="Share of the importance").scale(domain=[0, 1]),
            alt.Y("range:N", title=None).scale(domain=list(searched.search.ranges)),
            tooltip=["range:N", alt.Tooltip("share:Q", format=".2f")],
        )
        .properties(title=heading(title), width=PANEL["width"], height=alt.Step(24))
    )


def _winners(results: Results, every: list[Searched]) -> Iterator[Plot]:
    dots = [
        Dot(f"{searched.name}, point {winner.number}: {seeds}", objective, values, diverged=lost)
        for searched in every
        if (winner := searched.winner) and searched.confirmation
        for objective, chosen_on in winner.objectives.items()
        for fresh in [results.values(searched.confirmation, objective)]
        for seeds, values, lost in [
            ("the search's seeds", chosen_on, 0),
            ("fresh seeds", fresh, len(results.lost([searched.confirmation], fresh))),
        ]
    ]
    if dots:
        note = "The seeds that chose a winner flatter it. Only the fresh ones are evidence."
        notes = (results.origin, f"{dots_evidence(dots)} {note}")
        yield Plot("winners", themed(dot_plot(dots), "The winners, confirmed", *notes))


def _points(results: Results, every: list[Searched]) -> Table:
    search = every[0].search
    no_means: list[Any] = [None] * len(search.objectives)
    rows = [
        [
            searched.name,
            point.number,
            point.state,
            _kind(searched, point, front) if point in [*front, searched.winner] else "",
            *map(str, point.values.values()),
            *(point.means or no_means),
        ]
        for searched in every
        for front in [searched.front if len(search.objectives) > 1 else []]
        for point in searched.points
    ]
    # A level is a name, so it is not rounded as the means are.
    texts = dict.fromkeys(["Point's state", "Point's standing", *search.ranges], pl.String)
    means = dict.fromkeys((f"Mean {name}" for name in search.objectives), pl.Float64)
    schema = {"Grid cell": pl.String, "point": pl.Int64, **texts, **means}
    frame = pl.DataFrame(rows, schema, orient="row")
    return Table("points", "The search's points", frame, [results.origin])


def _marks(rows: list[dict[str, Any]], kinds: list[str], *tips: str) -> alt.Chart:
    colours, shapes = map(list, zip(*map(LOOKS.__getitem__, kinds), strict=True))
    return (
        drawing(sorted(rows, key=lambda row: row["kind"] == WINNER))
        .mark_point(filled=True, opacity=1, size=70)
        .encode(
            alt.Color("kind:N", title=None).scale(domain=kinds, range=colours),
            alt.Shape("kind:N", title=None).scale(domain=kinds, range=shapes),
            tooltip=["point:Q", "state:N", "levels:N", *tips],
        )
    )


def _row(searched: Searched, point: SearchPoint, front: list[SearchPoint]) -> dict[str, Any]:
    kind, levels = _kind(searched, point, front), cell_name(point.values)
    return {"point": point.number, "state": point.state, "levels": levels, "kind": kind}


def _kind(searched: Searched, point: SearchPoint, front: list[SearchPoint]) -> str:
    if point is searched.winner:
        return WINNER
    return FRONT if point in front else DONE if point.objectives else NO_VALUE


def _place(searched: Searched, objective: str) -> int:
    return list(searched.search.objectives).index(objective)
