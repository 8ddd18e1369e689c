"""What a figure is made from, and what every figure says about its evidence."""

from dataclasses import dataclass

import altair as alt
import polars as pl

from study.store.manifest import Manifest


@dataclass(frozen=True)
class Results:
    manifest: Manifest
    table: pl.DataFrame

    @property
    def origin(self) -> str:
        manifest = self.manifest
        parts = [f"{manifest.scale.capitalize()} scale"]
        if manifest.data:
            parts.append(f"data: {', '.join(manifest.data)}")
        parts += [f"{name} set to {value}" for name, value in manifest.overrides.items()]
        return "; ".join(parts) + "."


@dataclass(frozen=True)
class Figure:
    name: str
    """Safe as a file name."""
    chart: alt.LayerChart


def evidence(summary: pl.DataFrame) -> str:
    fewest, most = min(summary["n_seeds"]), max(summary["n_seeds"])
    if most == 1:
        return "One seed (n = 1), so there are no intervals."
    seeds = f"{most}" if fewest == most else f"{fewest} to {most}"
    return f"Means over n = {seeds} seeds, with 95% t intervals."
