"""Which job runs next: stages first, what the design adds, retries, and giving up early."""

import heapq
import itertools
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

from study.planning.jobs import Job
from study.planning.plan import Plan
from study.running.events import Listener
from study.running.failures import failure_from_loss
from study.running.tracker import Tracker
from study.running.worker import Outcome, blank_record, commit_failure
from study.spec.selection import History
from study.store.catalog import Catalog
from study.store.live import last_epoch, list_live
from study.store.locks import TrialLocks
from study.store.records import next_attempt

FAILURES_BEFORE_GIVING_UP = 6
LOSSES_WITHOUT_PROGRESS = 4
LOCK_RETRY_SECONDS = 0.5


class Scheduler:
    """An executor calls `take`, and for that job `start`, `hear`, and `finish` or `lose`."""

    def __init__(self, plan: Plan, jobs: list[Job], tracker: Tracker, listener: Listener) -> None:
        self.plan, self.tracker, self.listener = plan, tracker, listener
        self._locks = TrialLocks(plan.files)
        self._open: dict[str, Job] = {}
        self._active: dict[str, Job] = {}
        self._ready: list[tuple[bool, float, int, int, Job]] = []
        self._order = itertools.count()
        self._waiting: dict[str, list[Job]] = defaultdict(list)
        self._stages: set[str] = set()
        self._locked_elsewhere: list[Job] = []
        self._lock_retry_at = 0.0
        self._losses: dict[str, tuple[int, int | None]] = {}
        self._failed_levels: Counter[tuple[str, object]] = Counter()
        self._failures, self._any_succeeded = 0, False
        self._add(jobs)

    @property
    def giving_up(self) -> bool:
        return not self._any_succeeded and self._failures >= FAILURES_BEFORE_GIVING_UP

    @property
    def over(self) -> bool:
        return not self._active and (self.giving_up or not (self._ready or self._locked_elsewhere))

    def take(self) -> Job | None:
        """The next job, locked and checked against the store once more. None if none can start."""
        if self._locked_elsewhere and time.monotonic() > self._lock_retry_at:
            while self._locked_elsewhere:
                self._push(self._locked_elsewhere.pop())
            self._lock_retry_at = time.monotonic() + LOCK_RETRY_SECONDS
        while self._ready and not self.giving_up:
            queued = self._pop()
            if not self._locks.acquire(queued.trial):
                self._locked_elsewhere.append(queued)
                continue
            self.plan.states.catalog.look_again(queued.trial)
            if job := self.plan.job(queued.trial, self._stages):
                self._active[job.trial] = job
                return job
            self._end(queued)
        return None

    def start(self, trial: str) -> None:
        self.tracker.start(self._active[trial])

    def hear(self, trial: str, reported: History) -> bool:
        """Whether the trial goes on."""
        self.tracker.hear(trial, max(reported))
        return self.plan.design.goes_on(trial, reported, self._active[trial].cost.epochs)

    def finish(self, trial: str, outcome: Outcome) -> None:
        job = self._active.pop(trial)
        self.plan.states.catalog.look_again(trial, outcome.records)
        self.tracker.learn(outcome.records)
        for warning in outcome.warnings:
            self.listener.noted(warning)
        tasks = {task.key: task for task, _ in job.steps}
        for record in outcome.records:
            if record.failure:
                self.listener.failed(tasks[record.key], record.failure)
        if any(record.failure and record.key == trial for record in outcome.records):
            self._failures += 1
            self._failed_levels.update(job.training.levels.items())
        else:
            self._any_succeeded = True
        self._end(job)

    def lose(self, trial: str, cause: str) -> None:
        """The job's worker vanished. Blames the first of its tasks that has no result."""
        files, seconds = self.plan.files, self.tracker.seconds_running(trial)
        self.plan.states.catalog.look_again(trial)
        if (left := self.plan.job(trial, self._stages)) is None:
            self.finish(trial, Outcome())
            return
        (task, call), catalog = left.steps[0], Catalog(files, trial)
        log = next(iter(catalog.unrecorded_logs(task.key)), None)
        printed = files.read(log).decode(errors="replace") if log else ""
        times = self._count_loss(trial)
        timeout = self.plan.request.trial_timeout
        # Object storage never gets a worker's last words, so there the time has to tell.
        overdue = files.folder is None and timeout is not None and seconds >= timeout
        failure = failure_from_loss(cause, times, printed, timeout, overdue)
        if failure.kind == "lost" and times < LOSSES_WITHOUT_PROGRESS:
            self.listener.noted(f"Lost the worker of {task.label}; retrying.")
            self._put_back(trial)
            return
        attempt = (
            PurePosixPath(log).stem if log else next_attempt(catalog.attempts.get(task.key, ()))
        )
        record = replace(blank_record(task, call, attempt), status="failed", failure=failure)
        commit_failure(files, record)
        self.finish(trial, Outcome([record]))

    def put_all_back(self) -> None:
        """The executor has lost all of its workers."""
        for trial in list(self._active):
            self._put_back(trial)

    def close(self) -> None:
        self._locks.release_all()

    def _count_loss(self, trial: str) -> int:
        """Since it last came further than before."""
        epoch = last_epoch(list_live(self.plan.files, trial).get(trial, ()))
        times, furthest = self._losses.get(trial, (0, None))
        if epoch is not None and (furthest is None or epoch > furthest):
            times, furthest = 0, epoch
        self._losses[trial] = (times + 1, furthest)
        return times + 1

    def _put_back(self, trial: str) -> None:
        self._locks.release(trial)
        self.tracker.pause(trial)
        self._push(self._active.pop(trial))

    def _add(self, jobs: list[Job]) -> None:
        self._stages |= {
            job.training.after.key for job in jobs if job.trains and job.training.after
        }
        for job in (job for job in jobs if job.trial not in self._open):
            self._open[job.trial] = job
            self.tracker.add(job)
            stage = job.trains and job.training.after and self._open.get(job.training.after.key)
            if stage and stage.trains:
                self._waiting[stage.trial].append(job)
            else:
                self._push(job)
        self.tracker.to_come = self.plan.design.to_come

    def _end(self, job: Job) -> None:
        self._locks.release(job.trial)
        del self._open[job.trial]
        state = self.plan.states.of_trial([job.training, *(task for task, _ in job.steps)])
        self.tracker.end(job.trial, failed=state.name == "failed")
        if (added := self.plan.advance()) is not None:
            self.plan.store()  # Each new cell is stored before it runs.
        self._add(self.plan.jobs(added) if added else [])
        for dependant in self._waiting.pop(job.trial, ()):
            self._push(dependant)

    def _push(self, job: Job) -> None:
        """Stages first, then the longest, so that no core idles at the end."""
        later, seed = job.trial not in self._stages, job.training.seed
        heapq.heappush(self._ready, (later, -job.cost.units, seed, next(self._order), job))

    def _pop(self) -> Job:
        if self._any_succeeded or not self._failures:
            return heapq.heappop(self._ready)[-1]
        # One broken level must not pass for a broken study: try what is least like the failures.
        entry = min(
            reversed(self._ready),
            key=lambda item: sum(
                map(self._failed_levels.__getitem__, item[-1].training.levels.items())
            ),
        )
        self._ready.remove(entry)
        heapq.heapify(self._ready)
        return entry[-1]
