"""Feeding one study's jobs to Ray until none is left."""

import pickle
import time
from contextlib import suppress

from study.cli.progress import Progress
from study.planning.forecast import forecast_from_store
from study.planning.needs import Need
from study.planning.plan import Plan
from study.planning.tasks import Job, PlannedTrial
from study.planning.work import Work
from study.running.growth import jobs_after
from study.running.queue import Queue
from study.running.tracker import Tracker
from study.running.tune.allocation import Allocation
from study.running.tune.messages import (
    Assignment,
    Ended,
    Lost,
    NoMoreJobs,
    Run,
    Setting,
    Started,
    Wanted,
)
from study.running.tune.process import RayProcess
from study.store.heartbeat import Heartbeat, write_heartbeat

REFRESH_SECONDS = 0.5


class StudyRun:
    def __init__(self, plan: Plan, work: Work, allocation: Allocation, progress: Progress) -> None:
        self._plan, self._allocation, self._progress = plan, allocation, progress
        self._work, self._files = work, work.catalog.files
        self.tracker = Tracker(self._files, work.jobs, forecast_from_store(work), allocation.slots)
        self.tracker.to_come = plan.trials_to_come
        self.queue = Queue(work, self._on_end)

    def feed(self, ray: RayProcess, setting: Setting, dashboard: str) -> None:
        """If Ray ends meanwhile, call `forget_running`, and this again with a new Ray."""
        allocation = self._allocation
        ray.send(Run(setting, allocation.cpus, allocation.gpus, allocation.slots))
        refresh_at = 0.0
        while True:
            match ray.receive(REFRESH_SECONDS):
                case Wanted():
                    job = self.queue.take()
                    if job is None and self.queue.over:
                        ray.send(NoMoreJobs())
                        return
                    ray.send(job and self._assignment(job))
                case Started(trial):
                    self.tracker.start(trial)
                    refresh_at = min(refresh_at, time.monotonic() + 0.1)
                case Ended(trial, pickled):
                    outcome = pickle.loads(pickled)
                    for record in outcome.records.values():
                        self.tracker.forecast.learn(record)
                    for warning in outcome.warnings:
                        self._progress.note(warning)
                    self.queue.finish(trial, outcome)
                case Lost(trial, cause):
                    self.tracker.running.pop(trial, None)
                    if self.queue.lose(trial, cause):
                        self._progress.note(f"Lost the worker of {self._label(trial)}; retrying.")
            if time.monotonic() >= refresh_at:
                self._refresh(dashboard)
                refresh_at = time.monotonic() + REFRESH_SECONDS

    def forget_running(self) -> None:
        self.tracker.running.clear()
        for trial in list(self.queue.active):
            self.queue.put_back(trial)

    def close(self) -> None:
        self.queue.close()
        write_heartbeat(self._files, self._plan.manifest, None)

    def _refresh(self, dashboard: str) -> None:
        with suppress(OSError):
            self.tracker.refresh()
        heartbeat = Heartbeat(list(self.tracker.running), self.tracker.seconds_left(), dashboard)
        write_heartbeat(self._files, self._plan.manifest, heartbeat)
        self._progress.show(self.tracker)

    def _on_end(self, trial: PlannedTrial, need: Need) -> None:
        self.tracker.end(trial, need)
        self._progress.ended(trial, need)
        jobs = jobs_after(trial, need, self._plan, self._work, self.queue.unfinished)
        self.queue.add(jobs)
        self.tracker.add(jobs)
        self.tracker.to_come = self._plan.trials_to_come

    def _assignment(self, job: Job) -> Assignment:
        trial, search = job.trial, self._plan.search
        contest = search.contest(trial.id) if search else None
        return Assignment(trial.id, trial.label, pickle.dumps(job), contest)

    def _label(self, trial: str) -> str:
        return self._plan.planner.trials[trial].label
