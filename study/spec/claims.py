"""Claims: rules on stored results, written down before the runs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from study.spec.errors import Mistake, require, require_texts

LOOKS = (6, 10, 16, 28, 48)
"""The numbers of seeds at which the sequential rule looks at a claim."""


class Quantity:
    """A number for each seed. Subtract or divide them, then compare with <, > or `within`."""

    def __sub__(self, other: "Quantity") -> "Combination":
        return self._less(other, ratio=False)

    def __truediv__(self, other: "Quantity") -> "Combination":
        return self._less(other, ratio=True)

    def __gt__(self, other: "Quantity | float") -> "Contrast":
        terms, ratio, bound = self._against(other)
        return Contrast(terms, ratio, above=bound)

    def __lt__(self, other: "Quantity | float") -> "Contrast":
        if isinstance(other, Quantity):
            return other > self
        terms, ratio, bound = self._against(other)
        return Contrast(terms, ratio, below=bound)

    def within(self, margin: float, *, of: "Quantity | float") -> "Contrast":
        """About the same: the whole interval must lie inside the margin."""
        require(_is_number(margin) and margin > 0, "A margin", "a number over 0", margin)
        terms, ratio, centre = self._against(of)
        require(not ratio or margin < centre, "A ratio's margin", f"under {centre:g}", margin)
        return Contrast(terms, ratio, above=centre - margin, below=centre + margin)

    def _against(self, other: "Quantity | float") -> tuple[tuple["Term", ...], bool, float]:
        left = _combined(self)
        if isinstance(other, Quantity):
            ratio = left.ratio or _combined(other).ratio
            return self._less(other, ratio).terms, ratio, float(ratio)
        require(_is_number(other), "What a score is compared with", "a Score or a number", other)
        require(not left.ratio or other > 0, "What a ratio is compared with", "over 0", other)
        return left.terms, left.ratio, float(other)

    def _less(self, other: "Quantity", ratio: bool) -> "Combination":
        require(isinstance(other, Quantity), "Each side of - or /", "a Score", other)
        left, right = _combined(self), _combined(other)
        if any(len(side.terms) > 1 and side.ratio != ratio for side in (left, right)):
            raise Mistake("One contrast takes differences or ratios, not both.")
        opposed = (Term(-term.sign, term.score) for term in right.terms)
        return Combination((*left.terms, *opposed), ratio)


@dataclass(frozen=True)
class Score(Quantity):
    """A metric at the selected epoch, averaged within each seed over the cells with `levels`.

    A list among the levels stands for any of its items.
    """

    metric: str
    levels: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    study: str | None = None
    stage: str | None = None
    paper: float | None = None
    learnt: Mapping[str, float] | None = None
    """In place of the claim's, for these cells."""
    averages: Sequence[str] = ()
    """Metrics whose mean this is. `metric` then only names it."""
    relative_to: Mapping[str, Any] | None = None
    """Each metric is first divided by its value in the cells with these levels."""

    def __post_init__(self) -> None:
        require(isinstance(self.metric, str), "A score's metric", "text", self.metric)
        require(isinstance(self.levels, Mapping), "levels", "a mapping by factor", self.levels)
        for name in ("study", "stage"):
            require(isinstance(getattr(self, name), str | None), name, "text", getattr(self, name))
        require(self.paper is None or _is_number(self.paper), "paper", "a number", self.paper)
        _check_floors({} if self.learnt is None else self.learnt)
        listed = isinstance(self.averages, list | tuple)
        named = listed and all(isinstance(metric, str) for metric in self.averages)
        require(named, "averages", "a list of metrics", self.averages)
        relative = self.relative_to
        require(
            isinstance(relative, Mapping | None), "relative_to", "a mapping by factor", relative
        )
        object.__setattr__(self, "averages", tuple(self.averages))

    @property
    def parts(self) -> list["Score"]:
        """The plain scores that it reads: each metric, and after it any that it is divided by."""
        cells = [self.levels, *([] if self.relative_to is None else [self.relative_to])]
        return [
            replace(self, metric=metric, levels=levels, averages=(), relative_to=None)
            for metric in self.averages or (self.metric,)
            for levels in cells
        ]


@dataclass(frozen=True)
class Term:
    sign: int
    score: Score


@dataclass(frozen=True)
class Combination(Quantity):
    terms: tuple[Term, ...]
    ratio: bool


@dataclass(frozen=True)
class Contrast:
    """The signed sum of the terms (for a ratio, their quotient) lies between the bounds."""

    terms: tuple[Term, ...]
    ratio: bool = False
    above: float | None = None
    below: float | None = None

    def __bool__(self) -> bool:
        # Python would keep only the second half of a < b < c.
        raise Mistake("Write a < b < c as two contrasts, in a list: [a < b, b < c].")

    def with_scores(self, change: Callable[[Score], Score]) -> "Contrast":
        return replace(
            self, terms=tuple(Term(term.sign, change(term.score)) for term in self.terms)
        )


@dataclass(frozen=True)
class Claim:
    """A statement to test, written before the runs: an id, a sentence, and a rule of contrasts.

    Supported if every contrast of the rule holds, by models that reach the `learnt` floors.
    """

    id: str
    text: str
    rule: Sequence[Contrast]
    _: KW_ONLY
    learnt: Mapping[str, float] = field(default_factory=dict)
    percent: bool = False
    first_look: int = LOOKS[0]
    figure: str = ""
    """The name of the one that shows it."""
    limit: str = ""
    """What the verdict does not show."""
    beside: Sequence[Contrast] = ()
    """Measured and shown with the rule, and never judged."""

    def __post_init__(self) -> None:
        require(isinstance(self.id, str) and self.id != "", "A claim's id", "text", self.id)
        require_texts(self, "text", "figure", "limit")
        listed = isinstance(self.rule, list | tuple) and len(self.rule) > 0
        if not listed or not all(isinstance(contrast, Contrast) for contrast in self.rule):
            raise Mistake(f"The rule of {self.id} must be a list of contrasts, such as [a > b].")
        listed = isinstance(self.beside, list | tuple)
        sound = listed and all(isinstance(contrast, Contrast) for contrast in self.beside)
        require(sound, "beside", "a list of contrasts", self.beside)
        require(isinstance(self.percent, bool), "percent", "True or False", self.percent)
        require(self.first_look in LOOKS, "first_look", f"one of {LOOKS}", self.first_look)
        _check_floors(self.learnt)
        object.__setattr__(self, "rule", tuple(self.rule))
        object.__setattr__(self, "beside", tuple(self.beside))

    @property
    def scores(self) -> list[Score]:
        return [term.score for contrast in self.rule for term in contrast.terms]

    @property
    def shown_scores(self) -> list[Score]:
        """The rule's, and those beside it."""
        return [term.score for contrast in (*self.rule, *self.beside) for term in contrast.terms]

    def with_scores(self, change: Callable[[Score], Score]) -> "Claim":
        rule, beside = ([c.with_scores(change) for c in part] for part in (self.rule, self.beside))
        return replace(self, rule=rule, beside=beside)


def _combined(quantity: Any) -> Combination:
    return Combination((Term(1, quantity),), False) if isinstance(quantity, Score) else quantity


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _check_floors(floors: Mapping[str, float]) -> None:
    sound = isinstance(floors, Mapping) and all(
        isinstance(metric, str) and _is_number(floor) for metric, floor in floors.items()
    )
    require(sound, "learnt", "the least value of each metric, as {'val_accuracy': 0.8}", floors)
