"""A study's searches, one for each cell of its grid."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from study.design.proposals import distinct_points
from study.design.ranges import Ranges
from study.planning.grid_cells import GridCell
from study.planning.identity import search_id
from study.planning.planner import CellPlanner
from study.planning.tasks import Contest
from study.searching.cell_search import CellSearch
from study.spec.errors import require
from study.spec.search import CONFIRMING, PHASE, POINT, SEARCHING
from study.store.files import Files
from study.store.manifest import Cell, Label, LeftOutCell, Manifest
from study.store.searches import Proposed, read_searches, write_searches

NOT_BEGUN = "their search has not begun"


class StudySearch:
    def __init__(
        self,
        planner: CellPlanner,
        ranges: Ranges,
        files: Files,
        study: Manifest,
        cells: list[GridCell],
    ) -> None:
        self.search = search = ranges.search
        self._files, self._folder = files, study.folder
        recorded = read_searches(files, study.folder)
        self.damaged = recorded is None
        self._recorded = recorded or {}
        self._searches: list[CellSearch] = []
        for cell in cells:
            corners = [planner.identify(c.scored_only_on(search.objectives)) for c in cell.resolved]
            key = search_id(search, study.seeds, cell.labels, corners)
            budget, proposed = _share_of(ranges, cell), self._recorded.setdefault(key, Proposed())
            self._searches.append(
                CellSearch(planner, ranges, files, cell, study.seeds, budget, key, proposed)
            )

    @property
    def cells(self) -> list[Cell]:
        return [cell for own in self._searches for cell in own.cells]

    def described(self, manifest: Manifest) -> Manifest:
        """With the search's own factors, and the cells that --only has kept from beginning."""
        factors: dict[str, list[Label]] = {PHASE: [SEARCHING, CONFIRMING]}
        for factor, given in {POINT: None, **self.search.ranges}.items():
            used: set[Any] = {cell.levels[factor] for cell in self.cells}
            factors[factor] = given if isinstance(given, list) else sorted(used)
        left_out = [cell for cell in manifest.left_out if cell.reason != NOT_BEGUN]
        left_out += [LeftOutCell(s.cell.labels, NOT_BEGUN) for s in self._searches if not s.points]
        return replace(
            manifest,
            factors=manifest.factors | factors,
            left_out=left_out,
            search=self.search,
            search_ids=[own.key for own in self._searches],
        )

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

    def note_ended(self, trial: str, stopped: bool) -> None:
        for own in self._searches:
            for point in (point for point in own.points if trial in point.cell.trials):
                point.outcome = None
                own.proposed.stopped += [trial] * stopped

    def store(self) -> None:
        write_searches(self._files, self._folder, self._recorded)


def _share_of(ranges: Ranges, cell: GridCell) -> int:
    """The first cells get what is left over, when the budget is dealt out."""
    total, least = ranges.budget, cell.among
    most = least * distinct_points(ranges.search)
    require(total >= least, "The budget", f"at least {least:,}, a point for each cell", total)
    require(total <= most, "The budget", f"at most {most:,.0f}, which is every point", total)
    return len(range(cell.place, total, cell.among))
