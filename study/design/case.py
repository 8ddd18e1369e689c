"""One claim, with the studies that it reads."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from study.design.evidence import Evidence
from study.spec.claims import Claim, Contrast, Score
from study.stats.contrasts import BySeed, paired
from study.stats.sequential import Decision, decide
from study.store.manifest import Cell

Home = TypeVar("Home", bound=Evidence)


class Case(Generic[Home]):
    """It keeps what it has read, so make a new one when results have come."""

    def __init__(self, claim: Claim, own: Home, find: Callable[[str], Home | None]) -> None:
        self.claim = claim
        names = dict.fromkeys(score.study for score in claim.shown_scores)
        self.homes = {name: own if name is None else find(name) for name in names}
        self._scores: dict[int, BySeed] = {}

    def parts(self, contrasts: Iterable[Contrast]) -> list[tuple[Score, Home]]:
        """The plain scores behind these, each with its study, where that is stored."""
        parts = (part for own in contrasts for term in own.terms for part in term.score.parts)
        return [(part, home) for part in parts if (home := self.homes[part.study])]

    def cells(self, contrasts: Iterable[Contrast]) -> list[tuple[Cell, Home]]:
        parts = self.parts(contrasts)
        return [
            *{id(c): (c, home) for part, home in parts for c in home.cells(part.levels)}.values()
        ]

    def can_be_read(self, score: Score) -> bool:
        home = self.homes[score.study]
        return bool(home and home.manifest.covers(score.levels))

    def planned(self, score: Score) -> range:
        home = self.homes[score.study]
        cells = home.cells(score.levels) if home else []
        return cells[0].seeds if cells else range(0)

    def read(self, contrast: Contrast, look: int | None = None) -> list[BySeed]:
        """Each term's values, paired. A look pairs in order, which later seeds cannot change."""
        scores = [term.score for term in contrast.terms]
        for score in (score for score in scores if id(score) not in self._scores):
            home = self.homes[score.study]
            # A seed that gave NaN is among the claim's faults, which keep it from a verdict.
            self._scores[id(score)] = (
                home.score(score, only_finite=True) if home and self.can_be_read(score) else {}
            )
        by_term = [self._scores[id(score)] for score in scores]
        return paired(by_term, [self.planned(own)[:look] for own in scores], in_order=bool(look))

    def faults(self, contrasts: Iterable[Contrast], look: int | None = None) -> list[str]:
        found = (
            fault
            for part, home in self.parts(contrasts)
            for fault in home.faults(
                part, self.claim.learnt if part.learnt is None else part.learnt, look
            )
        )
        return list(dict.fromkeys(found))

    def decide(self, cap: int) -> Decision:
        return decide(self.claim, cap, self.read, lambda own, look: bool(self.faults([own], look)))

    def seconds_to(self, contrasts: Iterable[Contrast], seeds: int) -> float:
        """Of one core, to give these contrasts this many seeds."""
        cells = self.cells(contrasts)
        return sum(
            {k: v for c, home in cells for k, v in home.seconds_to(c, seeds).items()}.values()
        )
