"""One launch from start to end: plans, then for each its jobs, an executor, and its table."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from operator import attrgetter

from study.planning.forecast import forecast_from_store
from study.planning.plan import Plan, advance_together, in_groups, read_together
from study.planning.request import Request
from study.running.events import Listener, Placement
from study.running.inline import Inline
from study.running.scheduler import Scheduler
from study.running.signals import signals_deferred
from study.running.temporary import shorten_temporary_folder
from study.running.tracker import Tracker
from study.running.tune.executor import OnTune
from study.store.cleanup import clear_finished_leftovers
from study.store.heartbeat import Heartbeat, launching, write_heartbeat
from study.store.layout import make_writable, reason
from study.store.table import StudyTable

REFRESH_SECONDS = 0.5

Executor = Inline | OnTune
"""Its `place` starts up if need be, and raises `Mistake` if the trials cannot run here."""


@contextmanager
def executor_for(request: Request) -> Iterator[Executor]:
    shorten_temporary_folder()
    plans_only = request.dry_run or request.replay is not None
    executor = Inline() if request.inline or plans_only else OnTune(request)
    try:
        yield executor
    finally:
        executor.stop()


def launch(plans: list[Plan], listener: Listener, executor: Executor) -> bool:
    """Whether every trial has its result, but for those that --hours left no time for."""
    files, request = plans[0].files, plans[0].request
    deadline = time.time() + 3600 * (request.hours or math.inf)
    make_writable(files)
    with ExitStack() as stack:
        for plan in plans:
            stack.enter_context(launching(files, plan.manifest.launched, listener.noted))
        stack.callback(executor.stop)
        plans[0].owners.store()
        groups = in_groups(plans)
        went_well = [
            _run(group, executor, listener, deadline, last=group is groups[-1]) for group in groups
        ]
    return all(went_well)


def _run(
    plans: list[Plan], executor: Executor, listener: Listener, deadline: float, last: bool
) -> bool:
    read_together(plans)
    for plan in plans:
        if plan.is_in_doubt and listener.keeps_old_results(plan):
            plan.keep_results()
            advance_together(plans)
    jobs = {plan: plan.jobs() for plan in plans}
    for plan in plans:
        listener.planned(plan, jobs[plan])
    placements = []
    try:
        if any(jobs.values()):
            placements = [executor.place(plan, listener) for plan in plans if plan.graph]
    except KeyboardInterrupt:
        for plan in plans:
            plan.store()
            _write_table(plan, listener)
        raise
    for plan in plans:
        clear_finished_leftovers(plan.graph, plan.states)
        plan.store()
    try:
        if placements:
            listener.placed(placement := max(placements, key=attrgetter("gpus", "cpus")))
            tracker = Tracker(forecast_from_store(plans), placement.slots)
            every = [job for plan in plans for job in jobs[plan]]
            _run_jobs(Scheduler(plans, every, tracker, listener, deadline), executor, placement)
        if last:
            executor.stop()
    finally:
        tables = [_write_table(plan, listener) for plan in plans]
    for plan, (table, _) in zip(plans, tables, strict=True):
        listener.ended(plan, table)
    return all(stored for _, stored in tables) and all(map(_finished, plans))


def _run_jobs(scheduler: Scheduler, executor: Executor, placement: Placement) -> None:
    plans, listener = list(scheduler.plans.values()), scheduler.listener
    with closing(scheduler.locks), _telling_progress(plans, scheduler.tracker, placement, listener):
        try:
            executor.run(scheduler, placement)
        except BaseException:
            executor.stop()  # The workers must be gone before their trials' locks are.
            raise
    if not scheduler.closed or not any(plan.jobs() for plan in plans):
        return
    if scheduler.giving_up:
        listener.noted("Stopped early, because the first trials all failed.")
        return
    listener.noted("Stopped at --hours. The same command goes on.")
    for plan in plans:
        plan.note_out_of_time()
        plan.store()


def _finished(plan: Plan) -> bool:
    states = {state.name for state in plan.states.of_trials(plan.graph).values()}
    if plan.out_of_time:
        return "failed" not in states
    return states <= {"done", "diverged"} and not plan.design.shortfall


@contextmanager
def _telling_progress(
    plans: list[Plan], tracker: Tracker, placement: Placement, listener: Listener
) -> Iterator[None]:
    """Progress is told from a thread, since an inline trial has the main one."""
    over = threading.Event()

    def tell() -> None:
        while True:
            progress = tracker.progress()
            running = [trial.job.trial for trial in progress.running]
            silent = [trial.job.trial for trial in progress.running if trial.silent_for]
            heartbeat = Heartbeat(running, progress.seconds_left, placement.dashboard, silent)
            for plan in plans:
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
        for plan in plans:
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
