"""Under which ids a parcel's trials arrive, so that no study's numbers change on either side.

One id can have two results: the same trial on another GPU, or other code in a file of the same
name. Such a cell is kept apart, under ids that no launch makes.
"""

import hashlib
from collections import defaultdict
from dataclasses import replace

from study.store.housekeeping.parcel import Parcel, tasks_of
from study.store.manifest import Cell, Manifest
from study.store.records import Record
from study.store.states import States
from study.store.tasks import Task


class Arrivals:
    def __init__(self, parcel: Parcel, here: States, studies_here: list[Manifest]) -> None:
        self._parcel, self._here = parcel, here
        self._planned_code = {t: c.code for m in studies_here for c in m.cells for t in c.trials}
        self.records: dict[str, dict[tuple[str, str], tuple[Record, Record]]] = defaultdict(dict)
        """By trial here, then by key and attempt: each record as it is there, and as it is here."""
        self.manifests = [
            replace(own, cells=[self._place(cell, own) for cell in own.cells])
            for own in parcel.manifests
        ]

    def _place(self, cell: Cell, manifest: Manifest) -> Cell:
        tasks = tasks_of(cell, manifest)
        apart: dict[str, str] = {}
        # All of its seeds go together, and with a stage goes all that starts from it.
        for trials in [*(stage.trials for stage in reversed(cell.stages)), cell.trials]:
            own = [task for task in tasks if task.trial in trials]
            if apart or any(self._differs(task, cell) for task in own):
                for task in (task for task in own if task.trains):
                    apart[task.key] = self._id_apart(task, tasks, apart)
        for task in tasks:
            for record in self._theirs(task.key):
                self._take(record, apart)

        def placed(trials: list[str]) -> list[str]:
            return [apart.get(trial, trial) for trial in trials]

        stages = [replace(stage, trials=placed(stage.trials)) for stage in cell.stages]
        return replace(cell, trials=placed(cell.trials), stages=stages)

    def _differs(self, task: Task, cell: Cell) -> bool:
        theirs, ours = self._parcel.states.stored(task), self._here.stored(task)
        planned = cell.code if task.key in cell.trials else ""
        their_code = theirs.code if theirs else planned
        our_code = ours.code if ours else self._planned_code.get(task.key)
        if their_code and our_code and their_code != our_code:
            return True
        attempts = self._ours(task.key)
        results = [own for own, record in attempts.items() if not (record and record.failure)]
        if not (theirs and results):
            return False
        # Any attempt that they add must be older than the one that counts, as it is there.
        adds_none = all(self._twin(record) for record in self._theirs(task.key))
        from_there = {*results} <= self._parcel.records[task.key].keys()
        return not (ours and _alike(ours, theirs) and (adds_none or from_there))

    def _id_apart(self, task: Task, tasks: list[Task], apart: dict[str, str]) -> str:
        """The same again for the same attempts, so that a second merge adds nothing."""
        keys = sorted(own.key for own in tasks if own.trial == task.key)
        made_of = [(key, sorted(self._parcel.records.get(key, ()))) for key in keys]
        start = task.after and apart.get(task.after.key)
        return hashlib.sha256(repr([made_of, start]).encode()).hexdigest()[: len(task.key)]

    def _take(self, record: Record, apart: dict[str, str]) -> None:
        trial, slash, evaluation = record.key.partition("/")
        trial = apart.get(trial, trial)
        moved = replace(record, key=f"{trial}{slash}{evaluation}")
        if record.failure and self._ours(moved.key):
            return
        if start := record.start:
            began_on = self._parcel.records.get(start.trial, {}).get(start.attempt)
            start = replace(start, trial=apart.get(start.trial, start.trial))
            twin = began_on and self._twin(replace(began_on, key=start.trial))
            moved = replace(moved, start=replace(start, attempt=twin.attempt) if twin else start)
        self.records[trial][moved.key, moved.attempt] = record, self._twin(moved) or moved

    def _twin(self, record: Record) -> Record | None:
        """An attempt here with the very same files."""
        alike = [own for own in self._ours(record.key).values() if own and _alike(own, record)]
        return next((own for own in alike if own.selection == record.selection), None) or next(
            (own for own in alike if not own.for_weights), None
        )

    def _ours(self, key: str) -> dict[str, Record | None]:
        catalog = self._here.catalog
        return {attempt: catalog.record(key, attempt) for attempt in catalog.attempts.get(key, ())}

    def _theirs(self, key: str) -> list[Record]:
        return list(self._parcel.records.get(key, {}).values())


def _alike(one: Record, other: Record) -> bool:
    return (one.status, one.checksums) == (other.status, other.checksums)
