"""What runs in Ray's workers."""

import functools
import os
import pickle
import signal
import time
from typing import Any

import ray
from greenlet import getcurrent, greenlet
from ray import tune
from ray.tune.result import AUTO_RESULT_KEYS

from study.planning.jobs import Job
from study.running.gpus import cuda_in_use
from study.running.surroundings import NO_CARDS, ending_the_process
from study.running.tune.messages import Run
from study.running.worker import Outcome, Worker
from study.spec.selection import History, add_to
from study.store.files import Files

NEWS = "news"
RESERVED = {*AUTO_RESULT_KEYS, NEWS, "epoch", "done", "config", "trial_id", "should_checkpoint"}
# A trial waits while Tune takes in a batch of reports, which costs a few milliseconds.
SECONDS_PER_BATCH = 0.5

_files = functools.cache(Files)
_snapshot = functools.lru_cache(maxsize=32)(pickle.loads)


class StudyTrial(tune.Trainable):
    """One job. Its numbers go straight to the store, and in batches to Tune, a batch a step.

    The job runs in a greenlet, not a thread, because training scripts set signal handlers.
    """

    def setup(self, config: dict[str, Any], run: Run | None = None) -> None:
        assert run is not None
        self._orders, self._failure = run, ""
        if not run.placement.gpus:
            os.environ.update(NO_CARDS)  # Ray hides them only from a worker that has others.

    def take(self, job: Job, judged: bool) -> None:
        self._job, self._judged, self._goes_on = job, judged, True
        self._running = greenlet(self._run)
        self._unsent: History = {}
        self._last: tuple[int, dict[str, float]] = (0, {})

    def halt(self) -> None:
        self._goes_on = False

    def step(self) -> dict[str, Any]:
        if self._failure:
            raise RuntimeError(self._failure)
        self._batch_due = time.monotonic() + SECONDS_PER_BATCH
        outcome: Outcome | None = self._running.switch()
        reported, self._unsent = self._unsent, {}
        if reported:
            self._last = max(reported.items())
        epoch, metrics = self._last
        if not (self._orders.watched or self._judged):
            reported = {epoch: metrics} if reported else {}
        if outcome:
            epoch = epoch or next((r.selected_epoch or 0 for r in outcome.records), 0)
            metrics = outcome.scores | metrics
            # After a fault, a CUDA context may be broken, and only a new process is clean.
            if self._orders.watched or cuda_in_use():
                self._failure = next((r.failure.summary for r in outcome.records if r.failure), "")
        done = bool(outcome and not self._failure)
        return {**as_result(epoch, metrics), NEWS: (reported, outcome), "done": done}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True

    def _run(self) -> Outcome:
        # Ray turns SIGTERM into SystemExit, so a pre-emption would pass for the trial's error.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if time.time() > self._orders.deadline:
            return Outcome()  # Tune had asked for it ahead of time.
        setup, device = self._orders.setups[self._job.study], "cuda" if ray.get_gpu_ids() else "cpu"
        limit = functools.partial(ending_the_process, setup.timeout)
        files, snapshot = _files(setup.results), _snapshot(setup.snapshot)
        threads = self._orders.placement.threads
        worker = Worker(files, snapshot, device, threads, setup.git, limit, self._hear)
        return worker.run(self._job)

    def _hear(self, reported: History) -> bool:
        add_to(self._unsent, reported)
        due = self._judged or time.monotonic() > self._batch_due
        # A report from one of the trial's own threads waits for the next batch.
        if due and getcurrent() is self._running and self._running.parent:
            self._running.parent.switch(None)
        return self._goes_on


def as_result(epoch: int, metrics: dict[str, float]) -> dict[str, Any]:
    named = {f"{name}_" if name in RESERVED else name: value for name, value in metrics.items()}
    return {**named, "epoch": epoch, "training_iteration": epoch}
