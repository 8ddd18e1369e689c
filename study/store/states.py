"""Where a task stands. The plan, the scheduler, the status and the table all ask here."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Literal

from study.spec.wording import some
from study.store.catalog import Catalog
from study.store.records import Failure, Record
from study.store.tasks import Graph, Task

Name = Literal["stopped", "failed", "diverged", "running", "waiting", "done"]
WORST_FIRST: tuple[Name, ...] = ("stopped", "failed", "diverged", "running", "waiting", "done")
METRICS_SHOWN = 20


@dataclass(frozen=True)
class State:
    name: Name
    record: Record | None = None
    """The attempt whose numbers count, or that was stopped."""
    failure: Failure | None = None


class States:
    """`retries` picks, among the failures so far, those that count as not yet tried."""

    def __init__(
        self,
        catalog: Catalog,
        running: Container[str] = (),
        retries: Callable[[Failure], bool] | None = None,
    ) -> None:
        self.catalog, self._running, self._retries = catalog, running, retries
        self._so_far = {k: set(names) for k, names in catalog.attempts.items()} if retries else {}

    def of(self, task: Task) -> State:
        record = self.stored(task)
        if task.stopped:
            return State("stopped", record)
        if record:
            failure = self._unselected(task, record)
            return State("failed" if failure else record.status, record, failure)
        return self._hindrance(task) or State("waiting")

    def of_trials(self, graph: Graph) -> dict[str, State]:
        """A trial is done once its evaluations are, and else stands as the worst of its tasks."""
        self.catalog.prefetch({trial: tasks[0].selection for trial, tasks in graph.items()})
        return {trial: self.of_trial(tasks) for trial, tasks in graph.items()}

    def of_trial(self, tasks: list[Task]) -> State:
        if tasks[0].key in self._running:
            return State("running")
        if (trained := self.of(tasks[0])).name != "done":
            return trained
        return min([trained, *map(self.of, tasks[1:])], key=lambda s: WORST_FIRST.index(s.name))

    def stored(self, task: Task) -> Record | None:
        if task.stopped:
            return self.catalog.cut_short(task.key)
        if task.trains:
            return self.catalog.result(task.key, task.selection)
        trained = self.catalog.result(task.trial, task.selection)
        return trained and self.catalog.score(trained, task.key.evaluation, task.selection)

    def has_weights(self, task: Task) -> bool:
        record = self.stored(task)
        return record is not None and self.catalog.weights(record, task.selection) is not None

    def _unselected(self, task: Task, record: Record) -> Failure | None:
        """A finished training fails only under this rule. Under another, its record counts."""
        rule, catalog = task.selection, self.catalog
        is_read = rule.metrics and task.trains and record.status == "done"
        if not is_read or catalog.selected_epoch(record, rule) is not None:
            return None
        if not (lacking := rule.lacks(history := catalog.history(record))):
            return None
        reported = some(sorted(set().union(*history.values())), METRICS_SHOWN)
        return Failure(
            "selection",
            f"the selection rule reads {lacking[0]!r}, but the trial reported only {reported}. "
            "No epoch is selected. Its numbers are stored: correct the rule, and launch again.",
        )

    def _hindrance(self, task: Task) -> State | None:
        """What keeps the task from running: its own failure, or the lack of weights to begin on."""
        if (failed := self.catalog.failed(task.key)) and (failure := failed.failure):
            is_earlier = failed.attempt in self._so_far.get(task.key, ())
            if not (is_earlier and self._retries and self._retries(failure)):
                return State("failed", failure=failure)
        if task.after is None or (before := self.of(task.after)).name == "waiting":
            return None
        if before.name == "done":
            # Its weights may have been freed, and then it has to be able to run again.
            if (again := self._hindrance(task.after)) is None or self.has_weights(task.after):
                return None
            before = again
        if not task.trains:
            return State(before.name, failure=before.failure)
        summary = f"its stage {task.after.name!r} {before.name}"
        return State("failed", failure=Failure("stage", summary))
