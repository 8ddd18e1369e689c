"""The results that a study has shown, and that an edit or --rerun now takes out of its table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from study.planning.acceptance import Acceptance
from study.store.keys import TaskKey
from study.store.manifest import Accepted, Manifest
from study.store.records import WEIGHTS, Record
from study.store.states import States
from study.store.tasks import Task, graph_of


@dataclass(frozen=True)
class Outdated:
    before: Accepted | None = None
    """What the study accepted when it showed them."""
    records: dict[TaskKey, Record] = field(default_factory=dict)
    """By task."""
    changes: set[str] = field(default_factory=set)
    """The inputs that differ."""

    @property
    def seconds(self) -> float:
        return sum(record.seconds for record in self.records.values())


def find_outdated(
    tasks: Iterable[Task], last: Manifest | None, states: States, acceptance: Acceptance
) -> Outdated:
    """By the last launch's list. If that has lost nothing, by the list that it was replacing."""
    lacking = {task.key: task for task in tasks if states.stored(task) is None}
    # A search has yet to ask again for its later points.
    points = graph_of(last.cells, last.selection).values() if last and last.search else ()
    later = {task.key: task for tasks in points for task in tasks if task.key not in lacking}
    for before in filter(None, [last.accepted, last.before] if last else [Accepted()]):
        then = States(states.catalog.accepting(before.accepts))
        records = {key: record for key, task in lacking.items() if (record := then.stored(task))}
        for key, task in later.items() if records else ():
            if (record := then.stored(task)) and states.stored(task) is None:
                records[key] = record
        if records:
            records |= _freed(records, lacking, states)
            kinds = {record.basis: record for record in records.values()}
            return Outdated(before, records, set().union(*map(acceptance.changes, kinds.values())))
    return Outdated()


def _freed(
    records: dict[TaskKey, Record], tasks: dict[TaskKey, Task], states: States
) -> dict[TaskKey, Record]:
    """The trainings that must be run again, since these need their weights."""
    needed = filter(None, (tasks[key].after for key in records.keys() & tasks.keys()))
    stored, paths = filter(None, map(states.stored, needed)), set(states.catalog.paths)
    return {record.key: record for record in stored if record.path(WEIGHTS) not in paths}
