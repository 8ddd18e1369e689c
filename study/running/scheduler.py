"""Which job runs next: stages first, what the design adds, retries, and giving up early."""

import heapq
import itertools
import math
import time
from collections import Counter, defaultdict
from pathlib import PurePosixPath

from study.planning.jobs import Job
from study.planning.plan import Plan, advance_together
from study.planning.versions.project import in_words
from study.running.events import Listener
from study.running.failures import failure_from_loss
from study.running.tracker import Tracker
from study.running.worker import Outcome, blank_record, commit_failure
from study.spec.selection import History
from study.spec.wording import some
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.live import last_epoch, list_live
from study.store.locks import TrialLocks
from study.store.records import LOG, next_attempt

FAILURES_BEFORE_GIVING_UP = 6
LOSSES_WITHOUT_PROGRESS = 4
LOCK_RETRY_SECONDS = 0.5


class Scheduler:
    """An executor calls `take`, and for that job `start`, `hear`, and `finish` or `lose`."""

    def __init__(
        self,
        plans: list[Plan],
        jobs: list[Job],
        tracker: Tracker,
        listener: Listener,
        deadline: float = math.inf,
    ) -> None:
        self.plans = {plan.manifest.study: plan for plan in plans}
        self.tracker, self.listener, self.deadline = tracker, listener, deadline
        self.locks = TrialLocks(plans[0].files)
        self._open: dict[tuple[str, str], Job] = {}
        self._active: dict[str, Job] = {}
        self._ready: list[tuple[float, bool, float, int, int, Job]] = []
        self._order = itertools.count()
        self._waiting: dict[tuple[str, str], list[Job]] = defaultdict(list)
        self._stages: dict[str, set[str]] = defaultdict(set)
        self._told = {plan: dict(plan.design.decisions) for plan in plans}
        self._locked_elsewhere: list[Job] = []
        self._lock_retry_at = 0.0
        self._losses: dict[str, tuple[int, int | None]] = {}
        self._failed_levels: Counter[tuple[str, object]] = Counter()
        self._failures, self._any_succeeded = 0, False
        self._changed: set[str] = set()
        self._add(jobs)

    @property
    def giving_up(self) -> bool:
        return not self._any_succeeded and self._failures >= FAILURES_BEFORE_GIVING_UP

    @property
    def closed(self) -> bool:
        """No further job may start."""
        return self.giving_up or time.time() > self.deadline

    @property
    def over(self) -> bool:
        return not self._active and (self.closed or not (self._ready or self._locked_elsewhere))

    def take(self) -> Job | None:
        """The next job, locked and checked against the store once more. None if none can start."""
        if self._locked_elsewhere and time.monotonic() > self._lock_retry_at:
            while self._locked_elsewhere:
                self._push(self._locked_elsewhere.pop())
            self._lock_retry_at = time.monotonic() + LOCK_RETRY_SECONDS
        while self._ready and not self.closed:
            queued = self._pop()
            if queued.trial in self._active or not self.locks.acquire(queued.trial):
                self._locked_elsewhere.append(queued)
                continue
            # With no start, its stage's result has not been accepted.
            if (job := self._left_of(queued)) and (job.start or not job.steps[0][0].after):
                self._active[job.trial] = job
                return job
            self._end(queued)
        return None

    def start(self, trial: str) -> None:
        self.tracker.start(self._active[trial])

    def hear(self, trial: str, reported: History) -> bool:
        """Whether the trial goes on."""
        self.tracker.hear(trial, max(reported))
        job = self._active[trial]
        return self.plans[job.study].design.goes_on(trial, reported, job.cost.epochs)

    def finish(self, trial: str, outcome: Outcome) -> None:
        job = self._active.pop(trial)
        plan = self.plans[job.study]
        changed = {key for record in outcome.records for key in plan.acceptance.hear(record)}
        plan.states.catalog.look_again(trial, outcome.records)
        if changed := changed - self._changed:
            self._changed |= changed
            self.listener.noted(
                f"Changed during the launch: {some(in_words(changed), 4, '; ')}. Trials that use "
                "the new content stay out of the table until the next launch."
            )
        self.listener.finished(plan, outcome.records)
        self.tracker.learn(outcome.records)
        for warning in outcome.warnings:
            self.listener.noted(warning)
        tasks = {task.key: task for task, _ in job.steps}
        for record in outcome.records:
            if record.failure:
                self.listener.failed(tasks[record.key], record.failure)
        unselected = (f := plan.states.of(job.training).failure) and f.kind == "selection"
        if unselected or any(record.failure and record.key == trial for record in outcome.records):
            # Each such trial has run to its end, so two are enough to give up on.
            self._failures += FAILURES_BEFORE_GIVING_UP // 2 if unselected else 1
            self._failed_levels.update(job.training.levels.items())
        else:
            self._any_succeeded = True
        self._end(job)

    def lose(self, trial: str, cause: str) -> None:
        """The job's worker vanished. Blames the first of its tasks that has no result."""
        plan = self.plans[self._active[trial].study]
        files, seconds = plan.files, self.tracker.seconds_running(trial)
        if (left := self._left_of(self._active[trial])) is None:
            self.finish(trial, Outcome())
            return
        (task, call), catalog = left.steps[0], Catalog(files, trial)
        log = next((path for path in catalog.leftovers(task.key) if path.endswith(LOG)), None)
        printed = files.read(log).decode(errors="replace") if log else ""
        times = self._count_loss(trial, files)
        timeout = plan.request.trial_timeout
        # Object storage never gets a worker's last words, so there the time has to tell.
        overdue = files.folder is None and timeout is not None and seconds >= timeout
        failure = failure_from_loss(cause, times, printed, timeout, overdue)
        if failure.kind == "lost" and times < LOSSES_WITHOUT_PROGRESS:
            self.listener.noted(f"Lost the worker of {task.label}; retrying.")
            self._put_back(trial)
            return
        attempt = PurePosixPath(log).stem if log else next_attempt(catalog.attempts_at(task.key))
        record = commit_failure(files, blank_record(task, call, attempt), failure)
        self.finish(trial, Outcome([record]))

    def put_all_back(self) -> None:
        """The executor has lost all of its workers."""
        for trial in list(self._active):
            self._put_back(trial)

    def _left_of(self, job: Job) -> Job | None:
        plan = self.plans[job.study]
        plan.states.catalog.look_again(job.trial)
        return plan.job(job.trial, self._stages[job.study])

    def _count_loss(self, trial: str, files: Files) -> int:
        """The trial's losses, with this one, since it last came further than before."""
        epoch = last_epoch(list_live(files, trial).get(trial, ()))
        times, furthest = self._losses.get(trial, (0, None))
        if epoch is not None and (furthest is None or epoch > furthest):
            times, furthest = 0, epoch
        self._losses[trial] = (times + 1, furthest)
        return times + 1

    def _put_back(self, trial: str) -> None:
        self.locks.release(trial)
        self.tracker.pause(trial)
        self._push(self._active.pop(trial))

    def _add(self, jobs: list[Job]) -> None:
        for job in jobs:
            if job.stage:
                self._stages[job.study].add(job.stage.key)
        for job in (job for job in jobs if job.key not in self._open):
            self._open[job.key] = job
            self.tracker.add(job)
            if (stage := job.stage and self._open.get((job.study, job.stage.key))) and stage.trains:
                self._waiting[stage.key].append(job)
            else:
                self._push(job)
        self.tracker.to_come = sum(plan.design.to_come for plan in self.plans.values())

    def _end(self, job: Job) -> None:
        self.locks.release(job.trial)
        del self._open[job.key]
        tasks = [job.training, *(task for task, _ in job.steps)]
        self.tracker.end(job, self.plans[job.study].states.of_trial(tasks).name == "failed")
        self.plans[job.study].list_new_versions()
        added = advance_together(list(self.plans.values()))
        for plan in added:
            plan.store()  # Each new cell is stored before it runs.
        self._add([new for plan, trials in added.items() for new in plan.jobs(trials)])
        for dependant in self._waiting.pop(job.key, ()):
            self._push(dependant)
        if any(plan.design.decisions for plan in self.plans.values()):
            self._follow_the_claims()

    def _follow_the_claims(self) -> None:
        for plan, told in self._told.items():
            for claim in plan.manifest.claims:
                now, before = plan.design.decisions[claim.id], told[claim.id]
                if (now.look, now.stop) != (before.look, before.stop):
                    told[claim.id] = now
                    self.listener.decided(plan, claim, now)
        queued, self._ready = sorted(self._ready, key=lambda entry: entry[-2]), []
        for *_, job in queued:
            self._push(job)

    def _push(self, job: Job) -> None:
        """Jobs queue by rank; then stages, then the longest, so that no core idles at the end."""
        rank = self.plans[job.study].design.rank(job.trial)
        later, seed = job.trial not in self._stages[job.study], job.training.seed
        heapq.heappush(self._ready, (rank, later, -job.cost.units, seed, next(self._order), job))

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
