"""For any study: each metric's mean and interval in each cell."""

import re

import altair as alt
import polars as pl

from analysis.figures.figure import Figure, Results, evidence
from analysis.theme import OURS, SEED_OPACITY, themed
from study.store.manifest import cell_name
from study.summary import summarise

CELLS_DRAWN = 60
METRICS_DRAWN = 24


def cell_figures(results: Results) -> list[Figure]:
    factors = list(results.manifest.factors)
    names = {
        tuple(map(cell.levels.get, factors)): cell_name(cell.levels) or "baseline"
        for cell in results.manifest.cells[:CELLS_DRAWN]
    }
    selected = results.table.filter("selected")
    levels = zip(*(selected[factor] for factor in factors), strict=True)
    # One column of names, because Vega would read a dot or a bracket in a factor's name as a path.
    cells = [names.get(key) for key in levels] if factors else ["baseline"] * len(selected)
    seeds = selected.select("seed", "metric", "value", "selected").with_columns(
        cell=pl.Series(cells, dtype=pl.String)
    )
    metrics = seeds.drop_nulls("cell").partition_by("metric", maintain_order=True)
    return [
        _metric_figure(results, frame, list(names.values()), number, len(metrics))
        for number, frame in enumerate(metrics[:METRICS_DRAWN], 1)
    ]


def _metric_figure(
    results: Results, seeds: pl.DataFrame, order: list[str], number: int, metrics: int
) -> Figure:
    metric, means = seeds["metric"][0], summarise(seeds)
    notes = [f"{evidence(means)} Faint points are seeds.", results.origin]
    if not_finite := (~seeds["value"].is_finite()).sum():
        notes.append(f"Values that are NaN or infinite: {not_finite}. Their cells have no mean.")
    if len(results.manifest.cells) > CELLS_DRAWN:
        notes.append(f"The first {CELLS_DRAWN} of {len(results.manifest.cells):,} cells.")
    if metrics > METRICS_DRAWN:
        notes.append(f"The first {METRICS_DRAWN} of {metrics:,} metrics are drawn.")

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", title=metric, scale=alt.Scale(zero=False, padding=12))

    y = alt.Y("cell:N", title=None, scale=alt.Scale(domain=order))
    finite = means.filter(pl.col("estimate").is_finite())
    tips = ["cell:N", "estimate:Q", "ci_low:Q", "ci_high:Q", "n_seeds:Q"]
    chart = alt.LayerChart(
        layer=[
            alt.Chart(finite.drop_nulls("ci_low"))
            .mark_rule(color=OURS)
            .encode(x("ci_low"), y, x2="ci_high:Q"),
            alt.Chart(finite)
            .mark_square(color=OURS, size=70, opacity=1)
            .encode(x("estimate"), y, tooltip=tips),
            alt.Chart(alt.InlineData(seeds.filter(pl.col("value").is_finite()).to_dicts()))
            .mark_circle(color=OURS, opacity=SEED_OPACITY, yOffset=9)
            .encode(x("value"), y, tooltip=["cell:N", "seed:Q", "value:Q"]),
        ],
        width=460,
        height=alt.Step(32),
        title=alt.Title(f"{metric}, at the selected epoch", subtitle=notes),
    )
    slug = re.sub(r"[^A-Za-z0-9_]+", "-", metric)[:60]
    return Figure(f"metric{number}-{slug}".rstrip("-"), themed(chart))
