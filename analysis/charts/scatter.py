"""One score against another, with a point for each cell."""

from collections.abc import Iterable, Sequence

import altair as alt

from analysis.charts.dots import DAGGER, Dot, marks_of
from analysis.charts.theme import OURS, PALETTE, SHAPES, Row, drawing
from study.stats.interval import Interval
from study.stats.rounding import number, with_interval

POINTS_NAMED = 12
FEWEST_POINTS = 4
Pairs = Sequence[tuple[Dot, Dot]]
"""What is drawn upwards, and what across."""


def scatter_plot(pairs: Pairs, percent: bool) -> alt.LayerChart:
    points = {up.row: {"row": up.row, **up.levels} for up, _ in pairs}
    for side, dots in zip("yx", zip(*pairs, strict=True), strict=True):
        for mean in marks_of(dots, percent)[0]:
            parts = ("value", "low", "high", "n", "over", "diverged")
            points[mean["row"]] |= {f"{side} {p}": mean[p] for p in parts if p in mean}
            points[mean["row"]] |= {f"_{side}{p}": mean.get(p) for p in ("_start", "_end")}
    marked = [point for point in points.values() if point.keys() & {"y diverged", "x diverged"}]
    # Names beside the points would overlap. Shapes and colours repeat at different lengths.
    legend, named = alt.Legend(title=None, columns=3), len(points) <= POINTS_NAMED
    colours = [alt.Color("row:N", legend=legend).scale(domain=[*points], range=PALETTE)] * named
    shapes = [alt.Shape("row:N", legend=legend).scale(domain=[*points], range=SHAPES)] * named
    scale = alt.Scale(zero=False, padding=16, nice=False)

    def placed(x: str, y: str, rows: Iterable[Row] = points.values()) -> alt.Chart:
        up, across = pairs[0]
        return drawing([*rows]).encode(
            alt.X(f"{x}:Q", title=across.axis, scale=scale),
            alt.Y(f"{y}:Q", title=up.axis, scale=scale),
            *colours,
        )

    means = placed("x value", "y value")
    tips = ["row:N", *(alt.Tooltip(f"{side} value:Q", format=".4~r") for side in "yx")]
    return alt.LayerChart(
        layer=[
            placed("_x_start", "y value").mark_rule(color=OURS, opacity=0.4).encode(x2="_x_end:Q"),
            placed("x value", "_y_start").mark_rule(color=OURS, opacity=0.4).encode(y2="_y_end:Q"),
            means.mark_point(color=OURS, filled=True, size=90, opacity=1).encode(
                *shapes, tooltip=tips
            ),
            placed("x value", "y value", marked).mark_text(text=DAGGER, fontSize=14, dx=9, dy=-9),
        ],
        width=480,
        height=360,
    )


def correlation(pairs: Pairs) -> str:
    """Of the cells' means: the seeds of one cell are no further points."""
    from scipy.stats import pearsonr, spearmanr

    means = [
        (y.interval.estimate, x.interval.estimate) for y, x in pairs if y.interval and x.interval
    ]
    sides = list(zip(*means, strict=True))
    if len(means) < FEWEST_POINTS or any(len(set(side)) == 1 for side in sides):
        return f"A correlation needs {FEWEST_POINTS} points or more, which vary in both scores."
    linear = pearsonr(*sides)
    interval = Interval(linear.statistic, len(means), *linear.confidence_interval())
    return (
        f"Pearson's r = {with_interval(interval)}, with its 95% interval over the {len(means)} "
        f"points. Spearman's rank correlation is {number(spearmanr(*sides).statistic)}."
    )
