"""The figures that a space or a bundled paper declares."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.ablation import change_names, starting_point
from analysis.charts.curves import curve_panels
from analysis.charts.dots import DAGGER, Dot, difference, dot_plot, dots_evidence
from analysis.charts.heat import heat_map
from analysis.charts.images import sheet
from analysis.charts.lines import line_plot
from analysis.charts.scatter import correlation, scatter_plot
from analysis.charts.table import table_of
from analysis.charts.theme import themed
from analysis.exhibits import Exhibit, Plot, Table
from analysis.results import Results
from study.spec import figures
from study.spec.claims import Score
from study.spec.errors import Mistake, unknown
from study.spec.figures import worded
from study.spec.wording import some
from study.stats.interval import BySeed
from study.store.manifest import Cell, Label, cell_name, has_levels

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
    change: str = ""
    """The name of its row, if the rows are an ablation."""

    @property
    def cells(self) -> list[Cell]:
        return self.home.cells(self.score.levels)

    @property
    def lost(self) -> set[int]:
        read = [self.score.levels, *filter(None, [self.score.relative_to])]
        return self.home.lost([c for levels in read for c in self.home.cells(levels)], self.values)

    def dot(self, row: Any, axis: str, less: "Mark | None" = None) -> Dot:
        if less:
            values, lost = difference(self.values, less.values), len(self.lost | less.lost)
            return Dot(row, axis, values, levels=self.levels, diverged=lost)
        return Dot(row, axis, self.values, self.score.paper, None, self.levels, len(self.lost))


def declared_exhibits(
    name: str, figure: figures.Figure | figures.Pictures, results: Results, find: Find
) -> list[Exhibit]:
    if isinstance(figure, figures.Pictures):
        figure = figures.Figure(figure.title, {}, pictures=[replace(figure, title="")])
    if figure.kind == "scatter" and not figure.by:
        fixed = {f for _, s in figure.series for f in s.levels if type(s.levels[f]) is not list}
        figure = replace(figure, by=[f for f in results.manifest.factors if f not in fixed])
    others = {score.study: find(score.study) for _, score in figure.series if score.study}
    notes = [
        f"{study}: {home.origin}" if home else f"{study} has no results at this scale."
        for study, home in others.items()
        if not home or home.origin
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
    rows = [dict(levels) for levels in dict.fromkeys(tuple(m.levels.items()) for m in marks)]
    before, after = [results.origin, *notes], [_averaging(marks), figure.note]
    if names := change_names(rows, figure.labels):
        marks = [replace(mark, change=names[rows.index({**mark.levels})]) for mark in marks]
        after.insert(0, starting_point(rows[0], figure.labels))
    if figure.kind == "table":
        table = _table(name, figure, marks, [*before, *after])
        levels = [pl.Series(f, [row[f] for row in rows]) for f in (rows[0] if names else ())]
        return [replace(table, numbers=[*levels, *table.numbers])]
    charts = [grid for pictures in figure.pictures if (grid := sheet(pictures, figure, results))]
    evidence = "From the first seed of the first such cell."
    if marks:
        chart, evidence = {"curves": _curves, "scatter": _scatter}.get(figure.kind, _means)(
            figure, marks
        )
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
    parts = _parts(score.metric, known, figure.parts)
    wanted = [p.metric for p in score.parts] if score.averages or not parts else []
    if home.finished and (absent := [metric for metric in wanted if metric not in known]):
        raise unknown("metric", absent[0], known)
    for levels in splits(home, score.levels, [f for f in figure.by if f not in figure.parts]):
        for metric, part in (parts if "{" in score.metric else {score.metric: {}}).items():
            there = replace(score, metric=metric, levels={**score.levels, **levels})
            shown = {f: level for f in figure.by if (level := (levels | part).get(f)) is not None}
            yield Mark(series, shown, there, home, home.score(there), figure.percent)


def _parts(template: str, known: list[str], names: list[str]) -> dict[str, dict[str, Label]]:
    """The metrics that fit, with what stands in the braces. An interval's ends are no parts."""
    pattern = re.escape(template)
    for name in names:
        pattern = pattern.replace(re.escape(f"{{{name}}}"), f"(?P<{name}>[^/]+)", 1)
    ends = {f"{metric}/{end}" for metric in known for end in ("low", "high")} - {template}
    matches = (re.fullmatch(pattern, metric) for metric in known if metric not in ends)
    return {m[0]: {n: _as_level(text) for n, text in m.groupdict().items()} for m in matches if m}


def _as_level(text: str) -> Label:
    if not re.fullmatch(r"-?\d*\.?\d+(e[-+]?\d+)?", text):
        return text
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _row(figure: figures.Figure, mark: Mark) -> str:
    names = (worded(figure.labels, f, level, f"{f}={{}}") for f, level in mark.levels.items())
    return mark.change or (", " if figure.labels else " ").join(filter(None, names))


def _table(name: str, figure: figures.Figure, marks: list[Mark], notes: list[str]) -> Table:
    labels, dots, differences = figure.labels, [], {}
    for mark in marks:
        row = tuple(mark.levels.items())
        named = {labels.get(f, f): worded(labels, f, level, "{}") for f, level in row}
        entries = [mark.dot(row, mark.series)]
        if less := _reference(figure, mark, marks):
            differences[mark.series] = heading = f"Δ {mark.series}"
            entries.append(mark.dot(row, heading, less))
            against = less.change or _row(figure, replace(less, levels=figure.against or {}))
        dots += [
            replace(e, levels={"Variant": mark.change} if mark.change else named) for e in entries
        ]
    if differences:
        notes = [*notes, f"Δ is the difference from {against}, paired by seed."]
    elif figure.against:
        raise Mistake(f"No row differs from another only in {some([*figure.against], 8)}.")
    shares = {mark.series for mark in marks if mark.percent}
    percent = {
        heading: series in shares
        for series in figure.scores
        for heading in (series, differences.get(series, series))
    }
    return table_of(
        name, figure.title, dots, percent, notes, figure.spread, figure.best, differences.values()
    )


def _reference(figure: figures.Figure, mark: Mark, marks: list[Mark]) -> Mark | None:
    """The mark of its series that has the levels of `against`, and is otherwise like it."""
    if not figure.against or has_levels(mark.levels, figure.against):
        return None
    wanted = {**mark.levels, **figure.against}.items()
    found = (m for m in marks if m.series == mark.series and has_levels(m.levels, figure.against))
    other = next((m for m in found if m.levels.items() <= wanted), None)
    for factor in mark.home.manifest.factors if other else ():
        mixes = [{cell.levels.get(factor) for cell in m.cells} for m in (mark, other) if m]
        if factor not in figure.by and {None} not in mixes and mixes[0] != mixes[1]:
            raise Mistake(
                f"{cell_name(mark.levels)} and the row that it is set against have other levels of "
                f"{factor}, which their difference would measure too. Add {factor} to `by`."
            )
    return other


def _averaging(marks: list[Mark]) -> str:
    averaged: dict[str, dict[str, None]] = {}
    for mark in marks:
        cells = mark.cells
        for factor in mark.home.manifest.factors:
            if len(levels := dict.fromkeys(str(cell.levels.get(factor)) for cell in cells)) > 1:
                averaged.setdefault(factor, {}).update(levels)
    named = "; ".join(f"{factor}={some([*levels], 10)}" for factor, levels in averaged.items())
    return f"Averaged within each seed over {named}." if named else ""


def _means(figure: figures.Figure, marks: list[Mark]) -> tuple[Any, str]:
    percent, unit = figure.percent, " (%)" if figure.percent else ""
    named = [s for _, s in figure.series] if figure.parts else [mark.score for mark in marks]
    axis = (figure.axis or ", ".join(dict.fromkeys(s.metric for s in named))) + unit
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
    planned = [d for d, m in zip(drawn, marks, strict=True) if m.cells]
    if figure.kind == "heat":
        evidence = re.sub(r", with 95% intervals over [^.]*", "", dots_evidence(planned))
        return heat_map(drawn, axis, percent), evidence
    if figure.kind == "lines":
        across = figure.labels.get(figure.by[0], figure.by[0])
        chart = line_plot(drawn, across, axis, percent=percent, log=figure.log)
    else:
        panels = len(figure.scores) if figure.by else 1
        chart = dot_plot(drawn, percent=percent, width=max(460, 170 * panels))
    return chart, dots_evidence(planned, percent=percent)


def _scatter(figure: figures.Figure, marks: list[Mark]) -> tuple[Any, str]:
    unit = " (%)" if figure.percent else ""
    up, across = (
        {
            _row(figure, m): m.dot(_row(figure, m), series + unit)
            for m in marks
            if m.series == series
        }
        for series in figure.scores
    )
    if not (pairs := [(up[row], across[row]) for row in up if row in across]):
        raise Mistake("Its two scores have no levels in common.")
    evidence = dots_evidence([dot for pair in pairs for dot in pair], percent=figure.percent)
    return scatter_plot(pairs, figure.percent), f"{correlation(pairs)} {evidence}"


def _curves(figure: figures.Figure, marks: list[Mark]) -> tuple[Any, str]:
    """A panel for each level of `by`, and a line for each series."""
    frames, lost = [], dict[str, str]()
    for mark in marks:
        rows = mark.home.curves(mark.cells).filter(metric=mark.score.metric)
        # A mean of the cells that have come so far would be of another mix.
        time, cells = ("seed", "stage", "epoch"), len({cell.trials[0] for cell in mark.cells})
        means = (
            rows.filter(pl.len().over(time) == cells)
            .group_by(time, maintain_order=True)
            .agg(pl.col("value").mean() * (100 if figure.percent else 1), pl.col("until").min())
        )
        line, panel = pl.lit(mark.series), _row(figure, mark)
        frames.append(means.with_columns(line=line, cell=line, panel=pl.lit(panel)))
        if seeds := mark.home.lost(mark.cells):
            whose = f" of {mark.series}" if len(figure.scores) > 1 else ""
            lost[panel] = f"{lost.get(panel, '')} ({DAGGER} {len(seeds)}{whose} diverged)"
    every = pl.concat(frames)
    if every.is_empty():
        raise Mistake("No seed has reported its metrics in all of its cells yet.")
    title = (figure.axis or marks[0].score.metric) + (" (%)" if figure.percent else "")
    y = alt.Y("value:Q", title=title)
    y = y.scale(type="log").axis(grid=False) if figure.log else y.scale(zero=False)
    parts = every.partition_by("panel", as_dict=True)
    panels = {name + lost.get(name, ""): rows for (name,), rows in parts.items()}
    size = {"width": max(200, 520 // len(panels)), "height": 220}
    chart, evidence = curve_panels(panels, [*figure.scores], y, figure.log, **size)
    return chart.resolve_scale(y="shared"), evidence
