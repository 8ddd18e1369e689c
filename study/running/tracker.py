"""How far a run has come, and how long the rest will take."""

import statistics
import time
from collections import defaultdict
from dataclasses import dataclass

from study.planning.forecast import SCHEDULING_SECONDS, Forecast
from study.planning.needs import Need
from study.planning.tasks import Job, PlannedTrial
from study.spec.inputs import Cost
from study.store.files import Files
from study.store.live import last_epoch, list_live


@dataclass
class Running:
    job: Job
    epoch: int | None = None
    epoch_seen_at: float = 0.0
    first_seen: tuple[int, float] | None = None

    @property
    def share_trained(self) -> float:
        epochs = self.job.trial.training.cost.epochs
        return min(1.0, (self.epoch or 0) / epochs) if epochs and self.job.train else 0.0


class Tracker:
    def __init__(self, files: Files, jobs: list[Job], forecast: Forecast, slots: int) -> None:
        self.to_come = 0
        """Trials that a search has yet to plan."""
        self.ended: dict[str, Need] = {}
        self.running: dict[str, Running] = {}
        self.forecast = forecast
        self._files, self._slots = files, slots
        self._jobs: dict[str, Job] = {}
        self._began = time.monotonic()
        self._units_left: dict[tuple[str, str], float] = defaultdict(float)
        """By kind and by the evaluation's name, which is empty for training."""
        self.add(jobs)

    def add(self, jobs: list[Job]) -> None:
        for job in jobs:
            self._jobs[job.trial.id] = job
            self.ended.pop(job.trial.id, None)
            self._count(job, 1)

    @property
    def total(self) -> int:
        return len(self._jobs) + self.to_come

    @property
    def failed(self) -> int:
        return sum(bool(need.failures) for need in self.ended.values())

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def start(self, trial_id: str) -> None:
        self.running[trial_id] = Running(self._jobs[trial_id], epoch_seen_at=time.monotonic())

    def end(self, trial: PlannedTrial, need: Need) -> None:
        self.running.pop(trial.id, None)
        self.ended[trial.id] = need
        self._count(self._jobs[trial.id], -1)

    def refresh(self) -> None:
        """Read each running trial's epoch from the store, as any other shell would."""
        live, now = list_live(self._files), time.monotonic()
        for trial_id, running in self.running.items():
            epoch = last_epoch(live.get(trial_id, ()))
            if epoch is None or epoch == running.epoch:
                continue
            running.epoch, running.epoch_seen_at = epoch, now
            first_epoch, first_time = running.first_seen = running.first_seen or (epoch, now)
            cost = running.job.trial.training.cost
            if cost.epochs and cost.units and epoch > first_epoch:
                units_done = cost.units * (epoch - first_epoch) / cost.epochs
                self.forecast.assume(cost.kind, (now - first_time) / units_done)

    def seconds_left(self) -> float | None:
        work = 0.0
        for (kind, name), units in self._units_left.items():
            seconds = self.forecast.seconds(Cost(kind, units))
            if seconds is None and units > 1e-6:
                seconds = self._guess(name, units)
                if seconds is None and not name:
                    return None
            work += seconds or 0.0
        if self.to_come:
            work += self.to_come * statistics.fmean(
                map(self.forecast.job_seconds, self._jobs.values())
            )
        longest = 0.0
        for running in self.running.values():
            whole = self.forecast.job_seconds(running.job)
            training = self.forecast.seconds(running.job.trial.training.cost) or 0.0
            spent = running.share_trained * training + time.monotonic() - running.epoch_seen_at
            work -= min(spent, whole)
            longest = max(longest, whole - spent)
        slots = max(self._slots, len(self.running))
        remaining = self.total - len(self.ended)
        return max(work / max(1, min(slots, remaining)), longest) + remaining * SCHEDULING_SECONDS

    def _guess(self, name: str, units: float) -> float | None:
        """Until a kind has been seen, take it to be like the study's others of that name."""
        kinds = (kind for kind, own in self._units_left if own == name)
        known = [time for kind in kinds if (time := self.forecast.seconds(Cost(kind, units)))]
        return sum(known) / len(known) if known else None

    def _count(self, job: Job, sign: int) -> None:
        for task in job.tasks:
            self._units_left[task.cost.kind, task.name] += sign * task.cost.units
