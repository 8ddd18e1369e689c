"""Which job runs next: stages before their dependants, retries, and giving up early."""

import heapq
import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from study.planning.needs import Need, after_stage, assess
from study.planning.tasks import Job, PlannedTrial
from study.planning.work import Work
from study.running.failures import failure_from_loss
from study.running.worker import Outcome, blank_record
from study.spec.trial import Output
from study.store.catalog import Catalog
from study.store.cleaning import clear_after_failure
from study.store.live import last_epoch, list_live
from study.store.locks import TrialLocks
from study.store.records import Failure, commit, next_attempt

FAILURES_BEFORE_GIVING_UP = 6
LOSSES_WITHOUT_PROGRESS = 4
LOCK_RETRY_SECONDS = 0.5


class Queue:
    """`on_end` hears once of every job that is over, with its standing."""

    def __init__(self, work: Work, on_end: Callable[[PlannedTrial, Need], None]) -> None:
        self.active: dict[str, Job] = {}
        self.unfinished: dict[str, Job] = {}
        self._files, self._dismissed, self._on_end = work.catalog.files, work.dismissed, on_end
        self._locks = TrialLocks(self._files)
        self._ready: list[tuple[bool, float, int, int, Job]] = []
        self._order = itertools.count()
        self._waiting: dict[str, list[Job]] = defaultdict(list)
        self._locked_elsewhere: list[Job] = []
        self._lock_retry_at = 0.0
        self._losses: dict[str, tuple[int, int | None]] = {}
        self._known_failures: dict[str, dict[str | None, Failure]] = {}
        self._failed_levels: Counter[tuple[str, object]] = Counter()
        self._failures = 0
        self._any_succeeded = False
        self._stages: set[str] = set()
        self.add(work.jobs)

    def add(self, jobs: list[Job]) -> None:
        self.unfinished |= {job.trial.id: job for job in jobs}
        self._stages |= {job.trial.start.trial for job in jobs if job.train and job.trial.start}
        for job in jobs:
            stage = self.unfinished.get(job.trial.start.trial) if job.trial.start else None
            if job.train and stage and stage.train:
                self._waiting[stage.trial.id].append(job)
            else:
                self._push(job)

    @property
    def giving_up(self) -> bool:
        return not self._any_succeeded and self._failures >= FAILURES_BEFORE_GIVING_UP

    @property
    def over(self) -> bool:
        return not self.active and (self.giving_up or not (self._ready or self._locked_elsewhere))

    def take(self) -> Job | None:
        """The next job, locked and checked against the store once more. None if none can start."""
        if self._locked_elsewhere and time.monotonic() > self._lock_retry_at:
            while self._locked_elsewhere:
                self._push(self._locked_elsewhere.pop())
            self._lock_retry_at = time.monotonic() + LOCK_RETRY_SECONDS
        while self._ready and not self.giving_up:
            job = self._pop()
            trial = job.trial
            if not self._locks.acquire(trial.id):
                self._locked_elsewhere.append(job)
                continue
            need = assess(
                trial, Catalog(self._files, trial.id), self._dismissed, trial.id in self._stages
            )
            if need.job:
                self.active[trial.id], self._known_failures[trial.id] = need.job, need.failures
                return need.job
            self._end(trial, need)
        return None

    def finish(self, trial_id: str, outcome: Outcome) -> None:
        job = self.active.pop(trial_id)
        failures = self._known_failures.pop(trial_id) | outcome.failures
        if None in failures:
            self._count_failure(job)
        else:
            self._any_succeeded = True
        self._end(job.trial, Need(record=outcome.records.get(None), failures=failures))

    def lose(self, trial_id: str, cause: str) -> bool:
        """Note that the job's worker vanished. True if the job goes back in the queue."""
        job = self.active[trial_id]
        epoch = last_epoch(list_live(self._files, trial_id).get(trial_id, ()))
        times, furthest = self._losses.get(trial_id, (0, None))
        if epoch is not None and (furthest is None or epoch > furthest):
            times, furthest = 0, epoch
        self._losses[trial_id] = (times + 1, furthest)
        failure = failure_from_loss(cause, times + 1)
        if failure.kind == "lost" and times + 1 < LOSSES_WITHOUT_PROGRESS:
            self.put_back(trial_id)
            return True
        self.finish(trial_id, self._record_loss(job, failure))
        return False

    def put_back(self, trial_id: str) -> None:
        self._locks.release(trial_id)
        self._push(self.active.pop(trial_id))

    def close(self) -> None:
        self._locks.release_all()

    def _record_loss(self, job: Job, failure: Failure) -> Outcome:
        """Blame the first of the job's tasks that has no result."""
        trial, catalog = job.trial, Catalog(self._files, job.trial.id)
        left = assess(trial, catalog, self._dismissed, trial.id in self._stages).job
        if left is None:
            return Outcome()
        step = None if left.train else left.evaluations[0]
        attempt = next_attempt(catalog.attempts.get(trial.key(step), ()))
        record = replace(blank_record(trial, step, attempt), status="failed", failure=failure)
        with suppress(OSError):
            clear_after_failure(self._files, record)
            commit(self._files, record, Output())
        return Outcome({step: record})

    def _end(self, trial: PlannedTrial, need: Need) -> None:
        self._locks.release(trial.id)
        del self.unfinished[trial.id]
        dependants = self._waiting.pop(trial.id, ())
        self._on_end(trial, need)
        for dependant in dependants:
            assert dependant.trial.start
            if failed := after_stage(dependant.trial.start, need):
                self._end(dependant.trial, failed)
            else:
                self._push(dependant)

    def _count_failure(self, job: Job) -> None:
        self._failures += 1
        self._failed_levels.update(job.trial.levels.items())

    def _push(self, job: Job) -> None:
        """Stages first, then the longest, so that no core idles at the end."""
        units = job.trial.training.cost.units if job.train else 0.0
        later = job.trial.id not in self._stages
        heapq.heappush(self._ready, (later, -units, job.trial.seed, next(self._order), job))

    def _pop(self) -> Job:
        if self._any_succeeded or not self._failures:
            return heapq.heappop(self._ready)[-1]
        # One broken level must not pass for a broken study: try what is least like the failures.
        entry = min(
            reversed(self._ready),
            key=lambda item: sum(
                self._failed_levels[pair] for pair in item[-1].trial.levels.items()
            ),
        )
        self._ready.remove(entry)
        heapq.heapify(self._ready)
        return entry[-1]
