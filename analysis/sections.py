"""What the report shows of one study."""

from dataclasses import dataclass

import polars as pl

from analysis.charts.cells import cell_figures
from analysis.charts.curves import curve_figures
from analysis.charts.effects import effect_exhibits
from analysis.exhibits import Exhibit, Table
from analysis.papers import bundled_space
from analysis.provenance import provenance
from analysis.results import Results
from analysis.statistics.effects import effects_of
from study.stats.summary import summarise

METRICS_WITH_EFFECTS = 3


@dataclass(frozen=True)
class Section:
    results: Results
    findings: list[Exhibit]
    curves: list[Exhibit]
    effects: list[Exhibit]
    details: list[Exhibit]

    @property
    def folder(self) -> str:
        return f"{self.results.manifest.study}/{self.results.manifest.scale}"

    @property
    def exhibits(self) -> list[Exhibit]:
        return [*self.findings, *self.curves, *self.effects, *self.details]

    @property
    def complete(self) -> bool:
        return all(trial.name in ("done", "stopped") for trial in self.results.standings.values())


def make_section(whole: Results) -> Section:
    results, space = whole.confirmed, bundled_space(whole.manifest)
    if space and space.metric in results.metrics:
        findings, metrics = space.exhibits(results), [space.metric]
    else:
        findings, metrics = [*cell_figures(results)], _main_metrics(results)
    if whole.manifest.search:
        # Imported here, so that other reports do not wait for Optuna.
        from analysis.charts.search import search_exhibits

        findings = [*search_exhibits(whole), *findings]
    effects = [found for m in metrics for found in effect_exhibits(results, effects_of(results, m))]
    details: list[Exhibit] = [_cells(results), provenance(whole)]
    return Section(whole, findings, [*curve_figures(results)], effects, details)


def _main_metrics(results: Results) -> list[str]:
    """Those that the study's claims are about come first."""
    claimed = {score.metric for claim in results.manifest.claims for score in claim.scores}
    return sorted(results.metrics, key=lambda name: name not in claimed)[:METRICS_WITH_EFFECTS]


def _cells(results: Results) -> Table:
    means = summarise(results.table)
    # A level is a name, so it is not rounded as the means are.
    levels = [means[factor].cast(pl.String) for factor in results.manifest.factors]
    key = "Each cell's mean at the selected epoch, with its 95% t interval over seeds."
    return Table("cells", "Cells", means.with_columns(levels), [results.origin, key])
