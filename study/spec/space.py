"""What a space file declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, is_dataclass
from typing import Any

from study.spec.claims import Claim
from study.spec.command import Command
from study.spec.errors import require, require_count, unknown
from study.spec.figures import Drawn, Paper, check_figures
from study.spec.grids import Grid, Levels
from study.spec.search import Search
from study.spec.selection import Selection
from study.spec.trial import Trial

SCALES = ("demo", "laptop", "paper")

Trainable = Callable[[Any, Trial], object] | Command
Evaluation = Callable[[Any, Trial], float | Mapping[str, float]]
Evaluations = Mapping[str, Evaluation]


@dataclass(frozen=True)
class Stage:
    """A trial that others start from. Put it in a config, and it runs once for each seed."""

    name: str
    train: Trainable
    config: Any
    selection: Selection = field(default_factory=Selection)

    def __post_init__(self) -> None:
        require(isinstance(self.name, str), "A stage's name", "text", self.name)
        require(callable(self.train), "A stage's trainable", "a function", self.train)
        require(is_config(self.config), "A stage's config", "a dataclass instance", self.config)
        require(isinstance(self.selection, Selection), "selection", "a Selection", self.selection)


@dataclass(frozen=True)
class LeftOut:
    """What a config function returns for a cell that cannot run at this scale."""

    reason: str


@dataclass(frozen=True)
class Space:
    """An experiment: `train(config, trial)` for every cell of the grid and every seed.

    `config` is a dataclass instance whose fields the factors name, or a function of
    `(levels, scale)` that returns one. `selection`, `evaluations` and `claims` may be such
    functions too. `grid` and `seeds` may be mappings by scale.
    """

    train: Trainable
    config: Any
    grid: Grid | Mapping[str, Grid]
    seeds: int | Mapping[str, int] = 1
    _: KW_ONLY
    scales: Sequence[str] = ("demo",)
    selection: Selection | Callable[[Levels, str], Selection] = field(default_factory=Selection)
    evaluations: Evaluations | Callable[[Levels, str], Evaluations] = field(default_factory=dict)
    claims: Sequence[Claim] | Callable[[Levels, str], Sequence[Claim]] = ()
    search: Search | None = None
    references: Mapping[str, Any] = field(default_factory=dict)
    """A paper's values, as JSON can hold them. They reach the figures through the manifest."""
    figures: Mapping[str, Drawn] = field(default_factory=dict)
    effects: Sequence[str] = ()
    """The metrics whose factor effects the report shows."""
    paper: Paper | str | None = None
    """Text names a bundled one."""
    words: Mapping[str, str] = field(default_factory=dict)
    """What the report's sentences call a metric, a "factor=level", or any level of "factor="."""

    def __post_init__(self) -> None:
        runs = callable(self.train) or isinstance(self.train, Command)
        require(runs, "The trainable", "a function or a Command", self.train)
        require(
            is_config(self.config) or (callable(self.config) and not isinstance(self.config, type)),
            "The config",
            "a dataclass instance such as Config(), or a function of levels and scale",
            self.config,
        )
        ruled = isinstance(self.selection, Selection) or callable(self.selection)
        require(ruled, "selection", "a Selection", self.selection)
        require(isinstance(self.search, Search | None), "search", "a Search", self.search)
        check_figures(self.figures)
        require(_all_text(self.effects, list | tuple), "effects", "a list of metrics", self.effects)
        require(isinstance(self.paper, Paper | str | None), "paper", "a Paper", self.paper)
        worded = _all_text(self.words, Mapping) and _all_text([*self.words.values()], list)
        require(worded, "words", "a mapping from text to text", self.words)
        listed = isinstance(self.scales, list | tuple) and len(self.scales) > 0
        require(listed, "scales", "a list of scale names", self.scales)
        for scale in self.scales:
            if scale not in SCALES:
                raise unknown("scale", scale, SCALES)
            cells, seeds = self.grid_at(scale), self.seeds_at(scale)
            require(isinstance(cells, Grid), f"The grid at {scale} scale", "a grid(...)", cells)
            require_count(f"seeds at {scale} scale", seeds)

    @property
    def usual_scale(self) -> str:
        return self.scales[0] if len(self.scales) == 1 else "demo"

    def grid_at(self, scale: str) -> Grid:
        return at_scale(self.grid, scale)

    def seeds_at(self, scale: str) -> int:
        return at_scale(self.seeds, scale)

    def selection_at(self, levels: Levels, scale: str) -> Selection:
        rule = _for_cell(self.selection, levels, scale)
        require(isinstance(rule, Selection), "selection", "a Selection", rule)
        return rule

    def claims_at(self, levels: Levels, scale: str) -> Sequence[Claim]:
        claims = _for_cell(self.claims, levels, scale)
        listed = isinstance(claims, list | tuple) and all(isinstance(c, Claim) for c in claims)
        require(listed, "claims", "a list of Claim objects", claims)
        return claims

    def evaluations_at(self, levels: Levels, scale: str) -> Evaluations:
        named = _for_cell(self.evaluations, levels, scale)
        require(isinstance(named, Mapping), "evaluations", "a mapping by metric name", named)
        for name, evaluation in named.items():
            require(isinstance(name, str), "An evaluation's name", "text", name)
            require(callable(evaluation), f"The evaluation {name!r}", "callable", evaluation)
        return named


def is_config(value: object) -> bool:
    return is_dataclass(value) and not isinstance(value, type)


def _all_text(given: Any, container: Any) -> bool:
    return isinstance(given, container) and all(isinstance(item, str) for item in given)


def _for_cell(value: Any, levels: Levels, scale: str) -> Any:
    return value(levels, scale) if callable(value) else value


def at_scale(value: Any, scale: str) -> Any:
    return value.get(scale) if isinstance(value, Mapping) else value


def score_names(evaluation: str, parts: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{evaluation}/{part}" if part else evaluation: parts[part] for part in parts}
