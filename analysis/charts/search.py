"""A search's history, Pareto front, importances and winners."""

import itertools
from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.theme import (
    DONE,
    FRONT,
    NO_VALUE,
    OURS,
    SEED_OPACITY,
    WINNER,
    Row,
    drawing,
    heading,
    series_styles,
    themed,
)
from analysis.exhibits import Exhibit, Plot, Table, file_name
from analysis.results import Results
from analysis.statistics.search import LEAST_FOR_IMPORTANCES, Searched, SearchPoint, searches_of
from study.store.manifest import cell_name

SEARCHES_DRAWN = 12
PANEL = {"width": 300, "height": 200}
HISTORY = (
    "Faint marks are seeds, and the line is the best so far. A point that was stopped, "
    "diverged, failed or is unfinished has no value, and is marked at the foot."
)
IMPORTANCES = (
    "PED-ANOVA: how far the best quarter of the finished points bunch in each range. It "
    "describes this search, whose sampler bunches points too, and has no interval."
)


def search_exhibits(results: Results) -> Iterator[Exhibit]:
    every = searches_of(results)
    drawn, search = every[:SEARCHES_DRAWN], every[0].search
    notes = [
        results.origin,
        f"A point's value is its mean over n = {results.manifest.seeds} seeds.",
    ]
    if len(every) > len(drawn):
        notes.append(f"The first {len(drawn)} of {len(every):,} cells.")
    front = f"The front is taken over all objectives: the {search.goal}."
    for kind, draw, title, note in [
        ("history", _history, "The search for {}", HISTORY),
        ("pareto", _pareto, "The Pareto front", front),
        ("importances", _importances, "Which ranges mattered for {}", IMPORTANCES),
    ]:
        for place, objective in [*enumerate(search.objectives, 1)][kind == "pareto" :]:
            chart = alt.concat(*(draw(searched, objective) for searched in drawn), columns=2)
            chart = themed(chart, title.format(objective), *notes, note)
            yield Plot(file_name(kind, place, objective), chart)
    yield from _winners(results, every)
    yield _points(results, every)


def _history(searched: Searched, objective: str) -> Any:
    rows = [_row(searched, point) | {"value": point.means[objective]} for point in searched.done]
    better = max if searched.search.objectives[objective] > 0 else min
    bests = itertools.accumulate((row["value"] for row in rows), better)
    line = [{"point": row["point"], "value": best} for row, best in zip(rows, bests, strict=True)]
    seeds = [
        {"cell": searched.name, "point": point.number, "seed": seed, "value": value}
        for point in searched.done
        for seed, value in point.objectives[objective].items()
    ]
    absent = [_row(searched, point) for point in searched.points if not point.objectives]
    x = alt.X("point:Q", title="Point", axis=alt.Axis(tickMinStep=1, grid=False, offset=18))
    x = x.scale(domain=[0, len(searched.points) + 1], nice=False)
    y = alt.Y("value:Q", title=objective).scale(zero=False, padding=8)
    return alt.layer(
        drawing(seeds).mark_circle(color=OURS, opacity=SEED_OPACITY, size=14).encode(x, y),
        drawing(line).mark_line(color=OURS, interpolate="step-after", strokeWidth=1).encode(x, y),
        _marks(searched, rows, "value:Q").encode(x, y),
        _marks(searched, absent).encode(x, y=alt.value(PANEL["height"] + 9)),
    ).properties(title=heading(searched.name), **PANEL)


def _pareto(searched: Searched, up: str) -> Any:
    across = next(iter(searched.search.objectives))
    rows = [_row(searched, p) | {"x": p.means[across], "y": p.means[up]} for p in searched.done]
    marks = _marks(searched, rows, "x:Q", "y:Q").encode(
        alt.X("x:Q", title=across).scale(zero=False, padding=10),
        alt.Y("y:Q", title=up).scale(zero=False, padding=10),
    )
    return marks.properties(title=heading(searched.name), **PANEL)


def _importances(searched: Searched, objective: str) -> Any:
    shares = searched.importances(objective)
    title = f"{searched.name}: {len(searched.done)} points done"
    title += "" if shares else f"; it takes {LEAST_FOR_IMPORTANCES} that differ"
    bars = drawing([{"range": name, "share": share} for name, share in shares.items()]).encode(
        alt.X("share:Q", title="Share of the importance").scale(domain=[0, 1]),
        alt.Y("range:N", title=None).scale(domain=list(searched.search.ranges)),
        tooltip=["range:N", alt.Tooltip("share:Q", format=".2f")],
    )
    size = {"width": PANEL["width"], "height": alt.Step(24)}
    return bars.mark_bar(color=OURS).properties(title=heading(title), **size)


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
    rows = [
        [
            *(searched.name, point.number, point.state),
            _standing(searched, point),
            *map(str, point.values.values()),
            *map(point.means.get, search.objectives),
        ]
        for searched in every
        for point in searched.points
    ]
    # A level is a name, so it is not rounded as the means are.
    texts = dict.fromkeys(["Point's state", "Point's standing", *search.ranges], pl.String)
    means = dict.fromkeys((f"Mean {name}" for name in search.objectives), pl.Float64)
    schema = {"Grid cell": pl.String, "point": pl.Int64, **texts, **means}
    frame = pl.DataFrame(rows, schema, orient="row")
    return Table("points", "The search's points", frame, [results.origin])


def _marks(searched: Searched, rows: list[Row], *tips: str) -> alt.Chart:
    styles = series_styles(
        [DONE, WINNER, NO_VALUE, *[FRONT] * (len(searched.search.objectives) > 1)]
    )
    marks = drawing(sorted(rows, key=lambda row: row["series"] == WINNER))
    return marks.mark_point(filled=True, opacity=1, size=70).encode(
        *styles, tooltip=["point:Q", "state:N", "levels:N", *tips]
    )


def _row(searched: Searched, point: SearchPoint) -> Row:
    series = _standing(searched, point) or (DONE if point.objectives else NO_VALUE)
    place = {"cell": searched.name, "point": point.number, "levels": cell_name(point.values)}
    return place | {"state": point.state, "series": series}


def _standing(searched: Searched, point: SearchPoint) -> str:
    return WINNER if point is searched.winner else FRONT if point in searched.front else ""
