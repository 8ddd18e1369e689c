"""Learning curves, of running trials too."""

import math
from collections.abc import Sequence
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.theme import DASHES, PALETTE, drawing, heading, themed
from analysis.exhibits import Figure
from analysis.results import Results
from study.store.manifest import Cell, cell_name

FIGURES_DRAWN = 6
METRICS_DRAWN = 6
EPOCHS_DRAWN = 200


def curve_figures(results: Results) -> list[Figure]:
    """As many cells to a figure as there are colours. Cells that share their trials come once."""
    sharing: dict[str, list[Cell]] = {}
    for cell in results.manifest.cells:
        sharing.setdefault(cell.trials[0], []).append(cell)
    named = [(_common_name(cells), cells[0]) for cells in sharing.values()]
    if len({name for name, _ in named}) < len(named):
        named = [(cell_name(cell.levels), cell) for _, cell in named]
    figures, size = [], len(PALETTE)
    for start in range(0, min(len(named), FIGURES_DRAWN * size), size):
        group = named[start : start + size]
        part = f", cells {start + 1} to {start + len(group)} of {len(named):,}"
        if chart := _curves(results, group, "Learning curves" + part * (len(named) > size)):
            figures.append(Figure(f"curves{start // size + 1}", chart))
    return figures


def curve_panel(
    rows: pl.DataFrame, lines: Sequence[str], y: alt.Y, *, legend_columns: int = 1
) -> alt.LayerChart:
    """`rows` has line, seed, epoch and value. Means are bold, and seeds faint."""
    rows = rows.filter(pl.col("value").is_finite())
    epochs = rows["epoch"].unique().sort(descending=True)
    kept = epochs.gather_every(math.ceil(len(epochs) / EPOCHS_DRAWN) or 1)
    rows = rows.filter(pl.col("epoch").is_in(kept.to_list()))
    means = rows.group_by("line", "epoch", maintain_order=True).agg(
        pl.col("value").mean(), n=pl.len()
    )
    legend = alt.Legend(title=None, columns=legend_columns, symbolType="stroke", symbolSize=500)
    legend.symbolOpacity = 1
    names = list(lines)
    colour = alt.Color("line:N", legend=legend).scale(domain=names, range=PALETTE[: len(names)])
    dash = alt.StrokeDash("line:N", legend=legend).scale(domain=names, range=DASHES[: len(names)])
    x = alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1, grid=False))
    shared = (x.scale(zero=False, nice=False), y)
    tips = ["line:N", "epoch:Q", alt.Tooltip("value:Q", title="mean", format=".4~r"), "n:Q"]
    seeds, bold = drawing(rows.to_dicts()), drawing(means.to_dicts())
    return alt.LayerChart(
        layer=[
            seeds.mark_line(opacity=0.2, strokeWidth=0.8).encode(*shared, colour, detail="seed:N"),
            bold.mark_line(strokeWidth=1.8).encode(*shared, colour, dash),
            bold.mark_circle(size=12, opacity=1).encode(*shared, colour, tooltip=tips),
        ]
    )


def curves_evidence(rows: pl.DataFrame) -> str:
    counts = rows.group_by("line", "epoch").agg(pl.col("seed").n_unique())["seed"]
    fewest, most = min(counts), max(counts)
    seeds = f"{most}" if fewest == most else f"{fewest} to {most}"
    return f"Bold lines are means over n = {seeds} seeds, and faint lines are the seeds."


def _curves(results: Results, group: list[tuple[str, Cell]], title: str) -> Any:
    rows = pl.concat(
        results.rows(cell).filter(pl.col("stage").is_null()).with_columns(line=pl.lit(name))
        for name, cell in group
    )
    # An evaluation has one epoch to a trial, and so no curve.
    rows = rows.filter(pl.len().over("line", "seed", "metric").max().over("metric") > 1)
    by_metric = rows.partition_by("metric", maintain_order=True)
    if not by_metric:
        return None
    y = alt.Y("value:Q", title=None, scale=alt.Scale(zero=False))
    panels = [
        curve_panel(own.drop("stage", "metric"), [name for name, _ in group], y).properties(
            title=heading(own["metric"][0]), width=190, height=140
        )
        for own in by_metric[:METRICS_DRAWN]
    ]
    notes = [results.origin, curves_evidence(rows)]
    if len(by_metric) > METRICS_DRAWN:
        notes.append(f"The first {METRICS_DRAWN} of {len(by_metric):,} metrics are drawn.")
    return themed(alt.concat(*panels, columns=3), title, *notes)


def _common_name(cells: list[Cell]) -> str:
    common = {
        factor: level
        for factor, level in cells[0].levels.items()
        if all(cell.levels.get(factor) == level for cell in cells)
    }
    return cell_name(common) or "baseline"
