"""The search within one row of the grid."""

from dataclasses import dataclass, field, replace

from study.design.base import Builder, Row
from study.design.halving import falls_behind
from study.design.points import PointOutcome, outcome_of
from study.design.proposals import propose, results_needed
from study.design.ranges import Ranges
from study.spec.errors import Mistake, unknown
from study.spec.grids import Levels
from study.spec.search import CONFIRMING, PHASE, POINT, SEARCHING
from study.spec.selection import History, Selection
from study.store.manifest import Cell
from study.store.searches import Proposed, Values
from study.store.states import States
from study.store.tasks import training_of


@dataclass
class ProposedPoint:
    number: int
    values: Values
    cell: Cell
    outcome: PointOutcome | None = None
    """The point's outcome, once all of its seeds have ended."""
    curve: dict[int, float] = field(default_factory=dict)
    """The first seed's merit at each epoch, where that may stop points early."""
    judged: bool = False


@dataclass
class RowSearch:
    builder: Builder
    ranges: Ranges
    row: Row
    seeds: int
    budget: int
    proposed: Proposed

    def __post_init__(self) -> None:
        self.search = self.ranges.search
        self.points: list[ProposedPoint] = []
        self.confirmation: Cell | None = None
        self._halted: set[str] = set()

    @property
    def cells(self) -> list[Cell]:
        return [*(point.cell for point in self.points), *filter(None, [self.confirmation])]

    @property
    def ended(self) -> bool:
        return len(self.points) == self.budget and all(point.outcome for point in self.points)

    @property
    def to_come(self) -> int:
        """Trials not yet planned, if no further point is stopped."""
        if self.ended or not self.row.picked:
            return 0
        held_back = sum(self.seeds - len(p.cell.trials) for p in self.points if not p.outcome)
        return held_back + (self.budget - len(self.points)) * self.seeds + self.search.confirm

    def advance(self, states: States, anew: bool) -> None:
        if anew:
            self.points, self.confirmation = [], None
        for point in self.points:
            if not point.outcome:
                self._update(point, states)
        while len(self.points) < self.budget and (values := self._next_values()) is not None:
            # A point's other seeds wait until its first one has been let finish.
            number, seeds = len(self.points) + 1, 1 if self.search.early_stopping else self.seeds
            point = ProposedPoint(number, values, self._cell(values, number, range(seeds)))
            self.points.append(point)
            self._update(point, states)
        self.confirmation = self._confirmation() if self.ended else None

    def goes_on(self, point: ProposedPoint, reported: History, last_epoch: int | None) -> bool:
        assert self.search.early_stopping
        merits = self._merits(reported)
        point.curve |= merits
        rivals = (other.curve for other in self.points if other is not point)
        judged = merits and (last_epoch is None or max(merits) < last_epoch)
        if judged and falls_behind(point.curve, rivals, self.search.early_stopping):
            self._halted.add(point.cell.trials[0])
            return False
        return True

    def _merits(self, history: History) -> dict[int, float]:
        ((metric, sign),) = self.search.objectives.items()
        return {epoch: sign * row[metric] for epoch, row in history.items() if metric in row}

    def _next_values(self) -> Values | None:
        number, recorded = len(self.points), self.proposed.points
        if number == len(recorded):
            known = [point.outcome for point in self.points[: results_needed(self.search, number)]]
            if not self.row.picked or None in known or (known and self._only_failing):
                return None
            recorded.append(propose(self.search, recorded, [o.objectives for o in known if o]))
        return recorded[number]

    @property
    def _only_failing(self) -> bool:
        """The rest of the budget is then kept for when the fault has been mended."""
        ended = [point.outcome for point in self.points if point.outcome]
        return any(o.state == "failed" for o in ended) and not any(o.objectives for o in ended)

    def _update(self, point: ProposedPoint, states: States) -> None:
        first = point.cell.trials[0]
        if first in self._halted and states.catalog.cut_short(first):
            self._halted.remove(first)
            self.proposed.stopped.append(first)
        if first in self.proposed.stopped and states.catalog.cut_short(first):
            point.cell = replace(point.cell, stopped=True)
        if self.search.early_stopping:
            record = states.stored(training_of(point.cell, 0, Selection()))
            point.judged = record is None
            point.curve = self._merits(states.catalog.history(record)) if record else point.curve
        outcome = outcome_of(point.cell, self.search, Selection(), self.seeds, states)
        if outcome.metrics is not None:
            name = next(name for name in self.search.objectives if name not in outcome.metrics)
            raise Mistake(
                f"{point.cell.trial_name(0)} lacks the search's objective. "
                f"{unknown('metric', name, outcome.metrics)}"
            )
        point.outcome = None if outcome.state == "waiting" else outcome
        if outcome.objectives and not point.outcome:
            point.cell = self._cell(point.values, point.number, range(self.seeds))
            self._update(point, states)
        elif not any(map(states.catalog.failed, point.cell.trials)):
            self._note_outcome(point)

    def _note_outcome(self, point: ProposedPoint) -> None:
        """Points that were proposed from another result of this one are proposed again."""
        proposed, number = self.proposed, point.number
        found = (point.outcome.objectives or []) if point.outcome else None
        if found is None or proposed.seen.get(number, found) != found:
            blind = sum(
                results_needed(self.search, n) < number for n in range(len(proposed.points))
            )
            del proposed.points[blind:]
            proposed.seen = {n: seen for n, seen in proposed.seen.items() if n <= blind}
        if found is not None:
            proposed.seen[number] = found

    def _confirmation(self) -> Cell | None:
        def merit(point: ProposedPoint) -> list[float]:
            assert point.outcome and point.outcome.objectives
            signs = self.search.objectives.values()
            return [sign * mean for sign, mean in zip(signs, point.outcome.objectives, strict=True)]

        done = [point for point in self.points if point.outcome and point.outcome.objectives]
        if (best := max(done, key=merit, default=None)) is None:
            return None
        if self.confirmation and self.confirmation.levels[POINT] == best.number:
            return self.confirmation
        fresh = range(self.seeds, self.seeds + self.search.confirm)
        return self._cell(best.values, best.number, fresh)

    def _cell(self, values: Values, number: int, seeds: range) -> Cell:
        """Points take no evaluation but their objectives, and so see no test data."""
        phase = CONFIRMING if seeds.start else SEARCHING
        labels = {**self.row.labels, PHASE: phase, POINT: number, **values}
        levels = Levels(self.row.levels | self.ranges.levels(values))
        objectives = None if seeds.start else self.search.objectives
        return self.builder.cell(levels, labels, seeds, objectives)
