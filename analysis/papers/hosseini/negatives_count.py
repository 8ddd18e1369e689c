"""Figure 7."""

from typing import Any

import altair as alt

from analysis.charts.dots import MEAN, REFERENCE, SEED, Dot, dots_evidence, mean_row, series_marks
from analysis.charts.theme import OURS, SEED_OPACITY, Row, drawing, themed
from analysis.exhibits import Exhibit, Figure
from analysis.papers.hosseini.panels import paper_value
from analysis.results import Results


def exhibits(results: Results) -> list[Exhibit]:
    levels = sorted(int(level or 0) for level in results.manifest.factors["negatives"])
    values = {n: results.by_seed("negative_accuracy", {"negatives": n}) for n in levels}
    means = [{"negatives": n, **mean_row(own, percent=True)} for n, own in values.items() if own]
    seeds = [
        {"negatives": count, "series": SEED, "seed": seed, "value": value * 100}
        for count, own in values.items()
        for seed, value in own.items()
    ]
    curve = paper_value(results, "negative_accuracy", "some letter pairs") or {}
    curve = {"0": paper_value(results, "negative_accuracy", "regular"), **curve}
    marks = {int(n): round(share * 100, 6) for n, share in curve.items() if share is not None}
    paper = [{"negatives": n, "series": REFERENCE, "value": value} for n, value in marks.items()]

    # A logarithmic axis has no 0, so 0 stands a decade left of the least count, past a dashed line.
    counts = sorted({*levels, *marks} - {0})
    zero = counts[0] / 10
    x = alt.X(
        "place:Q",
        title="Letter pairs (regular + negative) added to training",
        scale=alt.Scale(type="log", domain=[zero / 1.5, counts[-1] * 1.5], nice=False),
        axis=alt.Axis(
            values=[zero, *counts],
            labelExpr=f"datum.value < {counts[0]} ? '0' : format(datum.value, ',')",
            grid=False,
        ),
    )

    def layer(rows: list[Row], field: str = "value") -> alt.Chart:
        y = alt.Y(
            f"{field}:Q",
            title="Accuracy on negative test digits (%)",
            scale=alt.Scale(domain=[0, 100], padding=8, nice=False),
            axis=alt.Axis(values=list(range(0, 101, 20))),
        )
        return drawing([{**row, "place": row["negatives"] or zero} for row in rows]).encode(x, y)

    def points(rows: list[Row], *tips: str, **look: Any) -> alt.Chart:
        series = [MEAN, SEED, REFERENCE]
        return series_marks(layer(rows), series, "negatives:Q", "value:Q", *tips, **look)

    bars = [mean for mean in means if "start" in mean]
    chart = alt.LayerChart(
        layer=[
            layer(bars, "start").mark_rule(color=OURS, opacity=0.6).encode(y2="end:Q"),
            layer(means[:2] if values.get(0) else []).mark_line(color=OURS, strokeDash=[4, 4]),
            layer([mean for mean in means if mean["negatives"]]).mark_line(color=OURS),
            points(means, "low:Q", "high:Q", "n:Q", size=70, opacity=1),
            points(seeds, "seed:Q", size=34, opacity=SEED_OPACITY, xOffset=-11),
            points(paper, size=90, opacity=1, xOffset=12),
        ],
        width=520,
        height=320,
    )
    title = "Figure 7. Accuracy on negative digits, by the number of letter pairs in training"
    evidence = dots_evidence([Dot("", "", own) for own in values.values()], percent=True)
    return [Figure("figure7", themed(chart, title, results.origin, evidence))]
