"""What a space declares to have Optuna choose some of its levels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from study.spec.errors import Mistake, require, require_count
from study.spec.selection import refuse_test_metric

PHASE, POINT = "phase", "point"
SEARCHING, CONFIRMING = "search", "confirmation"


@dataclass(frozen=True)
class Range:
    """A factor for a search to tune: any number from `low` to `high`, both included."""

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        ends = (self.low, self.high)
        finite = all(isinstance(end, int | float) and math.isfinite(end) for end in ends)
        require(finite and self.low < self.high, "A range", "two numbers, the lower first", ends)
        require(not self.log or self.low > 0, "A logarithmic range's start", "over 0", self.low)
        whole = all(end == int(end) for end in ends)
        require(whole or not self.integer, "An integer range's ends", "whole", ends)

    @property
    def ends(self) -> list[float]:
        return [(int if self.integer else float)(end) for end in (self.low, self.high)]

    def __str__(self) -> str:
        whole = ", whole numbers" if self.integer else ""
        scale = ", on a logarithmic scale" if self.log else ""
        return f"{self.low:g} to {self.high:g}{whole}{scale}"


@dataclass(frozen=True)
class EarlyStopping:
    """Stops a search's unpromising trials early.

    Tune's ASHA. At epochs `after`, `after * factor` and so on, one in `factor` goes on.
    """

    after: int = 1
    factor: int = 2

    def __post_init__(self) -> None:
        require_count("EarlyStopping's after", self.after)
        require_count("EarlyStopping's factor", self.factor, least=2)


@dataclass(frozen=True)
class Search:
    """Tunes each cell of the grid apart, then runs each winner on `confirm` fresh seeds."""

    ranges: Mapping[str, Range | list[Any]]
    budget: int | Mapping[str, int]
    """Points in all, dealt out evenly among the cells. It may be a mapping by scale."""
    _: KW_ONLY
    maximize: str | Sequence[str] = ()
    minimize: str | Sequence[str] = ()
    confirm: int = 3
    early_stopping: EarlyStopping | None = None
    parallel: int = 4
    """How many points of a cell may run at once, after the first, random ones."""

    def __post_init__(self) -> None:
        named = isinstance(self.ranges, Mapping) and len(self.ranges) > 0
        require(named, "A search's ranges", "a mapping by factor", self.ranges)
        for factor, given in self.ranges.items():
            # A tuple is refused, because (0.1, 1) looks like a range and would be two levels.
            usable = isinstance(given, Range) or (isinstance(given, list) and len(given) > 1)
            require(usable, f"The range of {factor!r}", "a Range, or a list of levels", given)
        for direction in ("maximize", "minimize"):
            given = getattr(self, direction)
            metrics = [given] if isinstance(given, str) else given
            listed = isinstance(metrics, list | tuple) and all(type(m) is str for m in metrics)
            require(listed, direction, "a metric's name, or a list of them", given)
            object.__setattr__(self, direction, tuple(metrics))
        self._check_objectives()
        require_count("confirm", self.confirm)
        require_count("parallel", self.parallel)

    @property
    def objectives(self) -> dict[str, int]:
        """1 for each metric to maximize, then -1 for each to minimize. The first picks winners."""
        return dict.fromkeys(self.maximize, 1) | dict.fromkeys(self.minimize, -1)

    @property
    def goal(self) -> str:
        words = {1: "highest", -1: "lowest"}
        return " and ".join(f"{words[sign]} {name}" for name, sign in self.objectives.items())

    def _check_objectives(self) -> None:
        if not self.objectives or len(self.objectives) < len(self.maximize) + len(self.minimize):
            raise Mistake("A search needs each objective once, as in maximize='val_accuracy'.")
        for metric in self.objectives:
            refuse_test_metric("The search", metric)
        stopping = self.early_stopping
        usable = isinstance(stopping, EarlyStopping | None)
        require(usable, "early_stopping", "EarlyStopping()", stopping)
        if stopping and len(self.objectives) > 1:
            raise Mistake(
                "Early stopping takes one objective: it would cut the Pareto front short."
            )
