"""Calling the user's trainable or evaluation in this process, with the weights that it needs."""

import copy
import gc
import multiprocessing
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from study.planning.code.snapshot import Snapshot
from study.planning.code.state import State
from study.planning.jobs import Call, Prelude
from study.planning.programs import Program
from study.planning.versions.noting import noting_reads
from study.running.failures import StateCarriedOver, StorageError
from study.running.program import run_program
from study.spec import torch_settings, torch_state
from study.spec.contents import definitions_in
from study.spec.trial import Journal, Trial, as_numbers
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.layout import FOLDERS
from study.store.records import WEIGHTS, Record, Start
from study.store.tasks import Task


@dataclass(frozen=True)
class Caller:
    files: Files
    snapshot: Snapshot
    device: str
    threads: int
    _: KW_ONLY
    is_launcher: bool = False

    @contextmanager
    def calling(
        self,
        task: Task,
        call: Call,
        start: bytes | None,
        journal: Journal | None = None,
        **rest: Any,
    ) -> Iterator[tuple[Trial, Callable[[], Any]]]:
        """A fresh `Trial` in a reset process, and the user's call on it, not yet made."""
        snapshot = self.snapshot
        if not self.is_launcher:
            snapshot.serving = snapshot.serving or copy.copy(snapshot)
        # As the launcher imported them, whatever ran here since.
        with torch_settings.applied({}), noting_reads(snapshot):
            if snapshot.serving:
                _enter(snapshot.serving, call.prelude)
            function, config, data = pickle.loads(call.payload)
        roots = definitions_in([function, config])
        # Every process that multiprocessing starts unpickles this before its target.
        inherited: Any = multiprocessing.current_process()
        inherited._config["study"] = _Entry(snapshot, call.prelude)
        try:
            trial = Trial(
                task.seed,
                self.device,
                data,
                selection=task.selection,
                start=start,
                code=call.code,
                journal=journal,
                **rest,
            )
            if isinstance(function, Program):
                # A replay has no journal, and must leave the trial's folder as it is.
                kept = self.files.folder if journal else None
                folder = kept and kept / FOLDERS / task.key
                function = partial(run_program, function, threads=self.threads, folder=folder)
            seeded = torch_state.seeded(task.seed, self.threads, snapshot.settings)
            with self._leaving_no_state(roots), seeded:
                yield trial, lambda: function(config, trial)
        finally:
            del inherited._config["study"]

    @contextmanager
    def _leaving_no_state(self, roots: list[Any]) -> Iterator[None]:
        """If the call changes the user's modules, the next call gets them imported anew."""
        snapshot, known = self.snapshot, set(sys.modules)
        is_borrowed = self.is_launcher and not snapshot.space_module
        loaded = sorted(known.intersection(snapshot.user_modules))
        roots = roots if is_borrowed else [*roots, *map(sys.modules.get, loaded)]
        before = State(roots, loaded).checksums
        if carried := [name for name in before if name in snapshot.changed]:
            raise StateCarriedOver(
                f"A trial has changed {carried[0]}, which the next one would start from. Make it "
                "within the training function, or leave out inline=True."
            )
        try:
            yield
        finally:
            snapshot.forget(sys.modules.keys() - known)
            after = State(roots, loaded).checksums
            if is_borrowed:
                snapshot.changed |= {name for name in after if after[name] != before.get(name)}
            elif after != before:
                gc.collect()  # Modules lie in cycles, and the last copy may hold a data set.
                snapshot.serving = copy.copy(snapshot)


def _enter(snapshot: Snapshot, prelude: Prelude) -> None:
    snapshot.install()
    prelude.run(snapshot)


@dataclass(frozen=True)
class _Entry:
    snapshot: Snapshot
    prelude: Prelude

    def __reduce__(self) -> Any:
        return _enter, (self.snapshot, self.prelude)


def kept_weights(catalog: Catalog, task: Task, record: Record | None) -> tuple[int, Start, bytes]:
    """The selected epoch of a finished training, a reference to its weights, and the weights."""
    if record and (record.weights_epoch is None or record.weights_epoch != record.selected_epoch):
        what = f"The stage {task.name!r}" if task.name else "The trial"
        raise LookupError(
            f"{what} reported no weights at its selected epoch. "
            "Pass weights=model.state_dict() to trial.report with each epoch's metrics."
        )
    weights = catalog.weights(record, task.selection) if record else None
    if record is None or record.weights_epoch is None or weights is None:
        raise StorageError(
            f"the weights of {task.key} are gone or damaged; a launch makes them anew"
        )
    return record.weights_epoch, Start(task.key, record.attempt, record.checksums[WEIGHTS]), weights


def scores_from(returned: Any) -> dict[str, float]:
    """A lone number has no name of its own: the table gives it the evaluation's."""
    if isinstance(returned, Mapping):
        return as_numbers(returned)
    return {"": as_numbers({"the evaluation's result": returned}).popitem()[1]}
