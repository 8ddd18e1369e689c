"""A study's manifest: all that readers of the results know of a space."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config

from study.spec.claims import Claim
from study.spec.figures import Drawn, Figure, Paper
from study.spec.search import PHASE, POINT, Search
from study.spec.selection import Selection
from study.spec.wording import count, some
from study.store.layout import FORMAT, Launched
from study.store.records import Inputs, Record

MANIFEST = "manifest.json"
IN_MEMORY = "study.run"
"""The `space` of a study that has no space file."""
Label = bool | int | float | str | None


@dataclass(frozen=True)
class StageTrials:
    name: str
    selection: Selection
    trials: list[str]


@dataclass(frozen=True)
class Cell:
    levels: dict[str, Label]
    trials: list[str]
    """One id for each seed."""
    stages: list[StageTrials]
    """The stage that it starts from, then the one that the stage starts from, and so on."""
    evaluations: dict[str, str]
    """Evaluation ids, by metric name."""
    selection: Selection | None = None
    """The cell's selection rule, where it differs from the study's."""
    first_seed: int = 0
    stopped: bool = False
    """A search's point that was stopped early."""
    code: str = ""
    """The hash that its training's code had at the launch."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why an evaluation does not apply to this cell, by its name."""

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + len(self.trials))

    def trial(self, seed: int, stage: StageTrials | None = None) -> str:
        return (stage or self).trials[seed - self.first_seed]

    def trial_name(self, seed: int) -> str:
        return f"{cell_name(self.levels)} seed={seed}".lstrip()


@dataclass(frozen=True)
class LeftOutCell:
    levels: dict[str, Label]
    reason: str


@dataclass(frozen=True)
class Sequential:
    """The study's claims are judged by the sequential rule."""

    cap: int
    seen: int = 0
    """The seeds that had results before the rule was chosen."""
    out_of_time: bool = False
    """The last launch stopped at --hours."""


@dataclass(frozen=True)
class Accepted:
    """Which stored results a study shows."""

    versions: list[str] | None = None
    replaced: list[str] = field(default_factory=list)
    ended_by_rerun: bool = False

    def accepts(self, record: Record) -> bool:
        if self.versions is None:
            return record.is_old and record.version == record.basis
        return record.version in self._names and record.name not in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {*(self.versions or ()), *self.replaced}


@with_config(ConfigDict(ser_json_inf_nan="constants"))
@dataclass(frozen=True)
class Manifest:
    study: str
    space: str
    scale: str
    seeds: int
    factors: dict[str, list[Label]]
    data: dict[str, str]
    """Fingerprints, by the data set's name."""
    overrides: dict[str, Any]
    selection: Selection
    cells: list[Cell]
    format: int = FORMAT
    left_out: list[LeftOutCell] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    """What each replaces, by what --stand-in calls it."""
    collections: dict[str, str] = field(default_factory=dict)
    """What --stand-in calls a data set that stands in, by the set's name, if the two differ."""
    claims: list[Claim] = field(default_factory=list)
    first_seeds: int | None = None
    """The seed count when the study first had results, once it has been launched again."""
    late_claims: list[str] = field(default_factory=list)
    """The ids of claims whose rule was written or changed after the study had results."""
    search: Search | None = None
    search_ids: list[str] = field(default_factory=list)
    search_changed: bool = False
    """Whether the search was changed after a winner had been confirmed."""
    sequential: Sequential | None = None
    references: dict[str, Any] = field(default_factory=dict)
    unlike: dict[str, str] = field(default_factory=dict)
    """A warning for each metric that the cells measure on unlike counts, or on training data."""
    launched_as: str = ""
    launched_with_data: str = ""
    """--data, if it was given. Manifests get published, so DIR stands for an absolute path."""
    launched_with_set: dict[str, str] = field(default_factory=dict)
    """Each --set as typed, unless it may hold a path. `overrides` cannot be typed back."""
    figures: dict[str, Drawn] | None = None
    """The figures, or None if the study was stored before spaces chose theirs."""
    effects: list[str] = field(default_factory=list)
    paper: Paper | str | None = None
    words: dict[str, str] = field(default_factory=dict)
    question: str = ""
    """The first paragraph of the space file's docstring."""
    versions: list[str] | None = None
    """The versions whose results count, or None if it was stored before results had any."""
    kept: list[str] = field(default_factory=list)
    """Each edit that --keep-results has accepted, in words."""
    replaced: list[str] = field(default_factory=list)
    """The attempts of those versions that do not count, as after --rerun."""
    equal: list[dict[str, Inputs]] = field(default_factory=list)
    """Groups of versions that --keep-results has called equal, each with its inputs."""
    before: Accepted | None = None
    """What it accepted until an edit or a rerun that the last launch has begun to work off."""
    only_scale: bool = False
    """Whether its space offers no other, so that naming the scale tells a reader nothing."""

    @property
    def accepted(self) -> Accepted:
        return Accepted(self.versions, self.replaced)

    @property
    def launched(self) -> Launched:
        return Launched(self.study, self.scale)

    @property
    def title(self) -> str:
        return self.study if self.only_scale else f"{self.study}, at {self.scale} scale"

    @property
    def folder(self) -> str:
        return self.launched.folder

    @property
    def trials(self) -> dict[str, Selection]:
        """Every trial that the study needs, stages included, with its selection rule."""
        rules = {trial: self.rule(cell) for cell in self.cells for trial in cell.trials}
        for stage in (stage for cell in self.cells for stage in cell.stages):
            rules.update(dict.fromkeys(stage.trials, stage.selection))
        return rules

    @property
    def declared_figures(self) -> dict[str, Figure]:
        drawn = self.figures or {}
        return {name: figure for name, figure in drawn.items() if isinstance(figure, Figure)}

    @property
    def reads(self) -> set[Launched]:
        """The other studies that its claims and figures show."""
        scores = [score for claim in self.claims for score in claim.shown_scores]
        scores += [score for figure in self.declared_figures.values() for _, score in figure.series]
        return {Launched(score.study, self.scale) for score in scores if score.study}

    @property
    def shares(self) -> set[str]:
        """The metrics that some claim or figure shows in per cent, so that all do."""
        figures = self.declared_figures.values()
        scores = [score for figure in figures if figure.percent for _, score in figure.series]
        scores += [score for claim in self.claims if claim.percent for score in claim.scores]
        return {part.metric for s in scores if s.relative_to is None for part in s.parts}

    @property
    def claimed(self) -> list[str]:
        """The metrics that its claims are about."""
        return [*dict.fromkeys(score.metric for claim in self.claims for score in claim.scores)]

    def covers(self, levels: Mapping[str, Any]) -> bool:
        """Whether it has cells with these levels, and has left none of them out."""
        whole = not any(has_levels(cell.levels, levels) for cell in self.left_out)
        return whole and any(has_levels(cell.levels, levels) for cell in self.cells)

    def evaluations_first(self, metrics: Iterable[str]) -> list[str]:
        scored = {name for cell in self.cells for name in cell.evaluations}
        return sorted(metrics, key=lambda name: not {name, name.rpartition("/")[0]} & scored)

    @property
    def searched(self) -> list[str]:
        """The factors that a search adds to the grid's."""
        return [PHASE, POINT, *self.search.ranges] if self.search else []

    def grid_levels(self, cell: Cell) -> dict[str, Label]:
        searched = self.searched
        return {factor: level for factor, level in cell.levels.items() if factor not in searched}

    def rule(self, cell: Cell) -> Selection:
        return cell.selection or self.selection

    @property
    def rules(self) -> str:
        """The selection rule, and those that some cells have in its place."""
        others = Counter(str(cell.selection) for cell in self.cells if cell.selection)
        exceptions = (f"in {number:,} of the cells, {rule}" for rule, number in others.items())
        return "; ".join([str(self.selection), *exceptions])

    @property
    def design(self) -> str:
        seeds = count(self.seeds, "seed")
        if self.search is None:
            return f"{count(len(self.cells), 'cell')} × {_seeds_of(self.cells, self.seeds, 'seed')}"
        fresh = _seeds_of(
            [c for c in self.cells if c.first_seed], self.search.confirm, "fresh seed"
        )
        return f"{self.search.budget:,} points × {seeds}, then each cell's winner × {fresh}"

    @property
    def caveats(self) -> list[str]:
        """What every output must say of cells that are absent and of data that stands in."""
        notes = [f"{used} stands in for {wanted}." for used, wanted in self.stand_ins.items()]
        if self.search and PHASE not in self.factors:
            notes.append("Each cell is its search's winner, on seeds that the search never saw.")
        if self.sequential:
            notes.append("The results chose each cell's number of seeds (--until-decided).")
        rows = {cell_name(self.grid_levels(cell)) for cell in self.cells} if self.left_out else ()
        total = len(rows) + len(self.left_out)
        for reason, number in Counter(cell.reason for cell in self.left_out).items():
            notes.append(f"{number:,} of {total:,} cells are left out: {reason.rstrip('.')}.")
        return [*notes, *self._evaluations_left_out(), *self.unlike.values()]

    def _evaluations_left_out(self) -> Iterator[str]:
        by_reason: dict[str, list[tuple[str, str]]] = {}
        for cell in self.cells:
            for name, reason in cell.left_out.items():
                by_reason.setdefault(reason, []).append((name, cell_name(cell.levels)))
        for reason, pairs in by_reason.items():
            names, cells = (some([*dict.fromkeys(side)], 4) for side in zip(*pairs, strict=True))
            yield f"Left out for {cells or 'this study'}: {names}, because {reason}."


MANIFEST_JSON = TypeAdapter(Manifest)


def _seeds_of(cells: list[Cell], usual: int, noun: str) -> str:
    counts = [len(cell.trials) for cell in cells] or [usual]
    least, most = min(counts), max(counts)
    return count(most, noun) if least == most else f"{least:,} to {count(most, noun)}"


def titles(studies: Iterable[Manifest | Launched]) -> str:
    return ", ".join(f"{study.study} ({study.scale})" for study in studies)


def cell_name(labels: Mapping[str, Any]) -> str:
    return " ".join(f"{f}={','.join(map(str, _listed(label)))}" for f, label in labels.items())


def has_levels(cell: Mapping[str, Label], wanted: Mapping[str, Any]) -> bool:
    return all(cell.get(factor) in _listed(label) for factor, label in wanted.items())


def _listed(label: Label | list[Label]) -> list[Label]:
    return label if isinstance(label, list) else [label]
