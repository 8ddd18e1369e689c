"""A study's searches, one for each cell of its grid."""

from collections.abc import Container
from typing import Any

from study.errors import require
from study.planning.identity import search_id
from study.planning.planner import CellPlanner, GridCell
from study.planning.tasks import Contest
from study.search import CONFIRMING, PHASE, POINT, SEARCHING
from study.searching.cell_search import CellSearch
from study.searching.proposals import distinct_points
from study.searching.ranges import Ranges
from study.store.files import Files
from study.store.manifest import Cell, Label
from study.store.searches import Proposed, read_searches, write_searches


class StudySearch:
    def __init__(self, planner: CellPlanner, ranges: Ranges, files: Files, folder: str) -> None:
        self.search = ranges.search
        self._planner, self._ranges, self._files, self._folder = planner, ranges, files, folder
        recorded = read_searches(files, folder)
        self.damaged = recorded is None
        self._recorded = recorded or {}
        self._searches: list[CellSearch] = []

    def add_cell(self, cell: GridCell, seeds: int, place: int, among: int) -> None:
        """The first cells get what is left over, when the budget is dealt out."""
        total, size = self._ranges.budget, distinct_points(self.search)
        require(total >= among, "The budget", f"at least {among:,}, a point for each cell", total)
        every = f"at most {among * size:,.0f}, which is every point that there is"
        require(total <= among * size, "The budget", every, total)
        corners = [
            self._planner.add(own.scored_only_on(self.search.objectives), cell.labels, range(1))
            for own in cell.resolved
        ]
        key = search_id(self.search, seeds, cell.labels, corners, cell.resolved[0].selection)
        self._searches.append(
            CellSearch(
                self._planner,
                self._ranges,
                self._files,
                cell,
                seeds,
                budget=len(range(place, total, among)),
                key=key,
                proposed=self._recorded.setdefault(key, Proposed()),
            )
        )

    @property
    def cells(self) -> list[Cell]:
        return [cell for own in self._searches for cell in own.cells]

    @property
    def factors(self) -> dict[str, list[Label]]:
        """Those that the search adds to the grid's."""
        found: dict[str, list[Label]] = {PHASE: [SEARCHING, CONFIRMING]}
        for factor, given in {POINT: None, **self.search.ranges}.items():
            used: set[Any] = {cell.levels[factor] for cell in self.cells}
            found[factor] = given if isinstance(given, list) else sorted(used)
        return found

    @property
    def trials_to_come(self) -> int:
        return sum(own.trials_to_come for own in self._searches)

    @property
    def complete(self) -> bool:
        return all(own.confirmation for own in self._searches if own.cell.picked)

    def advance(self, busy: Container[str]) -> list[Cell]:
        """The cells whose trials this launch is to run, if they have no result."""
        for own in self._searches:
            own.advance(busy)
        picked = (cell for own in self._searches if own.cell.picked for cell in own.cells)
        return [cell for cell in picked if not cell.stopped]

    def contest(self, trial: str) -> Contest | None:
        """What the scheduler judges the trial by. Only a point's first seed is judged, once."""
        if (stopping := self.search.early_stopping) is None:
            return None
        ((metric, sign),) = self.search.objectives.items()
        for own in self._searches:
            if any(point.cell.trials[0] == trial and not point.curve for point in own.points):
                rivals = {p.cell.trials[0]: p.curve for p in own.points if p.curve}
                return Contest(own.key, metric, sign, stopping, rivals)
        return None

    def note_stopped(self, trial: str) -> None:
        for own in self._searches:
            if any(point.cell.trials[0] == trial for point in own.points):
                own.proposed.stopped.append(trial)

    def store(self) -> None:
        write_searches(self._files, self._folder, self._recorded)
