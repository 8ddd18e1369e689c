"""A search in each row of the grid, then each winner on fresh seeds."""

from dataclasses import replace
from typing import Any

from study.design.base import Builder, Design, Row
from study.design.proposals import distinct_points
from study.design.ranges import Ranges
from study.design.row_search import ProposedPoint, RowSearch
from study.spec.errors import require
from study.spec.search import CONFIRMING, PHASE, POINT, SEARCHING
from study.spec.selection import History
from study.store.files import Files
from study.store.manifest import Label, LeftOutCell, Manifest
from study.store.searches import Proposed, read_searches, write_searches
from study.store.states import States

NO_WINNER = (
    "Some cell has no winner. It takes the whole budget, and one point whose seeds all end with "
    "finite objectives."
)


class SearchDesign(Design):
    def __init__(
        self, builder: Builder, rows: list[Row], ranges: Ranges, study: Manifest, files: Files
    ) -> None:
        self.cells, self.wanted = [], []
        self._search, self._files, self._folder = ranges.search, files, study.folder
        if (recorded := read_searches(files, study.folder)) is None:
            self.notice = (
                "The record of the search's points is damaged, so they are proposed again."
            )
        self._recorded = recorded or {}
        self._rows: dict[str, RowSearch] = {}
        self._seen: States | None = None
        for row in rows:
            key = builder.search_id(self._search, study.seeds, row, ranges.corners)
            budget, proposed = _share_of(ranges, row), self._recorded.setdefault(key, Proposed())
            self._rows[key] = RowSearch(builder, ranges, row, study.seeds, budget, proposed)

    def advance(self, states: States) -> bool:
        # A point that has ended stays so, until the results are read afresh.
        before = self.cells
        for search in self._rows.values():
            search.advance(states, anew=states is not self._seen)
        self._seen = states
        picked = [search for search in self._rows.values() if search.row.picked]
        self.cells = [cell for search in self._rows.values() for cell in search.cells]
        self.wanted = [cell for search in picked for cell in search.cells if not cell.stopped]
        self.to_come = sum(search.to_come for search in picked)
        self.shortfall = "" if all(search.confirmation for search in picked) else NO_WINNER
        return self.cells != before

    def described(self, manifest: Manifest) -> Manifest:
        """The manifest with the search's factors, and the rows that --only has held back."""
        factors: dict[str, list[Label]] = {PHASE: [SEARCHING, CONFIRMING]}
        for factor, given in {POINT: None, **self._search.ranges}.items():
            used: set[Any] = {cell.levels[factor] for cell in self.cells}
            factors[factor] = given if isinstance(given, list) else sorted(used)
        idle = (search.row.labels for search in self._rows.values() if not search.points)
        return replace(
            super().described(manifest),
            factors=manifest.factors | factors,
            left_out=[
                *manifest.left_out,
                *(LeftOutCell(labels, "their search has not begun") for labels in idle),
            ],
            search=self._search,
            search_ids=list(self._rows),
        )

    def judges(self, trial: str) -> bool:
        return self._judged(trial) is not None

    def goes_on(self, trial: str, reported: History, last_epoch: int | None) -> bool:
        judged = self._judged(trial)
        return judged is None or judged[0].goes_on(judged[1], reported, last_epoch)

    def store(self) -> None:
        write_searches(self._files, self._folder, self._recorded)

    def _judged(self, trial: str) -> tuple[RowSearch, ProposedPoint] | None:
        """The point whose first seed this is, if that is judged: only until it has a result."""
        points = ((search, point) for search in self._rows.values() for point in search.points)
        return next(((s, p) for s, p in points if p.judged and p.cell.trials[0] == trial), None)


def _share_of(ranges: Ranges, row: Row) -> int:
    """The first rows get what is left over, when the budget is dealt out."""
    total, least = ranges.budget, row.among
    most = least * distinct_points(ranges.search)
    require(total >= least, "The budget", f"at least {least:,}, a point for each cell", total)
    require(total <= most, "The budget", f"at most {most:,.0f}, which is every point", total)
    return len(range(row.place, total, row.among))
