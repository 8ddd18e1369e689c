"""Running one job in this process, and committing what it produces."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from study.planning.jobs import Call, Job
from study.planning.versions.observation import Observation
from study.planning.versions.project import project_of
from study.running.calling import Caller, kept_weights, scores_from
from study.running.failures import StateCarriedOver, StorageError, failure_from
from study.running.gpus import device_name
from study.running.provenance import library_versions
from study.running.surroundings import Limit, as_a_script_of_its_own
from study.spec.selection import History
from study.spec.space import score_names
from study.spec.trial import CutShort, Output
from study.store.catalog import Catalog
from study.store.cleanup import clear_after_failure, set_folder_aside
from study.store.files import Files
from study.store.layout import FORMAT_FILE, LIVE
from study.store.live import LiveFile, LiveJournal, list_live
from study.store.logs import Log
from study.store.records import (
    LOG,
    Failure,
    Record,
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


@dataclass(frozen=True)
class Worker(Caller):
    git: str | None
    limit: Limit
    hear: Callable[[History], bool]
    """The launcher is told what each report adds, and answers whether the trial goes on."""

    def run(self, job: Job) -> Outcome:
        outcome = Outcome()
        for task, call in job.steps:
            outcome.records.append(record := Attempt(self, job, task, call, outcome).run())
            if task.trains and (record.status != "done" or record.lacks_metric):
                break
            job = replace(job, start=record) if task.trains else job
        return outcome


class Attempt:
    """One try at one task of a job. It ends in a record, whether it succeeds or fails."""

    def __init__(self, worker: Worker, job: Job, task: Task, call: Call, outcome: Outcome) -> None:
        self._worker, self._files, self._outcome = worker, worker.files, outcome
        self._job, self._task, self._call = job, task, call
        self._record = replace(blank_record(task, call, next_attempt([])), git=worker.git)
        project, asked = project_of(worker.snapshot, worker.files), f"{call.function} {call.config}"
        self._observation = Observation(worker.snapshot, project, call.planned, asked)
        self._observation.keeps = bool(job.kept_code)
        self._goes_on = True

    def run(self) -> Record:
        files, task = self._files, self._task
        try:
            if not files.exists(FORMAT_FILE):
                raise StorageError(f"this node does not see {files.location}")
            catalog = Catalog(files, task.trial)
            live = list_live(files, task.key).get(task.key, []) if task.trains else []
            earlier = [*catalog.attempts_at(task.key), *(file.attempt for file in live)]
            self._note(attempt=next_attempt(earlier))
            files.map(files.delete, catalog.leftovers(task.key))
            with closing(Log(files, self._record.path(LOG))) as log, as_a_script_of_its_own(log):
                output = (
                    self._train(catalog, live, log) if task.trains else self._score(catalog, log)
                )
            self._stamp()
            version = self._record.version
            if any(r.basis == version and not r.failure for r in catalog.every(task.key)):
                self._note(version=f"{version}+{self._job.mark}")
            record = commit(files, self._record, output)
        except BaseException as error:  # sys.exit() in a trainable is a failure like any other.
            if self._worker.is_launcher and isinstance(error, KeyboardInterrupt | StateCarriedOver):
                raise
            self._stamp()
            return commit_failure(files, self._record, failure_from(error))
        if task.trains:
            with suppress(OSError):
                files.delete_folder(f"{LIVE}/{task.key}")
        return record

    def _train(self, catalog: Catalog, live: list[LiveFile], log: Log) -> Output:
        worker, task, call, start, weights = self._worker, self._task, self._call, None, None
        if stage := task.after:
            _, start, weights = kept_weights(catalog, stage, self._job.start)
        if earlier := catalog.result(task.key, task.selection):
            live = [f for f in live if attempt_number(f.attempt) > attempt_number(earlier.attempt)]
        if call.planned.is_program and not live:
            set_folder_aside(catalog, task.key)
        journal = LiveJournal(
            self._files,
            self._record.name,
            live,
            code=call.code,
            tags=self._job.checkpoint_tags,
            reading=self._observation,
            start=start.checksum if start else None,
            warn=self._outcome.warnings.append,
            tell=self._tell,
        )
        calling = worker.calling(task, call, weights, journal, goes_on=lambda _: self._goes_on)
        with closing(journal), calling as (trial, train), worker.limit(log):
            journal.began = time.monotonic()  # Not with the imports before it.
            with suppress(CutShort), self._observation.watching(task.key):
                train()
            device = device_name(worker.device)  # While the trial's settings hold.
        if not (trial.output.history or trial.output.attachments):
            raise LookupError(
                "The trainable reported nothing. What it returns is not read: call "
                "trial.report(epoch, {'name': number})."
            )
        self._note(
            status=trial.status,
            device=device,
            start=start,
            for_weights=self._job.for_weights,
            seconds=journal.seconds,
            selected_epoch=task.selection.pick(trial.output.history),
            lacks_metric=bool(task.selection.lacks(trial.output.history)),
            weights_epoch=trial.output.weights_epoch,
        )
        return trial.output

    def _score(self, catalog: Catalog, log: Log) -> Output:
        worker, task = self._worker, self._task
        assert task.after
        epoch, start, weights = kept_weights(catalog, task.after, self._job.start)
        with worker.calling(task, self._call, weights) as (trial, evaluate), worker.limit(log):
            began = time.monotonic()
            with self._observation.watching(task.key):
                scores = scores_from(evaluate())
            seconds, device = time.monotonic() - began, device_name(worker.device)
        self._outcome.scores |= score_names(task.name, scores)
        self._note(start=start, seconds=seconds, selected_epoch=epoch, device=device)
        return Output({epoch: scores}, attachments=trial.output.attachments)

    def _tell(self, reported: History) -> None:
        self._goes_on &= self._worker.hear(reported)

    def _stamp(self) -> None:
        worker, inputs = self._worker, self._observation.finish()
        self._note(
            version=version_of(inputs),
            inputs=inputs,
            home=worker.snapshot.home if any(key.startswith("../") for key in inputs) else "",
            versions=library_versions(),
            device=self._record.device or device_name(worker.device),
            threads=worker.threads,
            finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
        )

    def _note(self, **facts: Any) -> None:
        self._record = replace(self._record, **facts)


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


def commit_failure(files: Files, record: Record, failure: Failure) -> Record:
    record = replace(record, status="failed", failure=failure)
    with suppress(OSError):
        if files.exists(FORMAT_FILE):
            clear_after_failure(files, record)
            commit(files, record, Output())
    return record
