"""The curves that a reader can filter: a chart without data, and a file for each metric."""

from pathlib import Path
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.curves import EPOCHS_DRAWN, curve_layers, distinct_cells, followed, thinned
from analysis.charts.theme import DASHES, PALETTE, themed
from analysis.results import Results
from analysis.site.pages import as_json
from analysis.writing.ledger import Ledger, digest

MOST_POINTS = 200_000
FEWEST_EPOCHS = 10
COLOURS = PALETTE * 4
STROKES = [DASHES[(slot + slot // len(PALETTE)) % 4] for slot in range(len(COLOURS))]
"""A colour comes round again with other dashes."""
NO_MEAN = pl.col("epoch").filter(~pl.col("whole"))


def curves_of(results: Results, out: Path, ledger: Ledger) -> dict[str, Any] | None:
    """The files are scripts, because a page that is opened from a disk may load nothing else."""
    lines = distinct_cells(results)
    rows = results.curves([cells[0] for _, cells in lines])
    epochs = min(EPOCHS_DRAWN, max(FEWEST_EPOCHS, MOST_POINTS // max(1, len(results.standings))))
    metrics = []
    for place, frame in enumerate(followed(rows), 1):
        name, unit = results.with_unit(frame["metric"][0])
        runs = (
            thinned(frame, epochs)
            .group_by("cell", "seed", "stage", maintain_order=True)
            .agg("epoch", (pl.col("value") * unit).round_sig_figs(6), lost=NO_MEAN)
        )
        script = f"curvesLoaded(document.currentScript,{as_json(runs.rows())});"
        ledger.write(out / (file := f"curves/{place}.js"), script)
        metrics.append({"name": name, "file": f"{file}?{digest(script)}"})
    if not metrics:
        return None
    reported = set(rows["cell"].unique())
    places = {id(cell): place for place, cell in enumerate(results.manifest.cells)}
    return {
        "metrics": metrics,
        "lines": [
            {"place": place, "name": name, "cells": [places[id(cell)] for cell in cells]}
            for place, (name, cells) in enumerate(lines)
            if place in reported
        ],
        "colours": COLOURS,
        "dashes": STROKES,
        "spec": _chart().to_dict(validate=False),
    }


def _chart() -> alt.LayerChart:
    slots, seeds = list(range(len(COLOURS))), alt.Chart(alt.NamedData("points"))
    chart = curve_layers(
        seeds,
        seeds.transform_filter("datum.whole").transform_aggregate(
            value="mean(value)", n="count()", groupby=["slot", "line", "stage", "epoch"]
        ),
        alt.Y("value:Q", title=None, scale=alt.Scale(zero=False)),
        alt.Color("slot:N", legend=None).scale(domain=slots, range=COLOURS),
        alt.StrokeDash("slot:N", legend=None).scale(domain=slots, range=STROKES),
    )
    return themed(
        chart.properties(height=300, autosize={"type": "fit-x", "contains": "padding"}), ""
    )
