"""More seeds for the cells of another design, for as long as a claim needs them."""

import math

from study.claims.case import Case
from study.claims.contrasts import Decision
from study.claims.reader import Parsed, Reader, reader_of
from study.claims.sequential import looks_of
from study.claims.winners import winners
from study.design.base import Builder, Design
from study.spec.claims import Claim
from study.spec.selection import History
from study.store.listing import last_manifest
from study.store.manifest import Cell, Manifest
from study.store.states import States


class SequentialDesign(Design):
    """With no `peers` it only keeps the seeds that an earlier launch had added."""

    def __init__(self, inner: Design, builder: Builder, head: Manifest, grown: list[Cell]) -> None:
        self.peers: dict[str, SequentialDesign] = {}
        """By study, itself too: those whose cells its claims may grow."""
        self.decisions: dict[str, Decision] = {}
        self._inner, self._builder, self._head = inner, builder, head
        self._grown, self._seeds = grown, {cell.trials[0]: len(cell.trials) for cell in grown}
        self._longer: dict[int, tuple[Cell, Cell]] = {}
        self._states: States | None = None
        self._parsed: Parsed = {}
        self._prices: dict[str, float] = {}
        self._grown_since = False
        self.notice = inner.notice
        self._list_cells()

    def advance(self, states: States) -> bool:
        changed = self._inner.advance(states)
        if self.peers and self._states is not states:
            # Seeds that outdated results have asked for must be asked for again.
            kept = (c for c in self._grown if not any(map(states.catalog.is_outdated, c.trials)))
            self._seeds, changed = {cell.trials[0]: len(cell.trials) for cell in kept}, True
        if changed or self._states is not states:
            self._states = states
            self._list_cells()
        if all(peer._states for peer in self.peers.values()):
            self._prices = {}
            for claim in self._head.claims if self.peers else ():
                self._pursue(claim)
        changed, self._grown_since = changed or self._grown_since, False
        self.to_come, self.shortfall = self._inner.to_come, self._inner.shortfall
        return changed

    def assume_the_worst(self) -> None:
        """For a dry run: no open claim is decided before its last look."""
        assert self._head.sequential
        for claim in self._head.claims:
            self._pursue(claim, looks_of(claim, self._head.sequential.cap)[-1])

    def rank(self, trial: str) -> float:
        """The claim that is cheapest to take to its next look goes first."""
        return min((p._prices.get(trial, math.inf) for p in self.peers.values()), default=0.0)

    def described(self, manifest: Manifest) -> Manifest:
        return super().described(self._inner.described(manifest))

    def judges(self, trial: str) -> bool:
        return self._inner.judges(trial)

    def goes_on(self, trial: str, reported: History, last_epoch: int | None) -> bool:
        return self._inner.goes_on(trial, reported, last_epoch)

    def store(self) -> None:
        self._inner.store()

    def _pursue(self, claim: Claim, seeds: int | None = None) -> None:
        case = Case(claim, self._reader(), self._find)
        self.decisions[claim.id] = decision = case.decide()
        if decision.next_look is None or not all(map(case.can_be_read, claim.scores)):
            return
        seeds, cells = seeds or decision.next_look, case.cells(decision.unsettled)
        short = [
            (cell, self.peers.get(home.manifest.study))
            for cell, home in cells
            if len(cell.trials) < seeds
        ]
        # Seeds for one side are waste while the other lies beyond this launch.
        if not all(peer and peer._runs(cell) for cell, peer in short):
            return
        for peer in {peer for _, peer in short if peer}:
            peer._grow([cell for cell, owner in short if owner is peer], seeds)
            self._grown_since = True
        case = Case(claim, self._reader(), self._find) if short else case
        price = case.seconds_to(decision.unsettled, seeds)
        for cell, _ in case.cells(decision.unsettled):
            listed = [cell.trials, *(stage.trials for stage in cell.stages)]
            for trial in (key for trials in listed for key in trials[:seeds]):
                self._prices[trial] = min(price, self._prices.get(trial, math.inf))

    def _reader(self) -> Reader:
        assert self._states
        return Reader(self._manifest, self._states, self._parsed)

    def _find(self, study: str) -> Reader | None:
        if study in self.peers:
            return self.peers[study]._reader()
        assert self._states
        catalog = self._states.catalog
        stored = last_manifest(catalog.files, study, self._head.scale)
        return reader_of(stored, catalog, self._parsed) if stored else None

    def _runs(self, cell: Cell) -> bool:
        return any(wanted.trials[0] == cell.trials[0] for wanted in self.wanted)

    def _grow(self, cells: list[Cell], seeds: int) -> None:
        self._seeds |= {cell.trials[0]: seeds for cell in cells}
        self._list_cells()
        self._grown_since = True

    def _list_cells(self) -> None:
        self.cells = list(map(self._with_its_seeds, self._inner.cells))
        self.wanted = list(map(self._with_its_seeds, self._inner.wanted))
        self._manifest = winners(self.described(self._head))

    def _with_its_seeds(self, cell: Cell) -> Cell:
        if (seeds := self._seeds.get(cell.trials[0], 0)) <= len(cell.trials):
            return cell
        if id(cell) not in self._longer or len(self._longer[id(cell)][1].trials) != seeds:
            self._longer[id(cell)] = cell, self._builder.longer(cell, seeds)
        return self._longer[id(cell)][1]
