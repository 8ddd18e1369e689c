"""Means and intervals over seeds, shared by the launcher and the analysis."""

from typing import TYPE_CHECKING, Any

from study.spec.grids import TABLE_COLUMNS

if TYPE_CHECKING:
    import polars as pl

CONFIDENCE = 0.95
HUGE = 2.0**600
"""Values near the end of floating point are divided by this first, which loses no digit."""


def t_margin(seeds: Any, confidence: float = CONFIDENCE) -> Any:
    """Half of Student's t interval, in standard deviations, for one count of seeds or an array."""
    from scipy.special import stdtrit  # A fifth of a second, which one seed can do without.

    return stdtrit(seeds - 1, (1 + confidence) / 2) / seeds**0.5


def summarise(table: "pl.DataFrame") -> "pl.DataFrame":
    """Each cell's mean and Student's t interval at the selected epoch. One seed gives none."""
    import polars as pl

    factors = [column for column in table.columns if column not in TABLE_COLUMNS]
    value = pl.col("value")
    huge = value.abs().max() > HUGE**0.75
    cells = (
        table.filter("selected")
        .group_by(*map(pl.selectors.by_name, factors), "metric", maintain_order=True)
        .agg(
            n_seeds=pl.len().cast(pl.Int64),
            estimate=pl.when(huge).then((value / HUGE).mean() * HUGE).otherwise(value.mean()),
            ci_low=pl.when(huge).then((value / HUGE).std() * HUGE).otherwise(value.std()),
        )
    )
    margin = cells["ci_low"]
    if (cells["n_seeds"] > 1).any():
        margin *= pl.Series(t_margin(cells["n_seeds"].to_numpy()))
    return cells.with_columns(ci_low=cells["estimate"] - margin, ci_high=cells["estimate"] + margin)
