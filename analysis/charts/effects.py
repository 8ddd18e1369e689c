"""Factor effects as a table, a forest plot and interaction plots."""

from dataclasses import replace
from typing import Any

import altair as alt
import polars as pl

from analysis.charts.dots import Dot, dot_plot, dots_evidence, interval_words
from analysis.charts.lines import line_plot
from analysis.charts.theme import heading, themed
from analysis.exhibits import Exhibit, Plot, Table, file_name
from analysis.results import Results
from analysis.statistics.effects import Effect, Effects
from study.stats.interval import BySeed

CONTRASTS_DRAWN = 60
INTERACTIONS_DRAWN = 18
METHOD = (
    "Each contrast is a level less its reference, or for an interaction a difference of two such "
    "differences, paired by seed. The 95% intervals are not adjusted; p_holm is, over this table."
)


def effect_exhibits(
    effects: Effects, metric: str, origin: str, results: Results | None = None
) -> list[Exhibit]:
    """A study's `results` give the metric's unit, and its number in the files' names."""
    place = results.metrics.index(metric) + 1 if results else 1
    axis, unit = results.with_unit(metric) if results else (metric, 1)
    largest = sorted(effects.effects, key=lambda effect: -abs(effect.interval.estimate))
    exhibits: list[Exhibit] = []
    if largest:
        difference = "Difference in " + (f"{metric} (points)" if unit == 100 else axis)
        chart, notes = _forest(largest, difference, unit)
        chart = themed(chart, f"Effects on {metric}", origin, *notes, *effects.notes)
        exhibits.append(Plot(file_name("forest", place, metric), chart))
    if pairs := [effect for effect in largest if len(effect.corners) == 4]:
        chart, notes = _interactions(pairs, axis, unit)
        chart = themed(chart, f"Interactions in {metric}", origin, *notes)
        exhibits.append(Plot(file_name("interactions", place, metric), chart))
    frame, notes = effects.frame, [origin, METHOD, *effects.notes]
    shown = replace(effects, effects=largest).frame
    points = {name: f"{name} (points)" for name in ("estimate", "low", "high")}
    shown = shown.with_columns(pl.col(*points) * 100).rename(points) if unit == 100 else shown
    name = file_name("effects", place, metric)
    return [*exhibits, Table(name, f"Effects on {metric}", frame, notes, on_page=shown)]


def _forest(every: list[Effect], axis: str, unit: float) -> tuple[Any, list[str]]:
    def dot(effect: Effect) -> Dot:
        comparison = effect.comparison
        row = f"{comparison.term}: {comparison.contrast}{' *' if effect.notes else ''}"
        return Dot(row, axis, _scaled(effect.by_seed, unit))

    drawn = every[:CONTRASTS_DRAWN]
    dots = list(map(dot, drawn))
    notes = [f"{dots_evidence(dots)} Contrasts are paired by seed, not adjusted."]
    if any(effect.notes for effect in drawn):
        notes.append("* Has a note in the table of effects, such as its aliases or its cells.")
    if len(every) > CONTRASTS_DRAWN:
        notes.append(f"The largest {CONTRASTS_DRAWN} of {len(every):,} contrasts.")
    return dot_plot(dots, rules=[0], width=400), notes


def _interactions(every: list[Effect], axis: str, unit: float) -> tuple[Any, list[str]]:
    drawn = every[:INTERACTIONS_DRAWN]
    evidence = interval_words([Dot("", effect.comparison.term, effect.by_seed) for effect in drawn])
    notes = [
        f"{evidence} Each panel has the cells of one contrast in the table of effects. "
        "Parallel lines mean no interaction.",
    ]
    if len(every) > len(drawn):
        notes.append(f"The largest {len(drawn)} of {len(every):,} interactions.")
    panels = [_interaction(effect, axis, unit) for effect in drawn]
    chart = alt.concat(*panels, columns=3, spacing=28).resolve_scale(
        y="shared", color="independent", strokeDash="independent"
    )
    return chart, notes


def _interaction(effect: Effect, metric: str, unit: float) -> alt.LayerChart:
    (across, between), panel = effect.comparison.factors, {"contrast": effect.comparison.contrast}
    dots = [
        Dot(level, f"{between}={other}", _scaled(values, unit), levels=panel)
        for (level, other), values in zip(effect.comparison.corners, effect.corners, strict=True)
    ]
    chart = line_plot(dots, across, metric, size=(172, 140))
    return chart.properties(title=heading(effect.comparison.term))


def _scaled(values: BySeed, unit: float) -> BySeed:
    return {seed: unit * value for seed, value in values.items()}
