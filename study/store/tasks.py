"""Cells as a graph of tasks. A stored study has the same graph as a planned one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from study.spec.selection import Selection
from study.store.manifest import Cell, Label


@dataclass(frozen=True, eq=False)
class Task:
    """A stage, a training or an evaluation: one call whose result is recorded."""

    key: str
    """A trial's id, or `<trial>/<evaluation>`."""
    label: str
    seed: int
    selection: Selection
    levels: Mapping[str, Label]
    after: "Task | None" = None
    """The task whose weights it starts from or scores."""
    name: str = ""
    """A stage's or an evaluation's."""
    stopped: bool = False

    @property
    def trial(self) -> str:
        return self.key.partition("/")[0]

    @property
    def trains(self) -> bool:
        return "/" not in self.key


Graph = dict[str, list[Task]]
"""By trial: its training, then its evaluations. A stage comes before what starts from it."""


def training_of(cell: Cell, seed: int, rule: Selection) -> Task:
    """`rule` is the study's, for a cell with none of its own."""
    after = None
    for stage in reversed(cell.stages):
        label = f"stage {stage.name} seed={seed}"
        after = Task(cell.trial(seed, stage), label, seed, stage.selection, {}, after, stage.name)
    key, label = cell.trial(seed), cell.trial_name(seed)
    return Task(key, label, seed, cell.selection or rule, cell.levels, after, "", cell.stopped)


def graph_of(cells: Iterable[Cell], rule: Selection) -> Graph:
    graph: Graph = {}

    def add(training: Task) -> list[Task]:
        if training.after:
            add(training.after)
        return graph.setdefault(training.key, [training])

    for cell in cells:
        for seed in cell.seeds:
            tasks = add(training_of(cell, seed, rule))
            own = tasks[0]
            for name, evaluation in cell.evaluations.items():
                key, label = f"{own.key}/{evaluation}", f"{own.label} (scoring {name})"
                if all(task.key != key for task in tasks):
                    tasks.append(Task(key, label, seed, own.selection, own.levels, own, name))
    return graph
