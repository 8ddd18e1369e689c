"""One launch from start to end: plans, then for each its jobs, an executor, and its table."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Protocol

from study.planning.forecast import forecast_from_store
from study.planning.jobs import Job
from study.planning.plan import Plan
from study.running.events import Listener, Placement
from study.running.inline import Inline
from study.running.scheduler import Scheduler
from study.running.signals import signals_deferred
from study.running.tracker import Tracker
from study.running.tune.executor import OnTune
from study.store.cleaning import clear_finished_leftovers
from study.store.heartbeat import Heartbeat, write_heartbeat
from study.store.layout import make_writable, reason
from study.store.locks import study_lock
from study.store.table import StudyTable

REFRESH_SECONDS = 0.5


class Executor(Protocol):
    def place(self, plan: Plan) -> Placement:
        """Start up if need be, and raise `Mistake` if the trials cannot run here."""

    def run(self, scheduler: Scheduler, placement: Placement) -> None: ...

    def stop(self) -> None: ...


def launch(plans: list[Plan], listener: Listener) -> bool:
    """Runs the studies one after another. True if every trial has its result."""
    files, request = plans[0].files, plans[0].request
    executor: Executor = Inline() if request.inline else OnTune(request)
    make_writable(files)
    with ExitStack() as stack:
        for plan in plans:
            stack.enter_context(study_lock(files, plan.manifest.study, plan.manifest.scale))
        stack.callback(executor.stop)
        plans[0].owners.store()
        return all([_run(plan, executor, listener, plan is plans[-1]) for plan in plans])  # noqa: C419


def _run(plan: Plan, executor: Executor, listener: Listener, last: bool) -> bool:
    plan.read_store()
    jobs = plan.jobs()
    listener.planned(plan, jobs)
    try:
        placement = executor.place(plan) if jobs else None
    except KeyboardInterrupt:
        plan.store()
        _write_table(plan, listener)
        raise
    clear_finished_leftovers(plan.graph, plan.states)
    plan.store()
    try:
        if placement:
            listener.placed(placement)
            _run_jobs(plan, jobs, executor, placement, listener)
        if last:
            executor.stop()
    finally:
        table, stored = _write_table(plan, listener)
    listener.ended(plan, table)
    states = plan.states.of_trials(plan.graph).values()
    finished = all(state.name in ("done", "diverged") for state in states)
    return finished and stored and not plan.design.shortfall


def _run_jobs(
    plan: Plan, jobs: list[Job], executor: Executor, placement: Placement, listener: Listener
) -> None:
    tracker = Tracker(forecast_from_store(plan), placement.slots)
    scheduler = Scheduler(plan, jobs, tracker, listener)
    with closing(scheduler), _telling_progress(plan, tracker, placement, listener):
        try:
            executor.run(scheduler, placement)
        except BaseException:
            executor.stop()  # The workers must be gone before their trials' locks are.
            raise
    if scheduler.giving_up and plan.jobs():
        listener.noted("Stopped early, because the first trials all failed.")


@contextmanager
def _telling_progress(
    plan: Plan, tracker: Tracker, placement: Placement, listener: Listener
) -> Iterator[None]:
    """From a thread, so that the news goes on while an inline trial has the main one."""
    over = threading.Event()

    def tell() -> None:
        while True:
            progress = tracker.progress()
            running = [own.job.trial for own in progress.running]
            silent = [own.job.trial for own in progress.running if own.silent_for]
            heartbeat = Heartbeat(running, progress.seconds_left, placement.dashboard, silent)
            write_heartbeat(plan.files, plan.manifest, heartbeat)
            listener.progressed(progress)
            if over.wait(REFRESH_SECONDS):
                return

    thread = threading.Thread(target=tell, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        write_heartbeat(plan.files, plan.manifest, None)
        listener.progressed(replace(tracker.progress(), running=[], last=True))


def _write_table(plan: Plan, listener: Listener) -> tuple[StudyTable, bool]:
    """The study's table, and whether it could be stored."""
    with signals_deferred():
        table = StudyTable(plan.files, plan.manifest, plan.states.catalog)
        try:
            table.update()
        except OSError as error:
            listener.noted(
                f"Could not write the study's table: {reason(error)}. The trials' own records "
                "are safe, and the next launch writes it."
            )
            return table, False
        return table, True
