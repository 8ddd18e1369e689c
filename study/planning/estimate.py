"""The time and disk that a launch will take."""

import heapq
import pickle
import statistics
from dataclasses import dataclass

from study.planning.forecast import SCHEDULING_SECONDS, Forecast, forecast_from_store
from study.planning.loading import blamed_on
from study.planning.plan import Plan
from study.planning.tasks import Job, Task
from study.planning.work import Work
from study.spec import torch_state
from study.spec.inputs import Plannable
from study.store.live import checkpoints, last_epoch, list_live

# Starting Ray and its workers, as measured on 2 cores.
START_SECONDS = 18
RECORD_BYTES = 1200


@dataclass(frozen=True)
class Estimate:
    seconds: float
    bytes: int
    basis: list[str]


def estimate(plan: Plan, work: Work, slots: int, threads: int) -> Estimate | None:
    """None if some training can be neither looked up nor rehearsed."""
    forecast, jobs = forecast_from_store(work), work.jobs
    sizes: dict[str, int] = {}
    basis = set()
    for job in jobs:
        for task in job.tasks:
            kind = task.cost.kind
            if kind in sizes:
                continue
            if recent := forecast.recent[kind]:
                sizes[kind] = recent[-1].stored_bytes
                basis.add(f"earlier trials on {recent[-1].device}")
            elif task is job.trial.training:
                if (kept := _rehearse(plan, task, forecast, threads)) is None:
                    return None
                sizes[kind] = kept
                basis.add("a few timed steps on this machine's CPU")

    live = list_live(work.catalog.files)
    times = []
    for job in jobs:
        listed = live.get(job.trial.id, [])
        epoch = last_epoch(listed) if checkpoints(listed, job.trial.checkpoint_tag) else None
        times.append(_seconds(job, forecast, epoch))
    if plan.trials_to_come:
        times += [statistics.fmean(times)] * plan.trials_to_come
        basis.add("the first points of the search, as if none were stopped")
    cores = [0.0] * slots
    for seconds in sorted(times, reverse=True):
        heapq.heapreplace(cores, cores[0] + seconds)
    disk = sum(RECORD_BYTES + sizes.get(task.cost.kind, 0) for job in jobs for task in job.tasks)
    seconds = START_SECONDS + max(cores) + SCHEDULING_SECONDS * len(times)
    return Estimate(seconds, disk * len(times) // len(jobs), sorted(basis))


def _seconds(job: Job, forecast: Forecast, resumed_at: int | None) -> float:
    seconds, training = forecast.job_seconds(job), job.trial.training
    if not job.train:
        return seconds
    by_kind = forecast.seconds(training.cost) or 0.0
    # Another seed of the same cell knows better than the kind's average.
    twins = [r.seconds for r in forecast.recent[training.cost.kind] if r.config == training.config]
    whole = statistics.fmean(twins) if twins else by_kind
    done = min(1.0, resumed_at / training.cost.epochs) if resumed_at and training.cost.epochs else 0
    return seconds - by_kind + whole * (1 - done)


def _rehearse(plan: Plan, task: Task, forecast: Forecast, threads: int) -> int | None:
    """Teaches the forecast the task's speed, and returns the bytes that the task keeps."""
    plan.snapshot.install()
    with blamed_on(plan.snapshot):
        _, config, data = pickle.loads(task.payload)
        if not isinstance(config, Plannable):
            return None
        torch_state.reset(0, threads)
        rehearsal = config.rehearse(data)
    if rehearsal is None:
        return None
    forecast.assume(task.cost.kind, rehearsal.seconds_per_unit)
    return rehearsal.bytes_kept
