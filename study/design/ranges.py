"""A search's ranges, as the table names their levels and as a config takes them."""

from dataclasses import replace
from typing import Any

from study.design.levels import lay_out, look_alike
from study.spec.errors import Mistake, require_count
from study.spec.grids import grid
from study.spec.search import PHASE, POINT, Range, Search
from study.spec.space import at_scale
from study.store.manifest import Label
from study.store.searches import Values


class Ranges:
    def __init__(self, given: Search, fixed: list[str], scale: str, budget: int | None) -> None:
        self._levels: dict[str, dict[Label, Any]] = {}
        for factor, span in given.ranges.items():
            # A range stands in as one level, so that its name gets a factor's checks too.
            layout = lay_out(grid({factor: span if isinstance(span, list) else [0]}), 1)
            if layout.twins:
                raise look_alike(*layout.twins[0])
            if isinstance(span, list):
                self._levels[factor] = {
                    labels[factor]: levels[factor] for levels, labels in layout.rows
                }
            if factor in fixed:
                raise Mistake(f"{factor!r} is in the grid and in the search. Leave it in one.")
        if taken := {PHASE, POINT} & {*fixed, *given.ranges}:
            raise Mistake(f"A search's factor cannot be called {min(taken)!r}: results have that.")
        self.budget: int = at_scale(given.budget, scale) if budget is None else budget
        require_count(f"The budget at {scale} scale", self.budget)
        labelled = dict(given.ranges) | {name: [*labels] for name, labels in self._levels.items()}
        self.search = replace(given, ranges=labelled, budget=self.budget)

    def levels(self, values: Values) -> dict[str, Any]:
        return {f: self._levels[f][v] if f in self._levels else v for f, v in values.items()}

    @property
    def corners(self) -> list[dict[str, Any]]:
        """The lowest point, then each other end and level: a plan tries these for mistakes."""
        ends = {
            factor: span.ends if isinstance(span, Range) else span
            for factor, span in self.search.ranges.items()
        }
        first = {factor: values[0] for factor, values in ends.items()}
        others = ({**first, factor: end} for factor in ends for end in ends[factor][1:])
        return [self.levels(values) for values in (first, *others)]
