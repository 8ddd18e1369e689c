"""What is left to do. The store alone decides it, so resuming is the same as starting."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from study.planning.needs import Attempts, Need, after_stage, assess
from study.planning.plan import Plan
from study.planning.request import Request
from study.planning.tasks import Job, PlannedTrial
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.records import Record

RERUN = "rerun.json"


@dataclass(frozen=True)
class Work:
    catalog: Catalog
    needs: dict[str, Need]
    dismissed: Attempts
    """The results that --rerun replaces, and the failures that are to be retried."""
    by_other_code: set[str]
    """Trials with a result that is reused although the code has changed since."""
    rerun: bool

    @property
    def jobs(self) -> list[Job]:
        return [need.job for need in self.needs.values() if need.job]


def find_work(plan: Plan, files: Files, request: Request) -> Work:
    if plan.search:
        plan.advance_search()  # An earlier space of the launch may have run some of its trials.
    catalog = Catalog(files)
    catalog.prefetch({key: trial.selection for key, trial in plan.trials.items()})
    results = [item for trial in plan.trials.values() for item in _results(trial, catalog)]
    outdated = {(record.key, record.attempt) for record, code in results if record.code != code}
    dismissed: Attempts = set()
    if request.rerun:
        every = {(record.key, record.attempt) for record, _ in results}
        chosen = (_unfinished_rerun(files, plan) & every) | outdated
        dismissed = _with_consequences(chosen or every, plan, catalog)
    if request.rerun or request.retry_failed:
        keys = (
            trial.key(step) for trial in plan.trials.values() for step in (None, *trial.evaluations)
        )
        dismissed |= {(key, catalog.attempts[key][0]) for key in keys if catalog.failure(key)}

    needs: dict[str, Need] = {}
    starting_others: set[str] = set()
    for trial in reversed(plan.trials.values()):
        need = needs[trial.id] = assess(trial, catalog, dismissed, trial.id in starting_others)
        if trial.start and need.job and need.job.train:
            starting_others.add(trial.start.trial)
    for trial in plan.trials.values():
        job = needs[trial.id].job
        if trial.start and job and job.train:
            needs[trial.id] = after_stage(trial.start, needs[trial.start.trial]) or needs[trial.id]
    if plan.search:
        # A winner is not confirmed while any of its rivals is to run again.
        plan.advance_search(busy={key for key, need in needs.items() if need.job})
    by_other_code = {key.partition("/")[0] for key, _ in outdated - dismissed}
    return Work(
        catalog, {key: needs[key] for key in plan.trials}, dismissed, by_other_code, request.rerun
    )


def dismiss_outdated(work: Work, trial: PlannedTrial) -> None:
    """For a trial that a search adds in the middle of a --rerun."""
    if work.rerun:
        for record, code in _results(trial, Catalog(work.catalog.files, trial.id)):
            if record.code != code:
                work.dismissed.add((record.key, record.attempt))


def remember_rerun(files: Files, plan: Plan, work: Work) -> None:
    """So that the same command, after an interruption, redoes only the rest."""
    files.write(f"{plan.manifest.folder}/{RERUN}", json.dumps(sorted(work.dismissed)).encode())


def _unfinished_rerun(files: Files, plan: Plan) -> Attempts:
    try:
        return set(map(tuple, json.loads(files.read(f"{plan.manifest.folder}/{RERUN}"))))
    except (FileNotFoundError, ValueError, TypeError):
        return set()


def _results(trial: PlannedTrial, catalog: Catalog) -> Iterator[tuple[Record, str]]:
    """The trial's stored results, each with the hash that its code has now."""
    if record := catalog.result(trial.id, trial.selection):
        yield record, trial.training.code
        for evaluation, task in trial.evaluations.items():
            if score := catalog.score(record, evaluation, trial.selection):
                yield score, task.code


def _with_consequences(chosen: Attempts, plan: Plan, catalog: Catalog) -> Attempts:
    """A trial that is redone takes its evaluations, and the trials that start from it, along."""
    redone = {key for key, _ in chosen}
    for trial in plan.trials.values():
        if trial.id in redone or (trial.start and trial.start.trial in redone):
            redone.add(trial.id)
            chosen |= {(record.key, record.attempt) for record, _ in _results(trial, catalog)}
    return chosen
