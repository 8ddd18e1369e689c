"""A study's numbers by cell and seed, as claims read them in a launch and in a report."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from study.spec.claims import Score
from study.stats.contrasts import BySeed
from study.stats.interval import mean
from study.store.manifest import Cell, Manifest, has_levels
from study.store.records import Record
from study.store.states import States
from study.store.tasks import Task, graph_of, training_of

Levels = Mapping[str, Any]


class Evidence:
    def __init__(self, manifest: Manifest, states: States) -> None:
        self.manifest, self.states, self.catalog = manifest, states, states.catalog
        self._numbers: dict[tuple[object, ...], dict[str, float]] = {}

    def cells(self, levels: Levels) -> list[Cell]:
        return [cell for cell in self.manifest.cells if has_levels(cell.levels, levels)]

    def values(self, cell: Cell, metric: str, stage: str | None = None) -> BySeed:
        """At the selected epoch of the cell's trials, or of the stage that they start from."""
        graph, found = graph_of([cell], self.manifest.selection), {}
        for seed, trial in zip(cell.seeds, cell.trials, strict=True):
            tasks = graph[trial]
            states = [self.states.of(task) for task in tasks]
            if states[0].name != "done" or any(own.name == "waiting" for own in states):
                continue
            task = (
                next((own for own in chain(tasks[0]) if own.name == stage), None)
                if stage
                else tasks[0]
            )
            if task and (record := self.states.stored(task)):
                named = {} if stage else cell.evaluations
                key = (
                    record.key,
                    task.name,
                    *named.items(),
                    *(s.record and s.record.attempt for s in states),
                )
                if key not in self._numbers:
                    self._numbers[key] = self.catalog.at_selected_epoch(
                        record, named, task.selection
                    )
                if metric in self._numbers[key]:
                    found[seed] = self._numbers[key][metric]
        return found

    def by_seed(self, metric: str, levels: Levels, stage: str | None = None) -> BySeed:
        """The mean over the cells with these levels, for each seed that has a value in all."""
        found = [self.values(cell, metric, stage) for cell in self.cells(levels)]
        seeds = set.intersection(*map(set, found)) if found else set()
        return {seed: mean(values[seed] for values in found) for seed in sorted(seeds)}

    def score(self, score: Score, *, only_finite: bool = False) -> BySeed:
        """NaN for a seed whose reference is 0, even if `only_finite` values are read."""
        parts = [self.by_seed(part.metric, part.levels, part.stage) for part in score.parts]
        parts = list(map(finite, parts)) if only_finite else parts
        seeds = sorted(set.intersection(*map(set, parts)))
        if score.relative_to is not None:
            parts = [
                {seed: own[seed] / (reference[seed] or math.nan) for seed in seeds}
                for own, reference in zip(parts[::2], parts[1::2], strict=True)
            ]
        return {seed: mean(values[seed] for values in parts) for seed in seeds}

    def faults(self, score: Score, floors: Mapping[str, float], look: int | None) -> Iterator[str]:
        """The trials whose model cannot carry a conclusion, among a look's seeds or among all."""
        for cell in self.cells(score.levels):
            values = self.values(cell, score.metric, score.stage)
            reached = {metric: self.values(cell, metric, score.stage) for metric in floors}
            for seed in cell.seeds[:look]:
                label = cell.trial_name(seed)
                if self.diverged(cell, seed):
                    yield f"{label} diverged"
                elif not math.isfinite(values.get(seed, 0)):
                    yield f"{label} has {score.metric} {values[seed]}"
                for metric, floor in floors.items() if seed in values else ():
                    if (own := reached[metric].get(seed)) is None:
                        yield f"{label} has no {metric}"
                    elif not own >= floor:
                        yield f"{label} has {metric} {own:.3g}, under {floor:g}"

    def diverged(self, cell: Cell, seed: int) -> bool:
        tasks = chain(training_of(cell, seed, self.manifest.selection))
        return any(self.states.of(task).name == "diverged" for task in tasks)

    def records(self, cell: Cell, seed: int) -> Iterator[tuple[str | None, Record]]:
        """The trial's record under None, then each of its evaluations' by name."""
        rule = self.manifest.rule(cell)
        if trained := self.states.stored(training_of(cell, seed, rule)):
            yield None, trained
            for name, evaluation in cell.evaluations.items():
                if score := self.catalog.score(trained, evaluation, rule):
                    yield name, score

    def stage_records(self, cell: Cell, seed: int) -> list[Record]:
        _, *stages = chain(training_of(cell, seed, self.manifest.selection))
        return [record for record in map(self.states.stored, stages) if record]

    def seconds_to(self, cell: Cell, seeds: int) -> dict[str, float]:
        """The time to this many seeds, going by those it has. A shared stage has one key."""
        own = [[r.seconds for _, r in self.records(cell, seed)] for seed in cell.seeds]
        spent = {cell.trials[0]: [sum(times) for times in own if times]}
        for stage in cell.stages:
            records = (self.catalog.result(trial, stage.selection) for trial in stage.trials)
            spent[stage.trials[0]] = [record.seconds for record in records if record]
        return {key: mean(t) * max(0, seeds - len(t)) for key, t in spent.items() if t}


def chain(task: Task | None) -> Iterator[Task]:
    while task:
        yield task
        task = task.after


def finite(values: BySeed) -> BySeed:
    return {seed: value for seed, value in values.items() if math.isfinite(value)}
