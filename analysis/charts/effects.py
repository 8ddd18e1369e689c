"""Factor effects as a table, a forest plot and interaction plots."""

from dataclasses import replace
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.dots import Dot, dot_plot, dots_evidence, mean_row
from analysis.charts.theme import DASHES, PALETTE, drawing, heading, themed
from analysis.exhibits import Exhibit, Figure, Table, evidence, file_name
from analysis.results import BySeed, Results
from analysis.runs import Runs
from analysis.statistics.effects import Effect, Effects

CONTRASTS_DRAWN = 60
INTERACTIONS_DRAWN = 18
METHOD = (
    "Each contrast is a level less its reference, or for an interaction a difference of two such "
    "differences, paired by seed. The 95% t intervals are not adjusted; p_holm is, over this table."
)


def effect_exhibits(results: Results | Runs, effects: Effects) -> list[Exhibit]:
    metric = effects.metric

    def name(kind: str) -> str:
        return file_name(kind, results.metrics.index(metric) + 1, metric)

    notes = [results.origin, METHOD, *effects.notes]
    exhibits: list[Exhibit] = []
    if effects.effects:
        exhibits.append(Figure(name("forest"), _forest(results, effects)))
    if any(len(effect.comparison.factors) == 2 for effect in effects.effects):
        exhibits.append(Figure(name("interactions"), _interactions(results, effects)))
    table = Table(name("effects"), f"Effects on {metric}", effects.frame, notes)
    if results.with_unit(metric)[1] == 100:
        points = {own: f"{own} (points)" for own in ("estimate", "low", "high")}
        table = replace(
            table, in_percent=table.frame.with_columns(pl.col(*points) * 100).rename(points)
        )
    return [*exhibits, table]


def _forest(results: Results | Runs, effects: Effects) -> Any:
    name, unit = results.with_unit(effects.metric)
    axis = "Difference in " + (f"{effects.metric} (points)" if unit == 100 else name)

    def dot(effect: Effect) -> Dot:
        comparison, own = effect.comparison, effect.interval
        row = f"{comparison.term}: {comparison.contrast}{' *' * bool(effect.notes)}"
        if own.n == 1 and own.low is not None and own.high is not None:
            return Dot(
                row, axis, _times(unit, effect.by_seed), ends=(unit * own.low, unit * own.high)
            )
        return Dot(row, axis, _times(unit, effect.by_seed))

    dots = list(map(dot, effects.effects[:CONTRASTS_DRAWN]))
    notes = [results.origin, f"{dots_evidence(dots)} Contrasts are paired by seed, not adjusted."]
    if any(effect.notes for effect in effects.effects[:CONTRASTS_DRAWN]):
        notes.append(
            "* Has a note in the table of effects, such as the cells that it is limited to."
        )
    if len(effects.effects) > CONTRASTS_DRAWN:
        notes.append(f"The first {CONTRASTS_DRAWN} of {len(effects.effects):,} contrasts.")
    chart = dot_plot(dots, mark_zero=True, width=400)
    return themed(chart, f"Effects on {effects.metric}", *notes, *effects.notes)


def _times(unit: float, values: BySeed) -> BySeed:
    return {seed: unit * value for seed, value in values.items()}


def _interactions(results: Results | Runs, effects: Effects) -> Any:
    every = [effect for effect in effects.effects if len(effect.comparison.factors) == 2]
    drawn = every[:INTERACTIONS_DRAWN]
    notes = [
        results.origin,
        f"{evidence(effect.interval.n for effect in drawn)} Each panel has the cells of one "
        "contrast in the table of effects. Parallel lines mean no interaction.",
    ]
    if len(every) > len(drawn):
        notes.append(f"The first {len(drawn)} of {len(every):,} interactions.")
    panels = [_interaction(effect, *results.with_unit(effects.metric)) for effect in drawn]
    chart = alt.concat(*panels, columns=3, spacing=28).resolve_scale(
        y="shared", color="independent", strokeDash="independent"
    )
    return themed(chart, f"Interactions in {effects.metric}", *notes)


def _interaction(effect: Effect, metric: str, unit: float) -> alt.LayerChart:
    comparison = effect.comparison
    across, between = comparison.factors
    levels = [str(level) for level in comparison.steps[0]]
    lines = [f"{between}={level}" for level in comparison.steps[1]]
    rows = [
        {"level": str(level), "line": f"{between}={other}", **mean_row(_times(unit, values), False)}
        for (level, other), values in zip(comparison.corners, effect.corners, strict=True)
    ]
    legend = alt.Legend(title=None, columns=1, offset=4, symbolType="stroke", symbolSize=400)
    shared = (
        alt.X("level:N", title=across, axis=alt.Axis(labelAngle=0, labelLimit=85)).scale(
            domain=levels, type="point", padding=0.5
        ),
        alt.XOffset("line:N").scale(domain=lines, type="point", range=[-4, 4]),
        alt.Color("line:N", legend=legend).scale(domain=lines, range=PALETTE[:2]),
    )
    dash = alt.StrokeDash("line:N", legend=legend).scale(domain=lines, range=DASHES[:2])
    tips = ["level:N", "line:N", "value:Q", "low:Q", "high:Q", "n:Q"]

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title=metric, scale=alt.Scale(zero=False))

    bars = drawing([row for row in rows if "_start" in row])
    return alt.LayerChart(
        layer=[
            bars.mark_rule(opacity=0.6).encode(*shared, y("_start"), y2="_end:Q"),
            drawing(rows).mark_line().encode(*shared, y("value"), dash),
            drawing(rows).mark_square(opacity=1, size=50).encode(*shared, y("value"), tooltip=tips),
        ],
        title=heading(comparison.term),
        width=172,
        height=140,
    )
