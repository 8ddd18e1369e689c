"""Learning curves, of running trials too."""

import math
from collections.abc import Mapping
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.ablation import change_names
from analysis.charts.dots import DAGGER
from analysis.charts.theme import FAINT_INK, PALETTE, drawing, heading, line_styles, themed
from analysis.exhibits import Plot
from analysis.results import Results
from study.store.manifest import Cell, cell_name

FIGURES_DRAWN = 6
METRICS_DRAWN = 6
EPOCHS_DRAWN = 200
STAGES = "A stage ends at a dotted line, and the epochs of what follows it count on from there."


def curve_figures(results: Results) -> list[Plot]:
    """As many cells to a figure as there are colours."""
    named = distinct_cells(results)
    figures, size = [], len(PALETTE)
    for start in range(0, min(len(named), FIGURES_DRAWN * size), size):
        group = named[start : start + size]
        part = f", cells {start + 1} to {start + len(group)} of {len(named):,}"
        if chart := _curves(results, group, "Learning curves" + part * (len(named) > size)):
            figures.append(Plot(f"curves{start // size + 1}", chart))
    return figures


def distinct_cells(results: Results) -> list[tuple[str, list[Cell]]]:
    """Cells that share their trials have one curve, under one name."""
    sharing: dict[str, list[Cell]] = {}
    for cell in results.manifest.cells:
        sharing.setdefault(cell.trials[0], []).append(cell)
    groups = [sorted(cells, key=lambda cell: -len(cell.trials)) for cells in sharing.values()]
    names = change_names([cells[0].levels for cells in groups], {}) or [*map(_common_name, groups)]
    if len(set(names)) < len(names):
        names = [cell_name(cells[0].levels) for cells in groups]
    return [
        (name + f" ({DAGGER} {len(lost)} diverged)" * bool(lost), cells)
        for name, cells in zip(names, groups, strict=True)
        for lost in [results.lost(cells[:1])]
    ]


def followed(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """By metric. An evaluation has one epoch to a trial, and so no curve."""
    rows = rows.filter(pl.len().over("cell", "seed", "metric").max().over("metric") > 1)
    return rows.partition_by("metric", maintain_order=True)


def thinned(rows: pl.DataFrame, most: int = EPOCHS_DRAWN) -> pl.DataFrame:
    """Its finite values at evenly spaced epochs, and at the last of each stage and trial.

    An epoch is `whole` if the cell has lost no seed there. A mean of the rest would look better.
    """
    finite, epoch = pl.col("value").is_finite(), pl.col("epoch")
    ended = (epoch > pl.col("until").min().over("cell")).fill_null(False)
    rows = rows.with_columns(whole=finite.all().over("cell", "epoch") & ~ended).filter(finite)
    epochs = rows["epoch"].unique().sort()
    kept = epochs.gather_every(math.ceil(len(epochs) / most) or 1).to_list()
    return rows.filter(epoch.is_in(kept) | (epoch == epoch.max().over("cell", "stage")))


def curve_panels(
    panels: Mapping[str, pl.DataFrame], lines: list[str], y: alt.Y, log: bool = False, **size: int
) -> tuple[alt.ConcatChart, str]:
    """By title, the rows of `Results.curves` with a `line`. Returns their evidence too."""
    charts = (_panel(rows, lines, y, title, log) for title, rows in panels.items())
    every = pl.concat(rows.with_columns(panel=pl.lit(title)) for title, rows in panels.items())
    is_whole = (pl.col("epoch") <= pl.col("until").min().over("panel", "line")).fill_null(True)
    places = every.filter(is_whole).group_by("panel", "line", "epoch")
    counts = places.agg(pl.col("seed").n_unique())["seed"]
    seeds = " to ".join(map(str, sorted({min(counts), max(counts)})))
    said = f"Bold lines are means over n = {seeds} seeds, and faint lines are the seeds."
    said += " A mean ends where a seed diverges or gives NaN." * bool(every["until"].count())
    said += f" {STAGES}" * bool(every["stage"].count())
    return alt.concat(*(chart.properties(**size) for chart in charts), columns=3), said


def _panel(rows: pl.DataFrame, lines: list[str], y: alt.Y, title: str, log: bool) -> Any:
    place = ("panel", "line", "stage", "epoch")
    rows = thinned(rows).with_columns(panel=pl.lit(title))
    means = (
        rows.filter("whole")
        .group_by(place, maintain_order=True)
        .agg((pl.col("value") / pl.len()).sum(), n=pl.len())
    )
    rows = rows.select(*place, "seed", "value")
    if log:
        rows, means = (frame.filter(pl.col("value") > 0) for frame in (rows, means))
    colour, dash = line_styles("line", lines)
    chart = curve_layers(drawing(rows.to_dicts()), drawing(means.to_dicts()), y, colour, dash)
    return chart.properties(title=heading(title))


def curve_layers(
    seeds: alt.Chart, means: alt.Chart, y: alt.Y, colour: alt.Color, dash: alt.StrokeDash
) -> alt.LayerChart:
    x = alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1, grid=False))
    shared = (x.scale(zero=False, nice=False, padding=4), y)
    tips = [*map(alt.Tooltip, ("line:N", "epoch:Q", "n:Q"))]
    tips.insert(2, alt.Tooltip("value:Q", title="mean", format=".4~r"))
    stage, seed = alt.Tooltip("stage:N"), alt.Detail("seed:N")
    ends = means.transform_filter("datum.stage != null").transform_aggregate(
        epoch="max(epoch)", groupby=["line", "stage"]
    )
    return alt.LayerChart(
        layer=[
            ends.mark_rule(color=FAINT_INK, strokeDash=[2, 3]).encode(shared[0], stage),
            seeds.mark_line(opacity=0.2, strokeWidth=0.8).encode(*shared, colour, seed),
            means.mark_line(strokeWidth=1.8).encode(*shared, colour, dash),
            means.mark_circle(size=16, opacity=1).encode(*shared, colour, tooltip=tips),
        ]
    )


def _curves(results: Results, group: list[tuple[str, list[Cell]]], title: str) -> Any:
    names = [name for name, _ in group]
    rows = results.curves([cells[0] for _, cells in group])
    rows = rows.with_columns(line=pl.Series(names).gather(rows["cell"]))
    if not (by_metric := followed(rows)):
        return None
    y = alt.Y("value:Q", title=None, scale=alt.Scale(zero=False))
    panels = {
        metric: frame.with_columns(pl.col("value") * unit)
        for frame in by_metric[:METRICS_DRAWN]
        for metric, unit in [results.with_unit(frame["metric"][0])]
    }
    chart, *notes = curve_panels(panels, names, y, width=190, height=140)
    if len(by_metric) > METRICS_DRAWN:
        notes.append(f"The first {METRICS_DRAWN} of {len(by_metric):,} metrics are drawn.")
    return themed(chart, title, results.origin, *notes)


def _common_name(cells: list[Cell]) -> str:
    common = {
        factor: level
        for factor, level in cells[0].levels.items()
        if all(cell.levels.get(factor) == level for cell in cells)
    }
    return cell_name(common) or "baseline"
