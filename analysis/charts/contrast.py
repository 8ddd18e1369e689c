"""One contrast of a claim as a strip: its interval and seeds, the bounds, and the paper's value."""

import altair as alt

from analysis.charts.theme import FAINT_INK, INK, OURS, PAPER, SEED_OPACITY, drawing
from study.claims.contrasts import ContrastFinding

WIDTH, HEIGHT = 300, 36


def contrast_strip(finding: ContrastFinding, title: str, unit: float) -> alt.LayerChart:
    assert finding.interval is not None
    contrast, interval = finding.contrast, finding.interval

    def marks(*values: float | None) -> alt.Chart:
        rows = [{"value": unit * value} for value in values if value is not None]
        axis = alt.Axis(grid=False, tickCount=5, titleFontWeight="normal", titleColor=FAINT_INK)
        x = alt.X("value:Q", title=title, axis=axis).scale(zero=False, padding=10)
        return drawing(rows).encode(x)

    return alt.LayerChart(
        layer=[
            marks(contrast.above, contrast.below).mark_rule(color=INK, strokeDash=[3, 3]),
            marks(interval.low, interval.high).mark_line(color=OURS, y=18),
            marks(interval.estimate).mark_square(color=OURS, size=80, opacity=1, y=18),
            marks(*finding.values.values()).mark_circle(color=OURS, opacity=SEED_OPACITY, y=29),
            marks(finding.paper).mark_point(
                color=PAPER, shape="diamond", filled=True, size=90, opacity=1, y=7
            ),
        ],
        width=WIDTH,
        height=HEIGHT,
        config={"view": {"stroke": None}, "font": "Helvetica, Arial, sans-serif"},
    )
