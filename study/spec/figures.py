"""What a space asks of its report. It is all data, so the report runs none of the space's code."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from study.spec.claims import Score
from study.spec.errors import Mistake, require, require_count, require_texts, unknown
from study.spec.wording import printable

KINDS = ("dots", "lines", "heat", "curves", "scatter", "table")
SPREADS = ("interval", "sd", "se")
BEST = ("highest", "lowest")
FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")
TAKEN = re.compile(
    r"cells|provenance|points|winners|trials|index|(confusion|mistakes).*|curves\d+"
    r"|(metric|groups|forest|interactions|effects|history|pareto|importances)\d+(-.*)?"
)
"""The names of what the report writes of any study."""


@dataclass(frozen=True)
class Paper:
    """A heading under which the report's overview gathers studies."""

    name: str
    title: str = ""
    question: str = ""

    def __post_init__(self) -> None:
        require_texts(self, "name", "title", "question")


@dataclass(frozen=True)
class Pictures:
    """A sheet of images for the report.

    The images of an attachment, from the first seed of the first cell with `levels`.
    """

    title: str
    evaluation: str | Sequence[str] | None
    """One or several, or None for what the training attached."""
    levels: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    attachment: str = "samples"
    rows: Sequence[str] = ("source", "operations")
    columns: str = "class"
    side: int = 48

    def __post_init__(self) -> None:
        require_texts(self, "title", "attachment", "columns")
        if not isinstance(self.evaluation, str | None):
            object.__setattr__(self, "evaluation", _several(self.evaluation, str, "evaluation"))
        require(isinstance(self.levels, Mapping), "levels", "a mapping by factor", self.levels)
        require_count("side", self.side)
        object.__setattr__(self, "rows", _several(self.rows, str, "rows"))


@dataclass(frozen=True)
class Figure:
    """A figure or table for the report.

    Named series of scores, each split over the levels of the factors `by`. A name in braces in a
    metric, as in `Score("kept/{cue}")`, is a factor whose levels are the evaluation's parts.
    """

    title: str
    scores: Mapping[str, Score | Sequence[Score]]
    _: KW_ONLY
    kind: str = "dots"
    by: str | Sequence[str] = ()
    percent: bool = False
    axis: str = ""
    log: bool = False
    note: str = ""
    pictures: Sequence[Pictures] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    """What it calls a factor, a "factor=level", or any level of "factor="."""
    spread: str = "interval"
    """What follows a table's means."""
    against: Mapping[str, Any] | None = None
    """The levels of the row from which a table gives the differences."""
    best: str | None = None
    """Which mean of each column of a table is bold."""

    def __post_init__(self) -> None:
        require_texts(self, "title", "axis", "note")
        if self.kind not in KINDS:
            raise unknown("kind of figure", self.kind, KINDS)
        named = isinstance(self.scores, Mapping) and {*map(type, self.scores)} <= {str}
        require(named, "scores", "a mapping such as {'Accuracy': Score('accuracy')}", self.scores)
        series = {name: _several(given, Score, repr(name)) for name, given in self.scores.items()}
        object.__setattr__(self, "scores", series)
        object.__setattr__(self, "by", _several(self.by, str, "by"))
        object.__setattr__(self, "pictures", _several(self.pictures, Pictures, "pictures"))
        for flag in ("percent", "log"):
            require(type(getattr(self, flag)) is bool, flag, "True or False", getattr(self, flag))
        texts = [*self.labels, *self.labels.values()] if isinstance(self.labels, Mapping) else [0]
        require({*map(type, texts)} <= {str}, "labels", "a mapping from text to text", self.labels)
        self._check_table()
        self._check_kind()

    @property
    def series(self) -> list[tuple[str, Score]]:
        return [(name, s) for name in self.scores for s in _several(self.scores[name], Score, name)]

    @property
    def parts(self) -> list[str]:
        """The names in `by` that stand for parts of metrics."""
        return [f for f in self.by if any(f"{{{f}}}" in s.metric for _, s in self.series)]

    def with_scores(self, change: Callable[[Score], Score]) -> "Figure":
        scores: dict[str, list[Score]] = {}
        for name, score in self.series:
            scores.setdefault(name, []).append(change(score))
        return replace(self, scores=scores)

    def _check_table(self) -> None:
        if self.spread not in SPREADS:
            raise unknown("spread", self.spread, SPREADS)
        require(self.best in (None, *BEST), "best", "'highest' or 'lowest'", self.best)
        if self.against is not None:
            levels = self.against.values() if isinstance(self.against, Mapping) else ()
            single = bool(levels) and list not in map(type, levels)
            require(single, "against", "one level for each of some factors", self.against)
            object.__setattr__(self, "by", tuple(dict.fromkeys([*self.by, *self.against])))
        if self.kind != "table" and (self.spread != "interval" or self.against or self.best):
            raise Mistake("spread, against and best are for a table.")
        if self.best and not self.by:
            raise Mistake("best compares a table's rows. Name their factors with `by`.")

    def _check_kind(self) -> None:
        scores = [score for _, score in self.series]
        require(bool(scores or self.pictures), "scores", "at least one Score", self.scores)
        named = [name for score in scores for name in re.findall(r"{(\w+)}", score.metric)]
        if stray := [name for name in named if name not in self.by]:
            raise Mistake(f"A metric has {{{stray[0]}}} in its name. Add {stray[0]!r} to `by`.")
        if self.parts and any(s.averages or s.paper is not None for s in scores):
            raise Mistake("A figure over an evaluation's parts takes no averages or paper.")
        if self.kind == "lines":
            require(len(self.by) == 1, "The `by` of lines", "one factor", self.by)
        if self.kind == "scatter":
            require(len(self.scores) == len(scores) == 2, "A scatter's scores", "two", self.scores)
        if self.log and self.kind not in ("lines", "curves"):
            raise Mistake("log is for lines and curves.")
        if self.pictures and self.kind == "table":
            raise Mistake("A table takes no pictures.")
        if self.kind == "curves" and any(s.averages or s.relative_to or s.stage for s in scores):
            raise Mistake("Curves take no Score with averages, relative_to or stage.")
        for score in (score for score in scores if score.paper is not None):
            if split := [f for f in self.by if type(score.levels.get(f, [])) is list]:
                raise Mistake(
                    f"A paper's value belongs to one level of {split[0]}. Give a list of Scores, "
                    "one for each level."
                )


Drawn = Figure | Pictures | str
"""Text names a drawing that comes with shapestudy, such as "hosseini/figure7"."""


def check_figures(figures: object) -> None:
    if not isinstance(figures, Mapping):
        raise Mistake(f"figures must be a mapping by name, not {figures!r}.")
    seen = set()
    for name, figure in figures.items():
        usable = isinstance(name, str) and FILE_NAME.fullmatch(name)
        require(bool(usable), "A figure's name", "up to 80 letters, digits, - and _", name)
        if TAKEN.fullmatch(name.lower()) or name.lower() in seen:
            raise Mistake(f"The report has other files called {name!r}. Rename that figure.")
        seen.add(name.lower())
        require(isinstance(figure, Drawn), f"The figure {name!r}", "a Figure or Pictures", figure)


def worded(words: Mapping[str, str], factor: str, level: object, otherwise: str) -> str:
    """By the entry "factor=level", or else "factor=" or `otherwise`, in which it fills `{}`."""
    any_level = words.get(f"{factor}=", otherwise).replace("{}", str(level))
    return words.get(f"{factor}={level}", any_level)


def question_in(docstring: str) -> str:
    return printable(" ".join(docstring.strip().partition("\n\n")[0].split()))


def _several(given: Any, kind: type, subject: str) -> tuple[Any, ...]:
    items = tuple(given) if isinstance(given, list | tuple) else (given,)
    sound = all(isinstance(item, kind) for item in items)
    require(sound, subject, f"a {kind.__name__} or a list of them", given)
    return items
