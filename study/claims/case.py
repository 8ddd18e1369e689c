"""One claim with the studies that it reads, and where its rule stands on their results."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

from study.claims.contrasts import Decision, decide_at_once, paired
from study.claims.mixes import unlike_factors
from study.claims.reader import Levels, Reader
from study.claims.sequential import decide
from study.claims.wording import Reason
from study.spec.claims import Claim, Contrast, Score
from study.stats.interval import BySeed, mean
from study.store.manifest import Cell

Find = Callable[[str], Reader | None]
"""Another study of the folder, at the same scale."""


class Case:
    """It keeps what it has read, so make a new one when results have come."""

    def __init__(self, claim: Claim, home: Reader, find: Find) -> None:
        self.claim, self.home = claim, home
        names = dict.fromkeys(score.study for score in claim.shown_scores)
        self.studies = {name: home if name is None else find(name) for name in names}

    def decide(self) -> Decision:
        """By the rule that its study was launched with."""
        if rule := self.home.manifest.sequential:
            return decide(self.claim, rule.cap, self.read, self._is_blocked, self.is_one_run)
        return decide_at_once(self.claim, self.read, self._is_blocked)

    def parts(self, contrasts: Iterable[Contrast]) -> list[tuple[Score, Reader]]:
        """The plain scores behind these, each with its study, where that is stored."""
        parts = (part for c in contrasts for term in c.terms for part in term.score.parts)
        return [(part, study) for part in parts if (study := self.studies[part.study])]

    def cells(self, contrasts: Iterable[Contrast]) -> list[tuple[Cell, Reader]]:
        read = (
            (c, study) for part, study in self.parts(contrasts) for c in study.cells(part.levels)
        )
        return list({id(cell): (cell, study) for cell, study in read}.values())

    def can_be_read(self, score: Score) -> bool:
        study = self.studies[score.study]
        return bool(study and study.manifest.covers(score.levels))

    def planned(self, score: Score) -> range:
        study = self.studies[score.study]
        cells = study.cells(score.levels) if study else []
        return cells[0].seeds if cells else range(0)

    def read(self, contrast: Contrast, look: int | None = None) -> list[BySeed]:
        """Each term's values, paired. A look pairs in order, which later seeds cannot change."""
        scores = [term.score for term in contrast.terms]
        planned = [self.planned(score)[:look] for score in scores]
        by_term = paired(list(map(self._values, scores)), planned, in_order=bool(look))
        if self.is_one_run(contrast):
            return [{planned[0].start: v[min(v)]} if v else {} for v in by_term]
        return by_term

    def is_one_run(self, contrast: Contrast) -> bool:
        """Whether no cell of the contrast has a spread over seeds."""
        return all(one_run for _, one_run in self.one_runs([contrast]))

    def one_runs(self, contrasts: Iterable[Contrast]) -> Iterator[tuple[Cell, bool]]:
        for score, study in self.parts(contrasts):
            for cell in study.cells(score.levels):
                yield cell, study.is_one_run(cell, score.metric, score.stage)

    def unlike(self, contrast: Contrast) -> list[str]:
        def cells(score: Score) -> list[Levels]:
            study = self.studies[score.study] if self.can_be_read(score) else None
            return [cell.levels for cell in study.cells(score.levels)] if study else []

        return list(unlike_factors(contrast, cells))

    def faults(self, contrasts: Iterable[Contrast], look: int | None = None) -> Iterator[Reason]:
        """The trials whose model cannot carry a conclusion, among a look's seeds or among all."""
        for score, study in self.parts(contrasts):
            for cell in study.cells(score.levels):
                numbers, unscored = study.numbers(cell, score.stage), self._unscored(score, cell)
                values = numbers.get(score.metric, {})
                for seed in cell.seeds[:look]:
                    trial = {"trial": cell.trial_name(seed)}
                    if seed not in values and study.diverged(cell, seed):
                        yield Reason("diverged", trial)
                    if seed not in values or seed in unscored:
                        continue
                    if not math.isfinite(value := values[seed]):
                        yield Reason("not_finite", trial | {"metric": score.metric, "value": value})
                    for metric, floor in self._floors(score).items():
                        reached = numbers.get(metric, {}).get(seed)
                        facts = trial | {"metric": metric, "value": reached, "floor": floor}
                        if reached is None or not reached >= floor:
                            yield Reason("no_floor" if reached is None else "under_floor", facts)

    def seconds_to(self, contrasts: Iterable[Contrast], seeds: int) -> float:
        """Of one core, to give these contrasts this many seeds, going by those that they have."""
        spent = {}  # By first trial, so that a shared stage counts once.
        for cell, study in self.cells(contrasts):
            trials = filter(None, (study.records(cell, seed).values() for seed in cell.seeds))
            spent[cell.trials[0]] = [sum(r.seconds for r in records) for records in trials]
            for stage in cell.stages:
                records = (study.catalog.result(trial, stage.selection) for trial in stage.trials)
                spent[stage.trials[0]] = [record.seconds for record in records if record]
        return sum(mean(times) * max(0, seeds - len(times)) for times in spent.values() if times)

    def _values(self, score: Score) -> BySeed:
        """A seed that gave NaN is among the claim's faults, which keep it from a verdict."""
        if not (study := self.studies[score.study]) or not self.can_be_read(score):
            return {}
        cells = ((part, cell) for part in score.parts for cell in study.cells(part.levels))
        unscored = {seed for part, cell in cells for seed in self._unscored(part, cell)}
        values = study.score(score, only_finite=True)
        return {seed: value for seed, value in values.items() if seed not in unscored}

    def _unscored(self, score: Score, cell: Cell) -> set[int]:
        """The seeds that have yet to be scored on one of the floors, and do not count till then."""
        study = self.studies[score.study]
        assert study
        reached = [study.values(cell, metric, score.stage) for metric in self._floors(score)]
        lacking = (seed for seed in cell.seeds if any(seed not in values for values in reached))
        return {seed for seed in lacking if study.standing(cell, seed) in ("waiting", "running")}

    def _floors(self, score: Score) -> Mapping[str, float]:
        return self.claim.learnt if score.learnt is None else score.learnt

    def _is_blocked(self, contrast: Contrast, look: int | None) -> bool:
        return any(self.faults([contrast], look)) or bool(self.unlike(contrast))
