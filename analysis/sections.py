"""What the report shows of one study."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl

from analysis.charts.bundled import bundled_exhibits
from analysis.charts.cells import METRICS_DRAWN, cell_figure
from analysis.charts.curves import curve_figures
from analysis.charts.declared import Find, declared_exhibits
from analysis.charts.effects import effect_exhibits
from analysis.charts.groups import group_exhibits
from analysis.charts.mistakes import mistake_figures
from analysis.exhibits import Exhibit, Table, Undrawn, attempt, file_name
from analysis.provenance import provenance
from analysis.results import Results
from analysis.statistics.study_effects import study_effects
from study.spec.figures import Drawn
from study.spec.wording import some
from study.stats.interval import t_interval
from study.store.housekeeping.privacy import masked

METRICS_WITH_EFFECTS = 3
CELL_COLUMNS: dict[str, Any] = {
    **{"metric": str, "n_seeds": int, "estimate": float, "ci_low": float, "ci_high": float},
    **{"interval over": str, "seeds diverged": int},
}


@dataclass(frozen=True)
class Section:
    results: Results
    findings: list[Exhibit] = field(default_factory=list)
    curves: list[Exhibit] = field(default_factory=list)
    effects: list[Exhibit] = field(default_factory=list)
    details: list[Exhibit] = field(default_factory=list)
    undrawn: list[Undrawn] = field(default_factory=list)

    @property
    def folder(self) -> str:
        return f"{self.results.manifest.study}/{self.results.manifest.scale}"

    @property
    def exhibits(self) -> list[Exhibit]:
        return [*self.findings, *self.curves, *self.effects, *self.details]

    @property
    def faults(self) -> dict[str, str]:
        """What was not drawn, by the reason."""
        names: dict[str, list[str]] = {}
        for fault in self.undrawn:
            names.setdefault(masked(fault.reason), []).append(fault.name)
        return {reason: some(named, 3) for reason, named in names.items()}

    def add(self, part: list[Exhibit], name: str, make: Callable[..., Any], *given: Any) -> None:
        made = attempt(name, lambda: list(make(*given)))
        if isinstance(made, Undrawn):
            self.undrawn.append(made)
        else:
            part += made

    def drop(self, undrawn: list[Undrawn]) -> None:
        self.undrawn.extend(undrawn)
        names = {fault.name for fault in undrawn}
        for part in (self.findings, self.curves, self.effects, self.details):
            part[:] = [exhibit for exhibit in part if exhibit.name not in names]


def make_section(whole: Results, find: Callable[..., Any] = lambda study, scale: None) -> Section:
    results, section, scale = whole.confirmed, Section(whole), whole.manifest.scale
    finding = partial(section.add, section.findings)
    if whole.manifest.search:
        # Imported here, so that other reports do not wait for Optuna.
        from analysis.charts.search import search_exhibits

        finding("The search's figures", search_exhibits, whole)
    for name, figure in (results.manifest.figures or {}).items():
        finding(name, chosen_exhibits, name, figure, results, partial(find, scale=scale))
    if not results.manifest.figures:
        for place, metric in enumerate(results.metrics[:METRICS_DRAWN], 1):
            finding(file_name("metric", place, metric), cell_figure, results, metric, place)
    finding("The groups", group_exhibits, results)
    finding("The mistakes", mistake_figures, results)
    section.add(section.curves, "curves", curve_figures, results)
    for metric in (results.manifest.effects or _main_metrics(results)) if results.metrics else ():
        section.add(section.effects, f"The effects on {metric}", _effects, results, metric)
    section.add(section.details, "cells", lambda: [_cells(results)])
    section.add(section.details, "provenance", lambda: [provenance(whole)])
    return section


def chosen_exhibits(name: str, figure: Drawn, results: Results, find: Find) -> Any:
    if isinstance(figure, str):
        return bundled_exhibits(name, figure, results)
    return declared_exhibits(name, figure, results, find)


def _effects(results: Results, metric: str) -> list[Exhibit]:
    return effect_exhibits(study_effects(results, metric), metric, results.origin, results)


def _main_metrics(results: Results) -> list[str]:
    """Those that the study's claims are about come first."""
    claimed = results.manifest.claimed
    return sorted(results.metrics, key=lambda name: name not in claimed)[:METRICS_WITH_EFFECTS]


def _cells(results: Results) -> Table:
    factors, rows = results.manifest.factors, []
    for cell in results.manifest.cells:
        # A level is a name, so it is not rounded as the means are.
        levels = [None if (level := cell.levels.get(f)) is None else str(level) for f in factors]
        lost = len(results.lost([cell]))
        for metric, values in results.numbers(cell).items():
            mean = t_interval(values.values())
            over = None if mean.low is None else mean.over
            rows.append([*levels, metric, mean.n, mean.estimate, mean.low, mean.high, over, lost])
        if lost and not results.numbers(cell):
            rows.append([*levels, "", 0, None, None, None, None, lost])
    frame = pl.DataFrame(rows, dict.fromkeys(factors, str) | CELL_COLUMNS, orient="row")
    key = "Each cell's mean at the selected epoch, with its 95% interval, less any diverged seeds."
    units = [results.with_unit(metric) for metric in frame["metric"]]
    shown = frame.with_columns(
        pl.Series("metric", [name for name, _ in units], pl.String),
        pl.col("estimate", "ci_low", "ci_high")
        * pl.Series([unit for _, unit in units], dtype=pl.Float64),
    )
    return Table("cells", "Cells", frame, [results.origin, key], on_page=shown)
