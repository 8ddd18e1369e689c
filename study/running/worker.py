"""Running one job in this process, and committing what it produces."""

import functools
import math
import pickle
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from study.planning.tasks import Job, PlannedTrial
from study.running.failures import StorageError, failure_from
from study.running.printed import Printed
from study.running.provenance import library_versions
from study.spec import torch_state
from study.spec.selection import History, Selection
from study.spec.trial import CutShort, Output, Trial, as_numbers
from study.store.catalog import Catalog
from study.store.cleaning import clear_after_commit, clear_after_failure
from study.store.files import Files
from study.store.layout import FORMAT_FILE
from study.store.live import LiveFile, LiveJournal, list_live
from study.store.records import (
    WEIGHTS,
    Failure,
    Record,
    Start,
    attempt_number,
    commit,
    next_attempt,
)


@dataclass
class Outcome:
    records: dict[str | None, Record] = field(default_factory=dict)
    """By evaluation id, and under None for the training."""
    warnings: list[str] = field(default_factory=list)

    @property
    def failures(self) -> dict[str | None, Failure]:
        return {step: record.failure for step, record in self.records.items() if record.failure}


@dataclass(frozen=True)
class Worker:
    files: Files
    device: str
    threads: int
    git: str | None
    goes_on: Callable[[History], bool] | None = None
    """Asked after each epoch but the last, in a trial that may be stopped early."""

    def run(self, job: Job) -> Outcome:
        outcome = Outcome()
        if job.train:
            trained = outcome.records[None] = self._attempt(job, None, outcome.warnings.append)
            if trained.status != "done":
                return outcome
        for evaluation in job.evaluations:
            outcome.records[evaluation] = self._attempt(job, evaluation, outcome.warnings.append)
        return outcome

    def call(
        self,
        planned: PlannedTrial,
        step: str | None,
        start: bytes | None,
        journal: LiveJournal | None = None,
    ) -> tuple[Trial, Callable[[], Any]]:
        """A fresh `Trial` in a reset process, and the user's call on it, not yet made."""
        function, config, data = pickle.loads(planned.task(step).payload)
        torch_state.reset(planned.seed, self.threads)
        trial = Trial(
            planned.seed,
            self.device,
            data,
            selection=planned.selection,
            start=start,
            code=planned.task(step).code,
            journal=journal,
            goes_on=None if step else functools.partial(self._goes_on, planned),
        )
        return trial, lambda: function(config, trial)

    def _goes_on(self, planned: PlannedTrial, history: History) -> bool:
        last = planned.training.cost.epochs or math.inf
        return self.goes_on is None or max(history) >= last or self.goes_on(history)

    def _attempt(self, job: Job, step: str | None, warn: Callable[[str], None]) -> Record:
        planned = job.trial
        record = blank_record(planned, step, next_attempt([]))
        printed = Printed()
        try:
            if not self.files.exists(FORMAT_FILE):
                raise StorageError(f"this node does not see {self.files.location}")
            catalog = Catalog(self.files, planned.id)
            live = list_live(self.files, planned.id).get(planned.id, []) if step is None else []
            attempts = [*catalog.attempts.get(record.key, ()), *(file.attempt for file in live)]
            record = replace(record, attempt=next_attempt(attempts), git=self.git)
            with printed.copying():
                if step is None:
                    record, output = self._train(job, record, catalog, live, warn)
                else:
                    record, output = self._evaluate(planned, step, record, catalog)
            record = commit(self.files, self._stamped(record), output, printed.text)
        except BaseException as error:  # sys.exit() in a trainable is a failure like any other.
            record = replace(self._stamped(record), status="failed", failure=failure_from(error))
            with suppress(OSError):
                if self.files.exists(FORMAT_FILE):
                    clear_after_failure(self.files, record)
                    commit(self.files, record, Output(), printed.text)
            return record
        clear_after_commit(catalog, record)
        return record

    def _train(
        self,
        job: Job,
        record: Record,
        catalog: Catalog,
        live: list[LiveFile],
        warn: Callable[[str], None],
    ) -> tuple[Record, Output]:
        planned, start, weights = job.trial, None, None
        if stage := planned.start:
            what = f"The stage {stage.name!r}"
            _, start, weights = kept_weights(
                Catalog(self.files, stage.trial), stage.trial, stage.selection, what
            )
        if earlier := catalog.result(planned.id, planned.selection):
            live = [f for f in live if attempt_number(f.attempt) > attempt_number(earlier.attempt)]
        journal = LiveJournal(
            self.files,
            planned.id,
            record.attempt,
            live,
            tag=planned.checkpoint_tag,
            start=start.checksum if start else None,
            warn=warn,
        )
        trial, train = self.call(planned, None, weights, journal)
        journal.start_clock()
        with suppress(CutShort):
            train()
        return replace(
            record,
            status=trial.status,
            start=start,
            for_weights=job.for_weights,
            seconds=journal.seconds,
            selected_epoch=planned.selection.pick(trial.output.history),
            weights_epoch=trial.output.weights_epoch,
        ), trial.output

    def _evaluate(
        self, planned: PlannedTrial, step: str, record: Record, catalog: Catalog
    ) -> tuple[Record, Output]:
        epoch, start, weights = kept_weights(catalog, planned.id, planned.selection, "The trial")
        trial, evaluate = self.call(planned, step, weights)
        began = time.monotonic()
        scores = scores_from(evaluate())
        record = replace(
            record, start=start, seconds=time.monotonic() - began, selected_epoch=epoch
        )
        return record, Output({epoch: scores}, attachments=trial.output.attachments)

    def _stamped(self, record: Record) -> Record:
        return replace(
            record,
            versions=library_versions(),
            device=torch_state.device_name(self.device),
            threads=self.threads,
            finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
        )


def blank_record(planned: PlannedTrial, step: str | None, attempt: str) -> Record:
    task = planned.task(step)
    return Record(
        key=planned.key(step),
        attempt=attempt,
        status="done",
        function=task.function,
        config=task.config,
        seed=planned.seed,
        data=task.data,
        code=task.code,
        cost_kind=task.cost.kind,
        cost_units=task.cost.units,
        selection=planned.selection,
    )


def kept_weights(
    catalog: Catalog, trial: str, selection: Selection, what: str
) -> tuple[int, Start, bytes]:
    """The selected epoch of a finished trial, a reference to its weights, and the weights."""
    record = catalog.result(trial, selection)
    if record and (record.weights_epoch is None or record.weights_epoch != record.selected_epoch):
        raise LookupError(
            f"{what} reported no weights at its selected epoch. "
            "Pass weights=model.state_dict() to trial.report with each epoch's metrics."
        )
    weights = catalog.weights(record, selection) if record else None
    if record is None or record.weights_epoch is None or weights is None:
        raise StorageError(f"the weights of {trial} are gone or damaged; a launch makes them anew")
    return record.weights_epoch, Start(trial, record.attempt, record.checksums[WEIGHTS]), weights


def scores_from(returned: Any) -> dict[str, float]:
    """A lone number has no name of its own: the table gives it the evaluation's."""
    if isinstance(returned, Mapping):
        return as_numbers(returned)
    return {"": as_numbers({"the evaluation's result": returned}).popitem()[1]}
