"""The search within one cell of the grid."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from study.design.proposals import propose, results_needed
from study.design.ranges import Ranges
from study.planning.grid_cells import GridCell
from study.planning.planner import CellPlanner
from study.searching.outcomes import PointOutcome, read_outcome
from study.spec.grids import Levels
from study.spec.search import CONFIRMING, PHASE, POINT, SEARCHING
from study.spec.selection import Curve
from study.store.files import Files
from study.store.manifest import Cell
from study.store.searches import Proposed, Values


@dataclass
class Point:
    values: Values
    cell: Cell
    outcome: PointOutcome | None = None
    curve: Curve = field(default_factory=list)
    """Its first seed's, once that has ended."""


@dataclass
class CellSearch:
    planner: CellPlanner
    ranges: Ranges
    files: Files
    cell: GridCell
    seeds: int
    budget: int
    key: str
    proposed: Proposed

    def __post_init__(self) -> None:
        self.search = self.ranges.search
        self.points: list[Point] = []
        self.confirmation: Cell | None = None

    @property
    def cells(self) -> list[Cell]:
        return [*(point.cell for point in self.points), *filter(None, [self.confirmation])]

    @property
    def ended(self) -> bool:
        return len(self.points) == self.budget and all(point.outcome for point in self.points)

    @property
    def trials_to_come(self) -> int:
        """Those not yet planned, if no further point is stopped."""
        if self.ended or not self.cell.picked:
            return 0
        held_back = sum(self.seeds - len(p.cell.trials) for p in self.points if not p.outcome)
        return held_back + (self.budget - len(self.points)) * self.seeds + self.search.confirm

    def advance(self, busy: Container[str]) -> None:
        """Take in what has ended, and plan all that can be planned. `busy` trials have not."""
        for point in self.points:
            self._update(point, busy)
        while len(self.points) < self.budget and (values := self._next_values()) is not None:
            # A point's other seeds wait until the scheduler has let its first one finish.
            seeds = 1 if self.search.early_stopping else self.seeds
            self.points.append(Point(values, self._cell(values, len(self.points), range(seeds))))
            self._update(self.points[-1], busy)
        self.confirmation = self._confirmation() if self.ended else None

    @property
    def _only_failing(self) -> bool:
        """The rest of the budget is then kept for when the fault has been mended."""
        ended = [point.outcome for point in self.points if point.outcome]
        return any(own.failed for own in ended) and not any(own.objectives for own in ended)

    def _next_values(self) -> Values | None:
        number, recorded = len(self.points), self.proposed.points
        if number == len(recorded):
            known = [point.outcome for point in self.points[: results_needed(self.search, number)]]
            if not self.cell.picked or None in known or (known and self._only_failing):
                return None
            recorded.append(
                propose(self.search, recorded, [own.objectives for own in known if own])
            )
        return recorded[number]

    def _update(self, point: Point, busy: Container[str]) -> None:
        if any(trial in busy for trial in point.cell.trials):
            point.outcome = None
        elif point.outcome is None:
            point.cell = replace(point.cell, stopped=point.cell.trials[0] in self.proposed.stopped)
            point.outcome = read_outcome(self.files, self.search, point.cell, self.planner.trials)
            point.curve = point.outcome.curve if point.outcome else point.curve
            if point.outcome and point.outcome.objectives and len(point.cell.trials) < self.seeds:
                point.cell = self._cell(point.values, self.points.index(point), range(self.seeds))
                point.outcome = None
                self._update(point, busy)

    def _confirmation(self) -> Cell | None:
        signs = self.search.objectives.values()
        merits = {
            number: [sign * value for sign, value in zip(signs, objectives, strict=True)]
            for number, point in enumerate(self.points)
            if point.outcome and (objectives := point.outcome.objectives)
        }
        if not merits:
            return None
        best = max(merits, key=merits.__getitem__)
        if self.confirmation and self.confirmation.levels[POINT] == best + 1:
            return self.confirmation
        fresh = range(self.seeds, self.seeds + self.search.confirm)
        return self._cell(self.points[best].values, best, fresh)

    def _cell(self, values: Values, number: int, seeds: range) -> Cell:
        phase = CONFIRMING if seeds.start else SEARCHING
        labels = {**self.cell.labels, PHASE: phase, POINT: number + 1, **values}
        resolved = self.planner.resolve_point(Levels(self.cell.levels | self.ranges.levels(values)))
        if phase == SEARCHING:
            resolved = resolved.scored_only_on(self.search.objectives)
        return self.planner.add_point(resolved, labels, seeds)
