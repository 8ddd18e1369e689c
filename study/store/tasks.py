"""Cells as a graph of tasks. A stored study has the same graph as a planned one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from study.spec.selection import Selection
from study.store.keys import TaskKey
from study.store.manifest import Cell, Label, Manifest


@dataclass(frozen=True, eq=False)
class Task:
    """A stage, a training or an evaluation: one call whose result is recorded."""

    key: TaskKey
    label: str
    seed: int
    selection: Selection
    levels: Mapping[str, Label]
    after: "Task | None" = None
    """The task whose weights it starts from or scores."""
    name: str = ""
    """The name of a stage or an evaluation."""
    stopped: bool = False

    @property
    def trial(self) -> str:
        return self.key.trial

    @property
    def trains(self) -> bool:
        return self.key.trains


Graph = dict[str, list[Task]]
"""Each trial's training, then its evaluations. A stage comes before what starts from it."""


def training_of(cell: Cell, seed: int, rule: Selection) -> Task:
    """`rule` is the study's, for a cell with none of its own."""
    after = None
    for stage in reversed(cell.stages):
        key, label = TaskKey(cell.trial(seed, stage)), f"stage {stage.name} seed={seed}"
        after = Task(key, label, seed, stage.selection, {}, after, stage.name)
    key, label = TaskKey(cell.trial(seed)), cell.trial_name(seed)
    return Task(key, label, seed, cell.selection or rule, cell.levels, after, "", cell.stopped)


def graph_of(cells: Iterable[Cell], rule: Selection) -> Graph:
    graph: Graph = {}

    def add(training: Task) -> list[Task]:
        if training.after:
            add(training.after)
        return graph.setdefault(training.trial, [training])

    for cell in cells:
        for seed in cell.seeds:
            tasks = add(training_of(cell, seed, rule))
            first = tasks[0]
            for name, evaluation in cell.evaluations.items():
                key, label = TaskKey.of(first.trial, evaluation), f"{first.label} (scoring {name})"
                if all(task.key != key for task in tasks):
                    tasks.append(Task(key, label, seed, first.selection, first.levels, first, name))
    return graph


def study_graph(manifest: Manifest) -> Graph:
    return graph_of(manifest.cells, manifest.selection)


def study_tasks(manifest: Manifest) -> list[Task]:
    return [task for tasks in study_graph(manifest).values() for task in tasks]
