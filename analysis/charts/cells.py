"""For a study with no figures of its own: each metric's mean and interval in each cell."""

from analysis.charts.ablation import change_names
from analysis.charts.dots import Dot, dot_plot, dots_evidence
from analysis.charts.theme import themed
from analysis.exhibits import Plot, file_name
from analysis.results import Results
from study.stats.interval import finite
from study.store.manifest import cell_name

CELLS_DRAWN = 60
METRICS_DRAWN = 24


def cell_figure(results: Results, metric: str, place: int) -> list[Plot]:
    cells = results.manifest.cells
    dots, not_finite, (axis, unit) = [], 0, results.with_unit(metric)
    names = change_names([c.levels for c in cells], {}) or [cell_name(c.levels) for c in cells]
    for name, cell in zip(names, cells[:CELLS_DRAWN], strict=False):
        values = results.values(cell, metric)
        shown = {seed: unit * value for seed, value in values.items()}
        diverged = len(results.lost([cell], values))
        dots.append(Dot(name or "baseline", axis, shown, diverged=diverged))
        not_finite += len(values) - len(finite(values))
    notes = [results.origin, dots_evidence(dots)]
    if not_finite:
        notes.append(f"Values that are NaN or infinite: {not_finite}.")
    if len(cells) > CELLS_DRAWN:
        notes.append(f"The first {CELLS_DRAWN} of {len(cells):,} cells.")
    if len(results.metrics) > METRICS_DRAWN:
        notes.append(f"The first {METRICS_DRAWN} of {len(results.metrics):,} metrics are drawn.")
    chart = themed(dot_plot(dots), f"{metric}, at the selected epoch", *notes)
    return [Plot(file_name("metric", place, metric), chart)]
