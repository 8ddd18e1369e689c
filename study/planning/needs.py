"""One trial's standing in the store, and the job that is left for it."""

from dataclasses import dataclass, field

from study.planning.tasks import Job, PlannedTrial, StageReference
from study.store.catalog import Catalog
from study.store.records import Failure, Record

Attempts = set[tuple[str, str]]
"""Pairs of a record's key and attempt."""


@dataclass(frozen=True)
class Need:
    job: Job | None = None
    record: Record | None = None
    failures: dict[str | None, Failure] = field(default_factory=dict)
    """By evaluation id, and under None for the training."""

    @property
    def diverged(self) -> bool:
        return self.record is not None and self.record.status == "diverged"

    @property
    def state(self) -> str:
        if self.job:
            return "to run" if self.job.train else "to score"
        if self.failures:
            return "failed"
        return self.record.status if self.record else "done"


def assess(trial: PlannedTrial, catalog: Catalog, dismissed: Attempts, starts_others: bool) -> Need:
    def counts(record: Record | None) -> bool:
        return record is not None and (record.key, record.attempt) not in dismissed

    def standing_failures(steps: list[str | None]) -> dict[str | None, Failure]:
        return {
            step: failure
            for step in steps
            if (failure := catalog.failure(key := trial.key(step)))
            and failure.waits_for_retry
            and (key, catalog.newest(key)) not in dismissed
        }

    def training(for_weights: bool) -> Need:
        if failures := standing_failures([None]):
            return Need(failures=failures)
        return Need(Job(trial, True, tuple(trial.evaluations), for_weights))

    record = catalog.result(trial.id, trial.selection)
    if record is None or not counts(record):
        return training(for_weights=False)
    if record.status == "diverged":
        return Need(record=record)
    unscored = [
        step
        for step in trial.evaluations
        if not counts(catalog.score(record, step, trial.selection))
    ]
    failures = standing_failures([*unscored])
    to_score = tuple(step for step in unscored if step not in failures)
    if (to_score or starts_others) and catalog.weights(record, trial.selection) is None:
        return training(for_weights=True)
    return Need(Job(trial, False, to_score) if to_score else None, record, failures)


def after_stage(stage: StageReference, its: Need) -> Need | None:
    """The failure of a trial whose stage has left it nothing to start from."""
    if not its.diverged and None not in its.failures:
        return None
    summary = f"its stage {stage.name!r} {'diverged' if its.diverged else 'failed'}"
    return Need(failures={None: Failure("stage", summary)})
