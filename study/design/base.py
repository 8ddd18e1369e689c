"""What a launch asks of a design, and what a design is given to make its cells with."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Protocol

from study.claims.contrasts import Decision
from study.design.levels import Labels
from study.spec.grids import Levels
from study.spec.search import Search
from study.spec.selection import History
from study.store.manifest import Cell, Manifest
from study.store.states import States


@dataclass(frozen=True)
class Row:
    """A combination of the grid's levels that can run here. A design makes cells of it."""

    levels: Levels
    labels: Labels
    picked: bool
    """Whether --only picks the row."""
    place: int
    among: int
    """The number of rows that this scale has, whatever data is at hand."""


class Builder(Protocol):
    def cell(
        self, levels: Levels, labels: Labels, seeds: range, scored_on: Collection[str] | None = None
    ) -> Cell:
        """`scored_on` leaves out the evaluations that these metrics do not need."""

    def longer(self, cell: Cell, seeds: int) -> Cell:
        """One of its cells, with this many seeds."""

    def search_id(self, search: Search, seeds: int, row: Row, corners: list[dict[str, Any]]) -> str:
        """All that decides which point is best. The budget does not, so a larger one goes on."""


class Design:
    """By itself, a fixed set of cells."""

    cells: list[Cell]
    """All the cells that the study's table has."""
    wanted: list[Cell]
    """The cells that this launch is to finish."""
    to_come: int = 0
    """About how many more trials it will ask for."""
    shortfall: str = ""
    """Why the design has not reached its end, though all that it wanted has run."""
    notice: str = ""
    decisions: Mapping[str, Decision] = MappingProxyType({})
    """Where each claim that it pursues stands, by id."""

    def __init__(self, cells: list[Cell], wanted: list[Cell]) -> None:
        self.cells, self.wanted = cells, wanted

    def advance(self, states: States) -> bool:
        """Take in the results so far. True if the cells are not the same as before."""
        return False

    def described(self, manifest: Manifest) -> Manifest:
        return replace(manifest, cells=list(self.cells))

    def rank(self, trial: str) -> float:
        """Trials of lower rank run first."""
        return 0.0

    def judges(self, trial: str) -> bool:
        """Whether the trial must wait for `goes_on` after each report."""
        return False

    def goes_on(self, trial: str, reported: History, last_epoch: int | None) -> bool:
        return True

    def store(self) -> None:
        """Keep what a later launch could not work out from the results."""
