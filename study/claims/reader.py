"""A study's numbers by cell and seed. Claims, effects and figures all read them here."""

import math
import operator
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from study.claims.winners import winners
from study.spec.claims import Score
from study.spec.folds import Folded, combined
from study.spec.selection import Selection
from study.stats.interval import BySeed, finite, mean
from study.store.catalog import Catalog
from study.store.manifest import Cell, Manifest, has_levels
from study.store.records import Record
from study.store.states import State, States
from study.store.tasks import Graph, Task, graph_of

Levels = Mapping[str, Any]
Parsed = dict[tuple[object, ...], dict[str, float]]
"""Numbers by the attempts that they were read from, which never change."""


class Reader:
    """It keeps what it has read. Once results have come, make another with the same `parsed`."""

    def __init__(self, manifest: Manifest, states: States, parsed: Parsed | None = None) -> None:
        self.manifest, self.states, self.catalog = manifest, states, states.catalog
        self.parsed: Parsed = {} if parsed is None else parsed
        self._graphs: dict[tuple[object, ...], Graph] = {}
        self._by_cell: dict[tuple[object, ...], dict[str, BySeed]] = {}

    @cached_property
    def standings(self) -> dict[str, State]:
        return self.states.of_trials(graph_of(self.manifest.cells, self.manifest.selection))

    @cached_property
    def metrics(self) -> list[str]:
        """Those with a value at a selected epoch, the evaluations first."""
        names = (metric for cell in self.manifest.cells for metric in self.numbers(cell))
        return self.manifest.evaluations_first(dict.fromkeys(names))

    def cells(self, levels: Levels) -> list[Cell]:
        return [cell for cell in self.manifest.cells if has_levels(cell.levels, levels)]

    def numbers(self, cell: Cell, stage: str | None = None) -> dict[str, BySeed]:
        """At the selected epoch of the cell's trials, or of the stage that they start from."""
        key = (stage, *cell.levels.items())
        if key not in self._by_cell:
            by_metric: dict[str, BySeed] = {}
            for seed in cell.seeds:
                for metric, value in self._of_trial(cell, seed, stage).items():
                    by_metric.setdefault(metric, {})[seed] = value
            self._by_cell[key] = by_metric
            for values in by_metric.values() if self._seeds_change_nothing(cell, stage) else ():
                for seed, value in values.items():
                    if isinstance(value, Folded):
                        values[seed] = Folded(value, value.without, True, value.drawn_from)
        return self._by_cell[key]

    def values(self, cell: Cell, metric: str, stage: str | None = None) -> BySeed:
        return self.numbers(cell, stage).get(metric, {})

    def is_one_run(self, cell: Cell, metric: str, stage: str | None = None) -> bool:
        """Whether its seeds change nothing, or its model has none."""
        values = self.values(cell, metric, stage).values()
        seedless = any(isinstance(value, Folded) and value.seedless for value in values)
        return seedless or self._seeds_change_nothing(cell, stage)

    def score(self, score: Score, *, only_finite: bool = False) -> BySeed:
        """NaN for a seed whose reference is 0, even if `only_finite` values are read."""
        parts = [
            _means([self.values(cell, part.metric, part.stage) for cell in self.cells(part.levels)])
            for part in score.parts
        ]
        parts = list(map(finite, parts)) if only_finite else parts
        if score.relative_to is not None:
            parts = [
                {seed: _quotient(values[seed], by[seed]) for seed in values.keys() & by.keys()}
                for values, by in zip(parts[::2], parts[1::2], strict=True)
            ]
        return _means(parts)

    def standing(self, cell: Cell, seed: int) -> str:
        return self.states.of_trial(self._tasks(cell, seed)).name

    def diverged(self, cell: Cell, seed: int) -> bool:
        task = self._tasks(cell, seed)[0]
        while self.states.of(task).name != "diverged" and task.after:
            task = task.after
        return self.states.of(task).name == "diverged"

    def records(self, cell: Cell, seed: int) -> dict[str | None, Record]:
        """The trial's record under None, then each of its evaluations' by name."""
        training, *scoring = self._tasks(cell, seed)
        if (trained := self.states.of(training).record) is None:
            return {}
        # One evaluation may have two names, and then has one task.
        scores = {cell.evaluations[task.name]: self.states.of(task).record for task in scoring}
        named = ((name, scores[evaluation]) for name, evaluation in cell.evaluations.items())
        return {None: trained, **{name: record for name, record in named if record}}

    def stage_records(self, cell: Cell, seed: int) -> list[Record]:
        trained = self.states.stored(self._tasks(cell, seed)[0])
        return [record for _, record in self.catalog.stages(cell, seed, trained)]

    def _seeds_change_nothing(self, cell: Cell, stage: str | None) -> bool:
        by_metric = self.numbers(cell, stage).values()
        # As text, so that NaN equals NaN.
        if any(len(set(map(repr, values.values()))) > 1 for values in by_metric):
            return False
        seeds = {seed for values in by_metric for seed in values}
        trials = () if stage else (self.records(cell, seed)[None] for seed in seeds)
        return len(seeds) > 1 and len({repr(self.catalog.history(trial)) for trial in trials}) < 2

    def _tasks(self, cell: Cell, seed: int) -> list[Task]:
        if (key := tuple(cell.levels.items())) not in self._graphs:
            self._graphs[key] = graph_of([cell], self.manifest.selection)
        return self._graphs[key][cell.trial(seed)]

    def _of_trial(self, cell: Cell, seed: int, stage_name: str | None) -> dict[str, float]:
        records = self.records(cell, seed)
        if (record := records.pop(None, None)) is None:
            return {}
        if stage_name is None:
            scored = {name: cell.evaluations[name] for name in records if name is not None}
            attempts = [(score.key, score.attempt) for score in records.values()]
            return self._parse(record, self.manifest.rule(cell), scored, *attempts)
        named = (
            pair for pair in self.catalog.stages(cell, seed, record) if pair[0].name == stage_name
        )
        return next((self._parse(attempt, stage.selection, {}) for stage, attempt in named), {})

    def _parse(
        self, record: Record, rule: Selection, scored: dict[str, str], *attempts: tuple[str, str]
    ) -> dict[str, float]:
        key = (record.key, record.attempt, str(rule), *scored, *attempts)
        if key not in self.parsed:
            self.parsed[key] = self.catalog.at_selected_epoch(record, scored, rule)
        return self.parsed[key]


def reader_of(manifest: Manifest, catalog: Catalog, parsed: Parsed | None = None) -> Reader:
    """A stored study as claims read it."""
    return Reader(winners(manifest), States(catalog.of(manifest)), parsed)


def _means(samples: list[BySeed]) -> BySeed:
    """For each seed that has a value in all."""
    seeds = set.intersection(*map(set, samples)) if samples else set()
    return {seed: mean(values[seed] for values in samples) for seed in sorted(seeds)}


def _quotient(value: float, by: float) -> float:
    return combined(operator.truediv, value, by) if by else math.nan
