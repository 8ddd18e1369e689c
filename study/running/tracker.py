"""How far a run has come, how long the rest will take, and which trial has fallen silent."""

import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from study.planning.forecast import SCHEDULING_SECONDS, Forecast
from study.planning.jobs import Job
from study.spec.plannable import Cost
from study.store.records import Record

# A trial is named once it has been silent for this many of its peers' longest silences.
SILENCES = 5
LEAST_SILENCE_SECONDS = 30
SILENCE_WITH_NO_PEER_SECONDS = 300


@dataclass
class Running:
    job: Job
    started: float
    heard: float
    epoch: int | None = None
    first_heard: tuple[int, float] | None = None
    silent_for: float = 0.0
    """Over 0 only while that is far longer than its peers have been."""

    @property
    def share_trained(self) -> float:
        epochs = self.job.cost.epochs
        return min(1.0, (self.epoch or 0) / epochs) if epochs else 0.0


@dataclass(frozen=True)
class Progress:
    total: int
    ended: int
    failed: int
    elapsed: float
    seconds_left: float | None
    running: list[Running]
    last: bool = False


class Tracker:
    """The scheduler writes to it, and another thread reads `progress`."""

    def __init__(
        self, forecast: Forecast, slots: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.to_come = 0
        """Trials that the design has yet to ask for."""
        self.ended: dict[tuple[str, str], bool] = {}
        """Whether each has failed."""
        self._forecast, self._slots, self._clock = forecast, slots, clock
        self._jobs: dict[tuple[str, str], Job] = {}
        self._running: dict[str, Running] = {}
        self._began, self._longest_silence = clock(), 0.0
        self._units_left: dict[tuple[str, str], float] = defaultdict(float)
        """By kind and by the evaluation's name, which is empty for training."""
        self._lock = threading.Lock()

    def add(self, job: Job) -> None:
        with self._lock:
            self._jobs[job.key] = job
            self.ended.pop(job.key, None)
            self._count(job, 1)

    def start(self, job: Job) -> None:
        with self._lock:
            self._running[job.trial] = Running(job, self._clock(), self._clock())

    def hear(self, trial: str, epoch: int) -> None:
        with self._lock:
            running, now = self._running[trial], self._clock()
            self._longest_silence = max(self._longest_silence, now - running.heard)
            running.epoch, running.heard = epoch, now
            first_epoch, first_time = running.first_heard = running.first_heard or (epoch, now)
            cost = running.job.cost
            if cost.epochs and cost.units and epoch > first_epoch:
                units_done = cost.units * (epoch - first_epoch) / cost.epochs
                self._forecast.assume(cost.kind, (now - first_time) / units_done)

    def learn(self, records: list[Record]) -> None:
        with self._lock:
            for record in records:
                self._forecast.learn(record)

    def pause(self, trial: str) -> None:
        with self._lock:
            self._running.pop(trial, None)

    def end(self, job: Job, failed: bool) -> None:
        with self._lock:
            if (running := self._running.pop(job.trial, None)) and not failed:
                self._longest_silence = max(self._longest_silence, self._clock() - running.heard)
            self.ended[job.key] = failed
            self._count(self._jobs[job.key], -1)

    def seconds_running(self, trial: str) -> float:
        return self._clock() - self._running[trial].started if trial in self._running else 0.0

    def progress(self) -> Progress:
        with self._lock:
            now, total = self._clock(), len(self._jobs) + self.to_come
            running = [
                replace(trial, silent_for=self._silence(trial, now))
                for trial in self._running.values()
            ]
            left = self._seconds_left(total - len(self.ended), now)
            failed = sum(self.ended.values())
            return Progress(total, len(self.ended), failed, now - self._began, left, running)

    def _silence(self, running: Running, now: float) -> float:
        """Earlier launches' trials of its kind count as peers too."""
        expected = 2 * self._forecast.job_seconds(running.job)
        # A report at the very start does not show how long an epoch takes.
        peers = (peer for peer in self._running.values() if peer is not running)
        heard = any(peer.first_heard and peer.first_heard[0] != peer.epoch for peer in peers)
        has_peers = heard or self.ended or expected
        least = LEAST_SILENCE_SECONDS if has_peers else SILENCE_WITH_NO_PEER_SECONDS
        usual = max(least, SILENCES * self._longest_silence, expected)
        return now - running.heard if now - running.heard > usual else 0.0

    def _seconds_left(self, remaining: int, now: float) -> float | None:
        forecast, work, longest = self._forecast, 0.0, 0.0
        for (kind, name), units in self._units_left.items():
            seconds = forecast.seconds(Cost(kind, units))
            if seconds is None and units > 1e-6:
                seconds = self._guess(name, units)
                if seconds is None and not name:
                    return None
            work += seconds or 0.0
        if self.to_come:
            work += self.to_come * statistics.fmean(map(forecast.job_seconds, self._jobs.values()))
        for running in self._running.values():
            whole = forecast.job_seconds(running.job)
            trained = running.share_trained * (forecast.seconds(running.job.cost) or 0.0)
            # One that is overdue is given as long again as it is late.
            left = abs(whole - trained - (now - running.heard))
            work, longest = work - whole + left, max(longest, left)
        slots = max(1, min(max(self._slots, len(self._running)), remaining))
        return max(1.0, max(work / slots, longest) + remaining * SCHEDULING_SECONDS)

    def _guess(self, name: str, units: float) -> float | None:
        """Until a kind has been seen, take it to be like the study's others of that name."""
        kinds = (kind for kind, named in self._units_left if named == name)
        known = [time for kind in kinds if (time := self._forecast.seconds(Cost(kind, units)))]
        return sum(known) / len(known) if known else None

    def _count(self, job: Job, sign: int) -> None:
        for task, call in job.steps:
            name = "" if task.trains else task.name
            self._units_left[call.cost.kind, name] += sign * call.cost.units
