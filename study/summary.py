"""Means and intervals over seeds, shared by the launcher and the analysis."""

import polars as pl
from scipy.special import stdtrit

from study.store.manifest import TABLE_COLUMNS

CONFIDENCE = 0.95


def summarise(table: pl.DataFrame) -> pl.DataFrame:
    """Each cell's mean and Student's t interval at the selected epoch. One seed gives none."""
    factors = [column for column in table.columns if column not in TABLE_COLUMNS]
    cells = (
        table.filter("selected")
        .group_by(*map(pl.selectors.by_name, factors), "metric", maintain_order=True)
        .agg(
            n_seeds=pl.len().cast(pl.Int64),
            estimate=pl.col("value").mean(),
            ci_low=pl.col("value").std(),
        )
    )
    seeds = cells["n_seeds"]
    quantile = pl.Series(stdtrit(seeds.to_numpy() - 1, (1 + CONFIDENCE) / 2))
    margin = quantile * cells["ci_low"] / seeds.sqrt()
    return cells.with_columns(ci_low=cells["estimate"] - margin, ci_high=cells["estimate"] + margin)
