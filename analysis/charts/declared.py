"""The figures that a space declares, drawn by the same means as the papers'."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.curves import STAGES, curve_panel, curves_evidence
from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.entries import Entry, table_of
from analysis.charts.heat import heat_evidence, heat_map
from analysis.charts.images import Tile, image_grid
from analysis.charts.lines import line_plot
from analysis.charts.theme import PALETTE, heading, themed
from analysis.exhibits import Exhibit, Figure
from analysis.results import Results
from study.spec import figures
from study.spec.claims import Score
from study.spec.errors import Mistake, unknown
from study.store.manifest import cell_name

Find = Callable[[str], Results | None]
"""Another study of the folder, at the same scale."""
Part = tuple[str, dict[str, Any], Score, Results]
"""A series' name, its levels of the factors `by`, its score there, and the study that has it."""


def declared_exhibit(
    name: str, declared: figures.Figure | figures.Pictures, results: Results, find: Find
) -> Exhibit | list[Exhibit]:
    if isinstance(declared, figures.Pictures):
        grids = _pictures(declared, results)
        notes = [results.origin, "From the first seed of the first such cell."]
        return [Figure(name, themed(alt.vconcat(own), declared.title, *notes)) for own in grids]
    others: dict[str | None, Results | None]
    others = {s.study: find(s.study) for _, s in declared.series if s.study is not None}
    parts = list(_parts(declared, {None: results, **others}))
    notes = [
        f"{study}: {home.origin}" if home else f"{study} has no results at this scale."
        for study, home in others.items()
    ]
    if declared.kind == "table":
        rows: dict[str, dict[str, Any]] = {}
        for series, levels, score, home in parts:
            entry = Entry(home.score(score), score.paper, declared.percent)
            rows.setdefault(cell_name(levels), dict(levels))[series] = entry
        return table_of(name, declared.title, results, [*rows.values()], *notes, declared.note)
    if not parts:
        raise Mistake(" ".join(notes) or "No cell has its levels yet.")
    chart, evidence = (_curves if declared.kind == "curves" else _means)(declared, parts)
    above = [
        grid.properties(title=heading(own.title))
        for own in declared.pictures
        for grid in _pictures(own, results)
    ]
    said = (results.origin, *notes, evidence, declared.note)
    return Figure(name, themed(alt.vconcat(*above, chart, spacing=22), declared.title, *said))


def _parts(figure: figures.Figure, homes: dict[str | None, Results | None]) -> Iterator[Part]:
    for series, score in figure.series:
        if (home := homes[score.study]) is None:
            continue
        finished = all(state.name == "done" for state in home.standings.values())
        known = home.table["metric"].unique(maintain_order=True).to_list()
        for part in (part for part in score.parts if finished and part.metric not in known):
            raise unknown("metric", part.metric, known)
        cells = home.cells(score.levels)
        for key in dict.fromkeys(tuple(map(cell.levels.get, figure.by)) for cell in cells):
            levels = dict(zip(figure.by, key, strict=True))
            named = {
                f: own for f, own in levels.items() if own is not None or figure.kind == "lines"
            }
            yield series, named, replace(score, levels={**score.levels, **levels}), home


def _means(figure: figures.Figure, parts: list[Part]) -> tuple[Any, str]:
    percent, unit = figure.percent, " (%)" * figure.percent
    axis = (figure.axis or ", ".join(dict.fromkeys(part[2].metric for part in parts))) + unit
    dots: list[Dot] = []
    for series, levels, score, home in parts:
        if figure.kind == "lines":
            row, panel = levels[figure.by[0]], series
        elif figure.kind == "heat":
            row, panel = cell_name(levels) or "all", series
        else:
            row, panel = (
                (cell_name(levels) or "all", series + unit) if figure.by else (series, axis)
            )
        if any((dot.row, dot.axis) == (row, panel) for dot in dots):
            raise Mistake(f"{series} has two scores at {row}. Give them two names.")
        dots.append(Dot(row, panel, home.score(score), score.paper))
    if figure.kind == "heat":
        return heat_map(dots, axis, percent), heat_evidence(dots)
    if figure.kind == "lines":
        chart = line_plot(dots, figure.by[0], axis, percent=percent, log=figure.log)
    else:
        chart = dot_plot(
            dots, percent=percent, width=max(460, 170 * len(figure.scores) * bool(figure.by))
        )
    return chart, dots_evidence(dots, percent=percent)


def _curves(figure: figures.Figure, parts: list[Part]) -> tuple[Any, str]:
    """A panel for each level of `by`, and a line for each series."""
    panels: dict[str, list[pl.DataFrame]] = {}
    for series, levels, score, home in parts:
        rows = home.curves(home.cells(score.levels)).filter(metric=score.metric)
        means = rows.group_by("seed", "stage", "epoch", maintain_order=True).agg(
            pl.col("value").mean() * (100 if figure.percent else 1)
        )
        kept = means.filter(pl.col("value") > 0) if figure.log else means
        own = kept.with_columns(line=pl.lit(series), cell=pl.lit(series))
        panels.setdefault(cell_name(levels), []).append(own)
    every = pl.concat(
        own.with_columns(line=pl.col("line") + name) for name in panels for own in panels[name]
    )
    if every.is_empty():
        raise Mistake("No trial has reported its metrics yet.")
    if len(lines := list(figure.scores)) > len(PALETTE):
        raise Mistake(f"One figure can tell {len(PALETTE)} lines apart, not {len(lines)}.")
    y = alt.Y("value:Q", title=(figure.axis or parts[0][2].metric) + " (%)" * figure.percent)
    y = y.scale(type="log") if figure.log else y.scale(zero=False)
    size = {"width": max(200, 520 // len(panels)), "height": 220}
    charts = [
        curve_panel(pl.concat(own), lines, y, name).properties(**size)
        for name, own in panels.items()
    ]
    notes = [curves_evidence(every), *[STAGES] * every["stage"].is_not_null().any()]
    return alt.concat(*charts, columns=3).resolve_scale(y="shared"), " ".join(notes)


def _pictures(pictures: figures.Pictures, results: Results) -> list[alt.Chart]:
    """None until a trial has attached them."""
    stored = results.attached(pictures.attachment, pictures.evaluation, pictures.levels)
    if not stored:
        if all(state.name == "done" for state in results.standings.values()):
            owner = pictures.evaluation or "the training"
            raise Mistake(f"No trial has the attachment {pictures.attachment!r} of {owner}.")
        return []
    needed = (*pictures.rows, pictures.columns, "height", "width", "pixels")
    for name in (name for name in needed if name not in stored[0]):
        raise unknown(f"column of {pictures.attachment}", name, stored[0])
    tiles = [
        Tile(
            ", ".join(filter(None, (str(row[n]) for n in pictures.rows))),
            str(row[pictures.columns]),
            row,
        )
        for row in stored
    ]
    columns = list(dict.fromkeys(tile.column for tile in tiles))
    return [image_grid(tiles, columns, pictures.columns, pictures.side)]
