"""More seeds for the cells of another design, for as long as a claim needs them."""

import math

from study.design.base import Builder, Design
from study.design.case import Case
from study.design.confirmed import winners
from study.design.evidence import Evidence
from study.spec.claims import Claim
from study.spec.selection import History
from study.stats.sequential import Decision, looks_of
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
        self._seeds = {cell.trials[0]: len(cell.trials) for cell in grown}
        self._longer: dict[int, tuple[Cell, Cell]] = {}
        self._evidence: Evidence | None = None
        self._prices: dict[str, float] = {}
        self._grown_since = False
        self.notice = inner.notice
        self._list_cells()

    def advance(self, states: States) -> bool:
        changed = self._inner.advance(states)
        if changed or self._evidence is None or self._evidence.states is not states:
            self._list_cells()
            self._evidence = Evidence(winners(self.described(self._head)), states)
        if all(peer._evidence for peer in self.peers.values()):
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
        return min((own._prices.get(trial, math.inf) for own in self.peers.values()), default=0.0)

    def described(self, manifest: Manifest) -> Manifest:
        return super().described(self._inner.described(manifest))

    def judges(self, trial: str) -> bool:
        return self._inner.judges(trial)

    def goes_on(self, trial: str, reported: History, last_epoch: int | None) -> bool:
        return self._inner.goes_on(trial, reported, last_epoch)

    def store(self) -> None:
        self._inner.store()

    def _pursue(self, claim: Claim, seeds: int | None = None) -> None:
        assert self._evidence and self._head.sequential
        case = Case(claim, self._evidence, self._find)
        decision = case.decide(self._head.sequential.cap)
        self.decisions[claim.id] = decision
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
            peer._grow([cell for cell, own in short if own is peer], seeds)
            self._grown_since = True
        case = Case(claim, self._evidence, self._find) if short else case
        price = case.seconds_to(decision.unsettled, seeds)
        for cell, _ in case.cells(decision.unsettled):
            listed = [cell.trials, *(stage.trials for stage in cell.stages)]
            for trial in (key for trials in listed for key in trials[:seeds]):
                self._prices[trial] = min(price, self._prices.get(trial, math.inf))

    def _find(self, study: str) -> Evidence | None:
        if study in self.peers:
            return self.peers[study]._evidence
        assert self._evidence
        states = self._evidence.states
        stored = last_manifest(states.catalog.files, study, self._head.scale)
        return Evidence(winners(stored), states) if stored else None

    def _runs(self, cell: Cell) -> bool:
        return any(own.trials[0] == cell.trials[0] for own in self.wanted)

    def _grow(self, cells: list[Cell], seeds: int) -> None:
        assert self._evidence
        self._seeds |= {cell.trials[0]: seeds for cell in cells}
        self._list_cells()
        self._evidence.manifest, self._grown_since = winners(self.described(self._head)), True

    def _list_cells(self) -> None:
        self.cells = list(map(self._with_its_seeds, self._inner.cells))
        self.wanted = list(map(self._with_its_seeds, self._inner.wanted))

    def _with_its_seeds(self, cell: Cell) -> Cell:
        if (seeds := self._seeds.get(cell.trials[0], 0)) <= len(cell.trials):
            return cell
        if id(cell) not in self._longer or len(self._longer[id(cell)][1].trials) < seeds:
            self._longer[id(cell)] = cell, self._builder.longer(cell, seeds)
        return self._longer[id(cell)][1]
