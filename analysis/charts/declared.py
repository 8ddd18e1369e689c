"""The figures that a space or a bundled paper declares."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.curves import STAGES, curve_panel, curves_evidence
from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.heat import heat_map
from analysis.charts.images import sheet
from analysis.charts.lines import line_plot
from analysis.charts.table import table_of
from analysis.charts.theme import themed
from analysis.exhibits import Exhibit, Plot
from analysis.results import Results
from analysis.statistics.stimuli import over_stimuli
from study.spec import figures
from study.spec.claims import Score
from study.spec.errors import Mistake, unknown
from study.spec.figures import worded
from study.spec.wording import some
from study.stats.interval import BySeed
from study.store.manifest import Label

Find = Callable[[str], Results | None]
"""Another study of the folder, at the same scale."""


@dataclass(frozen=True)
class Mark:
    """One series at one level of each of the factors `by`."""

    series: str
    levels: Mapping[str, Label]
    score: Score
    home: Results
    values: BySeed
    percent: bool

    def dot(self, row: Any, axis: str) -> Dot:
        """Cells that have no seeds may have an interval over their stimuli."""
        cells, resampled = self.home.cells(self.score.levels), None
        plain = self.score.parts == [self.score] and not self.score.stage
        if plain and len(self.values) == 1 and self.values == self.home.score(self.score):
            terms = [(1 / len(cells), cell) for cell in cells]
            resampled = over_stimuli(self.home, self.score.metric, terms)
        return Dot(row, axis, self.values, self.score.paper, resampled, self.levels)


def declared_exhibits(
    name: str, figure: figures.Figure | figures.Pictures, results: Results, find: Find
) -> list[Exhibit]:
    if isinstance(figure, figures.Pictures):
        figure = figures.Figure(figure.title, {}, pictures=[replace(figure, title="")])
    others = {score.study: find(score.study) for _, score in figure.series if score.study}
    notes = [
        f"{study}: {home.origin}" if home else f"{study} has no results at this scale."
        for study, home in others.items()
    ]
    marks = [
        mark
        for series, score in figure.series
        if (home := others[score.study] if score.study else results)
        for mark in _marks(figure, series, score, home)
    ]
    if figure.scores and not marks:
        raise Mistake(" ".join(notes) or "No cell has its levels yet.")
    return exhibit_of(name, figure, marks, results, *notes)


def exhibit_of(
    name: str, figure: figures.Figure, marks: list[Mark], results: Results, *notes: str
) -> list[Exhibit]:
    """Nothing, if it has only pictures and no trial has attached them yet."""
    before, after = [results.origin, *notes], [_averaging(marks), figure.note]
    if figure.kind == "table":
        dots = [_entry(figure, mark) for mark in marks]
        shares = {mark.series for mark in marks if mark.percent}
        percent = {series: series in shares for series in figure.scores}
        return [table_of(name, figure.title, dots, percent, [*before, *after])]
    charts = [grid for pictures in figure.pictures if (grid := sheet(pictures, figure, results))]
    evidence = "From the first seed of the first such cell."
    if marks:
        chart, evidence = (_curves if figure.kind == "curves" else _means)(figure, marks)
        charts.append(chart)
    chart = themed(alt.vconcat(*charts, spacing=22), figure.title, *before, evidence, *after)
    return [Plot(name, chart)] if charts else []


def splits(
    results: Results, levels: Mapping[str, Any], by: Sequence[str]
) -> list[dict[str, Label]]:
    """The combinations of the factors `by` that the cells with these levels have."""
    found = dict.fromkeys(tuple(map(cell.levels.get, by)) for cell in results.cells(levels))
    return [dict(zip(by, combination, strict=True)) for combination in found]


def _marks(figure: figures.Figure, series: str, score: Score, home: Results) -> Iterator[Mark]:
    known = home.table["metric"].unique(maintain_order=True).to_list()
    if home.finished and (absent := [p.metric for p in score.parts if p.metric not in known]):
        raise unknown("metric", absent[0], known)
    for levels in splits(home, score.levels, figure.by):
        there = replace(score, levels={**score.levels, **levels})
        shown = {f: level for f, level in levels.items() if level is not None}
        yield Mark(series, shown, there, home, home.score(there), figure.percent)


def _row(figure: figures.Figure, mark: Mark) -> str:
    names = (worded(figure.labels, f, level, f"{f}={{}}") for f, level in mark.levels.items())
    return (", " if figure.labels else " ").join(filter(None, names))


def _entry(figure: figures.Figure, mark: Mark) -> Dot:
    labels, levels = figure.labels, mark.levels.items()
    named = {labels.get(f, f): worded(labels, f, level, "{}") for f, level in levels}
    return replace(mark.dot(tuple(levels), mark.series), levels=named)


def _averaging(marks: list[Mark]) -> str:
    averaged: dict[str, dict[str, None]] = {}
    for mark in marks:
        cells = mark.home.cells(mark.score.levels)
        for factor in mark.home.manifest.factors:
            if len(levels := dict.fromkeys(str(cell.levels.get(factor)) for cell in cells)) > 1:
                averaged.setdefault(factor, {}).update(levels)
    named = "; ".join(f"{factor}={some([*levels], 10)}" for factor, levels in averaged.items())
    return f"Averaged within each seed over {named}." if named else ""


def _means(figure: figures.Figure, marks: list[Mark]) -> tuple[Any, str]:
    percent, unit = figure.percent, " (%)" if figure.percent else ""
    axis = (figure.axis or ", ".join(dict.fromkeys(mark.score.metric for mark in marks))) + unit
    dots: dict[tuple[Any, str], Dot] = {}
    for mark in marks:
        place: tuple[Any, str] = (_row(figure, mark) or "all", mark.series)
        if figure.kind == "lines":
            place = (mark.levels.get(figure.by[0]), mark.series)
        elif figure.kind == "dots":
            place = (place[0], mark.series + unit) if figure.by else (mark.series, axis)
        if place in dots:
            raise Mistake(f"{mark.series} has two scores at {place[0]}. Give them two names.")
        dots[place] = mark.dot(*place)
    drawn = list(dots.values())
    planned = [d for d, m in zip(drawn, marks, strict=True) if m.home.cells(m.score.levels)]
    if figure.kind == "heat":
        evidence = dots_evidence(planned).replace(", with 95% t intervals", "")
        return heat_map(drawn, axis, percent), evidence
    if figure.kind == "lines":
        across = figure.labels.get(figure.by[0], figure.by[0])
        chart = line_plot(drawn, across, axis, percent=percent, log=figure.log)
    else:
        panels = len(figure.scores) if figure.by else 1
        chart = dot_plot(drawn, percent=percent, width=max(460, 170 * panels))
    return chart, dots_evidence(planned, percent=percent)


def _curves(figure: figures.Figure, marks: list[Mark]) -> tuple[Any, str]:
    """A panel for each level of `by`, and a line for each series."""
    frames = []
    for mark in marks:
        rows = mark.home.curves(mark.home.cells(mark.score.levels)).filter(metric=mark.score.metric)
        means = rows.group_by("seed", "stage", "epoch", maintain_order=True).agg(
            pl.col("value").mean() * (100 if figure.percent else 1)
        )
        line, panel = pl.lit(mark.series), pl.lit(_row(figure, mark))
        frames.append(means.with_columns(line=line, cell=line, panel=panel))
    every = pl.concat(frames).filter(pl.col("value") > 0 if figure.log else True)
    if every.is_empty():
        raise Mistake("No trial has reported its metrics yet.")
    title = (figure.axis or marks[0].score.metric) + (" (%)" if figure.percent else "")
    y = alt.Y("value:Q", title=title)
    y = y.scale(type="log").axis(grid=False) if figure.log else y.scale(zero=False)
    panels = every.partition_by("panel", as_dict=True)
    size = {"width": max(200, 520 // len(panels)), "height": 220}
    charts = [
        curve_panel(rows, list(figure.scores), y, name).properties(**size)
        for (name,), rows in panels.items()
    ]
    notes = [curves_evidence(every.with_columns(line=pl.col("line") + pl.col("panel")))]
    notes += [STAGES] if every["stage"].is_not_null().any() else []
    return alt.concat(*charts, columns=3).resolve_scale(y="shared"), " ".join(notes)
