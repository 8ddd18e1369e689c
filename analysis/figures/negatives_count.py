"""Figure 7 of Hosseini et al. 2018."""

import altair as alt
import polars as pl

from analysis.figures.figure import Figure, Results, evidence
from analysis.theme import OURS, PAPER, SEED_OPACITY, themed
from study.summary import summarise

# The values that the paper's text states. Its curve has others, which it does not tabulate.
PAPER_PERCENT = {0: 28.3, 10: 0.0, 100: 0.0, 10_000: 99.0}
MEAN, SEED, REFERENCE = "Our mean", "One seed", "Hosseini et al. 2018"


def figure_7(results: Results) -> list[Figure]:
    factors = results.manifest.factors
    if list(factors) != ["negatives"] or any(type(n) is not int for n in factors["negatives"]):
        return []
    seeds = results.table.filter("selected", pl.col("metric") == "negative_accuracy")
    if seeds.is_empty():
        return []
    seeds = seeds.with_columns(pl.col("value") * 100)
    means = summarise(seeds).sort("negatives")
    paper = pl.DataFrame({"negatives": list(PAPER_PERCENT), "value": list(PAPER_PERCENT.values())})

    # A logarithmic axis has no 0, so 0 stands a decade left of the least count, past a dashed line.
    counts = sorted({*seeds["negatives"], *PAPER_PERCENT} - {0})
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

    def y(field: str) -> alt.Y:
        scale = alt.Scale(domain=[0, 100], padding=8, nice=False)
        axis = alt.Axis(values=list(range(0, 101, 20)))
        return alt.Y(
            f"{field}:Q", title="Accuracy on negative test digits (%)", scale=scale, axis=axis
        )

    def layer(frame: pl.DataFrame, series: str) -> alt.Chart:
        place = pl.col("negatives").cast(pl.Float64).replace(0.0, zero)
        return alt.Chart(frame.with_columns(place=place, series=pl.lit(series))).encode(x=x)

    def points(
        frame: pl.DataFrame, series: str, field: str, *tips: str, **look: float
    ) -> alt.Chart:
        names = [MEAN, SEED, REFERENCE]
        return (
            layer(frame, series)
            .mark_point(filled=True, **look)  # type: ignore[arg-type]
            .encode(
                y=y(field),
                color=alt.Color("series:N", title=None).scale(
                    domain=names, range=[OURS, OURS, PAPER]
                ),
                shape=alt.Shape("series:N", title=None).scale(
                    domain=names, range=["square", "circle", "diamond"]
                ),
                tooltip=[
                    "series:N",
                    "negatives:Q",
                    *(alt.Tooltip(f"{tip}:Q", format=".3~r") for tip in (field, *tips)),
                ],
            )
        )

    bars = means.drop_nulls("ci_low").with_columns(pl.col("ci_low", "ci_high").clip(0, 100))
    from_zero = means.head(2 if means["negatives"][0] == 0 else 0)
    cut = ((means["ci_low"] < 0) | (means["ci_high"] > 100)).any()
    chart = alt.LayerChart(
        layer=[
            layer(bars, MEAN)
            .mark_rule(color=OURS, opacity=0.6)
            .encode(y=y("ci_low"), y2="ci_high:Q"),
            layer(from_zero, MEAN).mark_line(color=OURS, strokeDash=[4, 4]).encode(y=y("estimate")),
            layer(means.filter(pl.col("negatives") > 0), MEAN)
            .mark_line(color=OURS)
            .encode(y=y("estimate")),
            points(means, MEAN, "estimate", "ci_low", "ci_high", "n_seeds", size=70, opacity=1),
            points(seeds, SEED, "value", "seed", size=34, opacity=SEED_OPACITY, xOffset=-11),
            points(paper, REFERENCE, "value", size=90, opacity=1, xOffset=12),
        ],
        width=520,
        height=320,
        title=alt.Title(
            "Accuracy on negative digits, by the number of letter pairs in training",
            subtitle=[
                f"Our reconstruction of Figure 7. {results.origin}",
                evidence(means) + (" Intervals are cut at 0 and 100." if cut else ""),
            ],
        ),
    )
    return [Figure("figure7", themed(chart))]
