"""Figure 8: both phases of training, epoch by epoch."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.curves import curve_panel, curves_evidence
from analysis.charts.dots import Dot
from analysis.charts.theme import themed
from analysis.exhibits import Figure
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.hosseini.panels import paper_value
from analysis.results import Results
from study.spec.claims import Score
from study.store.manifest import Label

STAGES = {"pairs": "(a) After letter pairs", "shifted pairs": "(b) After shifted pairs"}
ACCURACIES = {"test_regular": "Regular digits", "test_negative": "Negative digits"}


def figure_8(results: Results) -> Iterator[Figure]:
    for place, rate in enumerate(results.manifest.factors["rate"], 1):
        if chart := _figure_8(results, rate):
            yield Figure("figure8" if place == 1 else f"figure8-rate{place}", chart)


def initial_weights(results: Results) -> Figure:
    dots = [
        Dot(
            f"{init}".capitalize() + (f", fine-tuned at rate {rate}" if rate else " weights"),
            "Accuracy on negative test digits (%)",
            results.score(Score("negative_accuracy", cell.levels)),
            paper_value(results, "negative_accuracy", f"from {init}"),
        )
        for cell in results.manifest.cells
        for init, rate in [(cell.levels["init"], cell.levels.get("rate"))]
    ]
    title = "Section 6.2. Training on regular digits, from three kinds of initial weights"
    return accuracy_figure("initial-weights", title, results, dots, width=400)


def _figure_8(results: Results, rate: Label) -> Any:
    phases = {init: _both_phases(results, init, rate) for init in STAGES}
    if any(rows.is_empty() for rows in phases.values()):
        return None

    def panel(rows: pl.DataFrame, lines: list[str], y: alt.Y, title: str) -> alt.LayerChart:
        return curve_panel(rows, lines, y, title).properties(width=200, height=190)

    percent = alt.Y("value:Q", title="Accuracy on test digits (%)").scale(domain=[0, 100])
    panels = [
        panel(
            rows.filter(pl.col("metric").is_in(list(ACCURACIES))).with_columns(
                pl.col("value") * 100, line=pl.col("metric").replace(ACCURACIES)
            ),
            list(ACCURACIES.values()),
            percent,
            STAGES[init],
        )
        for init, rows in phases.items()
    ]
    divergences = pl.concat(
        rows.filter(pl.col("metric") == "test_kl", pl.col("value") > 0).with_columns(
            line=pl.lit(init.capitalize())
        )
        for init, rows in phases.items()
    )
    nats = alt.Y("value:Q", title="KL divergence (nats)").scale(type="log")
    lines = [init.capitalize() for init in STAGES]
    panels.append(panel(divergences, lines, nats.axis(grid=False), "(c) Digits against negatives"))
    note = "The curves are on a fixed part of the test digits."
    a, b = (paper_value(results, "negative_accuracy", f"from {init}") for init in STAGES)
    if None not in (a, b):
        note += f" On negatives, the paper ends at {a:.1%} in (a) and about {b:.0%} in (b)."
    return themed(
        alt.hconcat(*panels).resolve_scale(color="independent", strokeDash="independent"),
        f"Figure 8. Training on letters, then on regular digits at rate {rate}",
        results.origin,
        f"{curves_evidence(divergences)} Digits take over at the dotted line: until then, accuracy "
        "on them is against the letters' labels.",
        note,
    )


def _both_phases(results: Results, init: str, rate: Label) -> pl.DataFrame:
    cells = results.cells({"init": init, "rate": rate})
    return results.curves(cells[:1]) if cells else pl.DataFrame()
