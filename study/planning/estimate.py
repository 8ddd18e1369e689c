"""The time and disk that a launch will take."""

import heapq
import pickle
import statistics
from dataclasses import dataclass

from study.planning.forecast import SCHEDULING_SECONDS, Forecast, forecast_from_store
from study.planning.jobs import Call, Job
from study.planning.plan import Plan
from study.spec import torch_state
from study.spec.plannable import Plannable, Rehearsal
from study.store.live import LiveFile, checkpoints, last_epoch, list_live

# Starting Ray and its workers, as measured on 2 cores.
START_SECONDS = 15
RECORD_BYTES = 1200


@dataclass(frozen=True)
class Estimate:
    seconds: float
    bytes: int
    basis: list[str]


def estimate(plan: Plan, jobs: list[Job], slots: int) -> Estimate | None:
    """The estimate, or None if some training can be neither looked up nor rehearsed."""
    forecast, sizes, basis = forecast_from_store([plan]), {}, set()
    steps = [step for job in jobs for step in job.steps]
    kinds = {call.cost.kind: (task, call) for task, call in reversed(steps)}
    for place, (kind, (task, call)) in enumerate(kinds.items()):
        plan.loaded.tell("kinds of trial timed", place, len(kinds))
        if recent := forecast.recent[kind]:
            sizes[kind] = recent[-1].stored_bytes
            basis.add(f"earlier trials on {recent[-1].device}")
        elif task.trains:
            if kind not in plan.rehearsals:
                plan.rehearsals[kind] = _rehearse(plan, call)
            if (rehearsal := plan.rehearsals[kind]) is None:
                return None
            forecast.assume(kind, rehearsal.seconds_per_unit)
            sizes[kind] = rehearsal.bytes_kept
            basis.add("a few timed steps on this machine's CPU")

    live = list_live(plan.files)
    times = [_seconds(job, forecast, live.get(job.trial, [])) for job in jobs]
    if plan.design.to_come:
        times += [statistics.fmean(times)] * plan.design.to_come
        basis.add("the first points of the search, as if none were stopped")
    cores = [0.0] * slots
    for seconds in sorted(times, reverse=True):
        heapq.heapreplace(cores, cores[0] + seconds)
    disk = sum(RECORD_BYTES + sizes.get(call.cost.kind, 0) for _, call in steps)
    on_ray = 0 if plan.request.inline else START_SECONDS + SCHEDULING_SECONDS * len(times)
    return Estimate(on_ray + max(cores), disk * len(times) // len(jobs), sorted(basis))


def _seconds(job: Job, forecast: Forecast, live: list[LiveFile]) -> float:
    seconds, cost = forecast.job_seconds(job), job.cost
    if not job.trains:
        return seconds
    by_kind = forecast.seconds(cost) or 0.0
    # Another seed of the same cell knows better than the kind's average.
    twins = [r.seconds for r in forecast.recent[cost.kind] if r.config == job.steps[0][1].config]
    whole = statistics.fmean(twins) if twins else by_kind
    resumed_at = last_epoch(live) if checkpoints(live, job.checkpoint_tags) else None
    done = min(1.0, resumed_at / cost.epochs) if resumed_at and cost.epochs else 0
    return seconds - by_kind + whole * (1 - done)


def _rehearse(plan: Plan, call: Call) -> Rehearsal | None:
    with (
        plan.loaded.running(),
        torch_state.seeded(0, plan.request.threads, plan.loaded.snapshot.settings),
    ):
        _, config, data = pickle.loads(call.payload)
        return config.rehearse(data) if isinstance(config, Plannable) else None
