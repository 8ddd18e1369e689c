"""A search's points, its Pareto front, and how much each range mattered."""

import statistics
from dataclasses import dataclass
from functools import cached_property

from optuna.importance import PedAnovaImportanceEvaluator, get_param_importances

from analysis.results import Results
from study.claims.winners import by_grid_cell
from study.design.points import outcome_of
from study.design.proposals import rebuilt
from study.spec.search import CONFIRMING, PHASE, POINT, Search
from study.stats.interval import BySeed
from study.store.manifest import Cell
from study.store.searches import Values

LEAST_FOR_IMPORTANCES = 5
BEST_SHARE = 0.25


@dataclass(frozen=True)
class SearchPoint:
    number: int
    values: Values
    state: str
    objectives: dict[str, BySeed]
    """Empty unless it is done."""

    @property
    def means(self) -> dict[str, float]:
        return {name: statistics.fmean(values.values()) for name, values in self.objectives.items()}


@dataclass(frozen=True)
class Searched:
    """One cell of the grid."""

    name: str
    search: Search
    points: list[SearchPoint]
    confirmation: Cell | None

    @property
    def done(self) -> list[SearchPoint]:
        return [point for point in self.points if point.objectives]

    @property
    def winner(self) -> SearchPoint | None:
        number = self.confirmation and self.confirmation.levels[POINT]
        return next((point for point in self.points if point.number == number), None)

    @cached_property
    def front(self) -> list[SearchPoint]:
        """Of several objectives, the points that no other equals in all and beats in one."""
        study = rebuilt(
            self.search, ((point.values, [*point.means.values()]) for point in self.done)
        )
        return [self.done[trial.number] for trial in study.best_trials if trial.values[1:]]

    def importances(self, objective: str) -> dict[str, float]:
        """PED-ANOVA on the points that are done. Empty if they are too few, or all alike."""
        merits = [self.search.objectives[objective] * point.means[objective] for point in self.done]
        if len(merits) < LEAST_FOR_IMPORTANCES or len(set(merits)) == 1:
            return {}
        alone = Search(self.search.ranges, self.search.budget, maximize="merit")
        study = rebuilt(alone, ((p.values, [m]) for p, m in zip(self.done, merits, strict=True)))
        # Against the whole range, since the points that were stopped are missing from the sample.
        evaluator = PedAnovaImportanceEvaluator(target_quantile=BEST_SHARE, evaluate_on_local=False)
        return get_param_importances(study, evaluator=evaluator)


def searches_of(results: Results) -> list[Searched]:
    search, found = results.manifest.search, []
    assert search
    for name, cells in by_grid_cell(results.manifest).items():
        confirmation = cells.pop() if cells[-1].levels[PHASE] == CONFIRMING else None
        points = [_point(results, search, cell, number) for number, cell in enumerate(cells, 1)]
        found.append(Searched(name or "The search", search, points, confirmation))
    return found


def _point(results: Results, search: Search, cell: Cell, number: int) -> SearchPoint:
    manifest = results.manifest
    state = outcome_of(cell, search, manifest.selection, manifest.seeds, results.states).state
    objectives = {name: results.values(cell, name) for name in search.objectives}
    values = {factor: cell.levels[factor] for factor in search.ranges}
    return SearchPoint(number, values, state, objectives if state == "done" else {})
