"""Running one job in this process, and committing what it produces."""

import multiprocessing
import pickle
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from study.planning.code.snapshot import Snapshot
from study.planning.jobs import Call, Job, Prelude
from study.planning.programs import Program
from study.planning.versions.noting import noting_reads
from study.planning.versions.observation import Observation
from study.planning.versions.project import project_of
from study.running.failures import StorageError, failure_from
from study.running.gpus import device_name
from study.running.program import run_program
from study.running.provenance import library_versions
from study.running.surroundings import Limit, as_a_script_of_its_own
from study.spec import torch_settings, torch_state
from study.spec.selection import History
from study.spec.trial import CutShort, Output, Trial, as_numbers
from study.store.catalog import Catalog, score_names
from study.store.cleanup import clear_after_commit, clear_after_failure, set_folder_aside
from study.store.files import Files
from study.store.layout import FOLDERS, FORMAT_FILE
from study.store.live import LiveFile, LiveJournal, list_live
from study.store.logs import Log
from study.store.records import (
    LOG,
    WEIGHTS,
    Record,
    Start,
    attempt_number,
    commit,
    next_attempt,
    version_of,
)
from study.store.tasks import Task


@dataclass
class Outcome:
    records: list[Record] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    """The evaluations', by their names in the table."""
    warnings: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(record.failure for record in self.records)


@dataclass(frozen=True)
class Worker:
    files: Files
    snapshot: Snapshot
    device: str
    threads: int
    git: str | None
    limit: Limit
    hear: Callable[[History], bool]
    """Is told what each report adds, and answers whether the trial goes on."""
    is_launcher: bool = False

    def run(self, job: Job) -> Outcome:
        outcome = Outcome()
        for task, call in job.steps:
            outcome.records.append(record := self._attempt(job, task, call, outcome))
            if task.trains and record.status != "done":
                break
            job = replace(job, start=record) if task.trains else job
        return outcome

    @contextmanager
    def calling(
        self, task: Task, call: Call, start: bytes | None, **rest: Any
    ) -> Iterator[tuple[Trial, Callable[[], Any]]]:
        """A fresh `Trial` in a reset process, and the user's call on it, not yet made."""
        # As the launcher imported them, whatever ran here since.
        with torch_settings.applied({}), noting_reads(self.snapshot):
            if not self.is_launcher:
                _enter(self.snapshot, call.prelude)
            function, config, data = pickle.loads(call.payload)
        self.snapshot.forget_late_imports()
        # Every process that multiprocessing starts unpickles this before its target.
        inherited: Any = multiprocessing.current_process()
        inherited._config["study"] = _Entry(self.snapshot, call.prelude)
        try:
            trial = Trial(
                task.seed,
                self.device,
                data,
                selection=task.selection,
                start=start,
                code=call.code,
                **rest,
            )
            if isinstance(function, Program):
                # A replay has no journal, and must leave the trial's folder as it is.
                kept = self.files.folder if "journal" in rest else None
                folder = kept and kept / FOLDERS / task.key
                function = partial(run_program, function, threads=self.threads, folder=folder)
            with torch_state.seeded(task.seed, self.threads, self.snapshot.settings):
                yield trial, lambda: function(config, trial)
        finally:
            del inherited._config["study"]

    def _attempt(self, job: Job, task: Task, call: Call, outcome: Outcome) -> Record:
        record, project = (
            blank_record(task, call, next_attempt([])),
            project_of(self.snapshot, self.files),
        )
        seen = Observation(self.snapshot, project, call.planned, f"{call.function} {call.config}")
        seen.keeps = bool(job.kept_code)
        try:
            if not self.files.exists(FORMAT_FILE):
                raise StorageError(f"this node does not see {self.files.location}")
            catalog = Catalog(self.files, task.trial)
            live = list_live(self.files, task.key).get(task.key, []) if task.trains else []
            attempts = [*catalog.attempts.get(task.key, ()), *(file.attempt for file in live)]
            record = replace(record, attempt=next_attempt(attempts), git=self.git)
            self.files.map(self.files.delete, catalog.unrecorded_logs(task.key))
            with closing(Log(self.files, record.path(LOG))) as log, as_a_script_of_its_own(log):
                if task.trains:
                    record, output = self._train(job, record, catalog, live, log, outcome, seen)
                else:
                    record, output = self._evaluate(job, task, call, record, log, outcome, seen)
            record = self._stamped(record, seen)
            if any(e.basis == record.version and not e.failure for e in catalog.every(task.key)):
                record = replace(record, version=f"{record.version}+{job.mark}")
            record = commit(self.files, record, output)
        except BaseException as error:  # sys.exit() in a trainable is a failure like any other.
            if self.is_launcher and isinstance(error, KeyboardInterrupt):
                raise
            record = replace(
                self._stamped(record, seen), status="failed", failure=failure_from(error)
            )
            commit_failure(self.files, record)
            return record
        clear_after_commit(catalog, record)
        return record

    def _train(
        self,
        job: Job,
        record: Record,
        catalog: Catalog,
        live: list[LiveFile],
        log: Log,
        outcome: Outcome,
        seen: Observation,
    ) -> tuple[Record, Output]:
        (task, call), start, weights, answers = job.steps[0], None, None, [True]
        if stage := task.after:
            _, start, weights = kept_weights(catalog, stage, job.start)
        if earlier := catalog.result(task.key, task.selection):
            live = [f for f in live if attempt_number(f.attempt) > attempt_number(earlier.attempt)]
        if call.planned.is_program and not live:
            set_folder_aside(catalog, task.key)

        def tell(reported: History) -> None:
            answers[0] &= self.hear(reported)

        journal = LiveJournal(
            self.files,
            task.key,
            record.attempt,
            live,
            code=call.code,
            tags=job.checkpoint_tags,
            reading=seen,
            start=start.checksum if start else None,
            warn=outcome.warnings.append,
            tell=tell,
        )
        calling = self.calling(task, call, weights, journal=journal, goes_on=lambda _: answers[0])
        with closing(journal), calling as (trial, train), self.limit(log):
            journal.start_clock()
            with suppress(CutShort), seen.watching():
                train()
            device = device_name(self.device)  # While the trial's settings hold.
        if not (trial.output.history or trial.output.attachments):
            raise LookupError(
                "The trainable reported nothing. What it returns is not read: call "
                "trial.report(epoch, {'name': number})."
            )
        return replace(
            record,
            status=trial.status,
            device=device,
            start=start,
            for_weights=job.for_weights,
            seconds=journal.seconds,
            selected_epoch=task.selection.pick(trial.output.history),
            weights_epoch=trial.output.weights_epoch,
        ), trial.output

    def _evaluate(
        self,
        job: Job,
        task: Task,
        call: Call,
        record: Record,
        log: Log,
        outcome: Outcome,
        seen: Observation,
    ) -> tuple[Record, Output]:
        assert task.after
        epoch, start, weights = kept_weights(Catalog(self.files, task.trial), task.after, job.start)
        with self.calling(task, call, weights) as (trial, evaluate), self.limit(log):
            began = time.monotonic()
            with seen.watching():
                scores = scores_from(evaluate())
            seconds, device = time.monotonic() - began, device_name(self.device)
        outcome.scores |= score_names(task.name, scores)
        record = replace(record, start=start, seconds=seconds, selected_epoch=epoch, device=device)
        return record, Output({epoch: scores}, attachments=trial.output.attachments)

    def _stamped(self, record: Record, seen: Observation) -> Record:
        inputs = seen.finish()
        return replace(
            record,
            version=version_of(inputs),
            inputs=inputs,
            home=self.snapshot.home if any(key.startswith("../") for key in inputs) else "",
            versions=library_versions(),
            device=record.device or device_name(self.device),
            threads=self.threads,
            finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
        )


def _enter(snapshot: Snapshot, prelude: Prelude) -> None:
    snapshot.install()
    prelude.run(snapshot)


@dataclass(frozen=True)
class _Entry:
    snapshot: Snapshot
    prelude: Prelude

    def __reduce__(self) -> Any:
        return _enter, (self.snapshot, self.prelude)


def blank_record(task: Task, call: Call, attempt: str) -> Record:
    return Record(
        key=task.key,
        attempt=attempt,
        status="done",
        function=call.function,
        config=call.config,
        seed=task.seed,
        data=call.data,
        code=call.code,
        version=call.planned.version,
        inputs=call.planned.inputs,
        cost_kind=call.cost.kind,
        cost_units=call.cost.units,
        selection=task.selection,
    )


def commit_failure(files: Files, record: Record) -> None:
    with suppress(OSError):
        if files.exists(FORMAT_FILE):
            clear_after_failure(files, record)
            commit(files, record, Output())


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
