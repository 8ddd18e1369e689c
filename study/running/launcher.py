"""One launch from start to end: plan, start Ray if anything is left, run, and sum up."""

import pickle
from contextlib import ExitStack
from pathlib import Path

from study.cli import output
from study.cli.ending import show_ending
from study.cli.plan import show_cluster, show_estimate, show_plan
from study.cli.progress import Progress
from study.planning.history import manifest_to_store
from study.planning.needs import Need
from study.planning.plan import Plan, make_plan
from study.planning.request import Request
from study.planning.work import Work, find_work, remember_rerun
from study.running.provenance import git_commit
from study.running.signals import Interrupted, signals_deferred
from study.running.study_run import StudyRun
from study.running.tune.allocation import Allocation, allocate
from study.running.tune.messages import Ready, Setting
from study.running.tune.process import RayEnded, RayProcess
from study.spec.errors import Mistake, unknown
from study.store.cleaning import clear_finished_leftovers
from study.store.files import Files
from study.store.layout import make_writable, open_results, reason
from study.store.locks import study_lock
from study.store.table import StudyTable

RAY_RESTARTS_WITHOUT_PROGRESS = 2


def launch(spaces: list[str], request: Request) -> int:
    """Returns the exit status."""
    if request.name is not None and len(spaces) > 1:
        raise Mistake("--name names one study, so it takes one space.")
    files = open_results(request.results)
    plans = [make_plan(space, request) for space in spaces]
    names = [plan.manifest.study for plan in plans]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Mistake(f"Two spaces are called {repeated[0]!r}. Launch one apart, with --name.")
    offered = [name for plan in plans for name in plan.stand_ins_offered]
    if foreign := [name for name in request.stand_ins if name not in offered]:
        raise unknown("stand-in", foreign[0], dict.fromkeys(offered))
    if request.budget is not None and not any(plan.search for plan in plans):
        raise Mistake(f"--budget is for a search, and {names[0]} has none.")
    if request.dry_run:
        for plan in plans:
            work = find_work(plan, files, request)
            show_plan(plan, work, request)
            show_estimate(plan, work, request)
        return 0
    make_writable(files)
    try:
        with ExitStack() as stack:
            for plan in plans:
                stack.enter_context(study_lock(files, plan.manifest.study, request.scale))
            launcher = Launcher(files, request)
            stack.callback(launcher.stop_ray)
            return max([launcher.run(plan, last=plan is plans[-1]) for plan in plans])
    except OSError as error:
        output.problem(f"The launch ends here: {error}. The same command resumes it.")
        return 1


class Launcher:
    """Runs studies one after another on one Ray, which it starts only when a job needs it."""

    def __init__(self, files: Files, request: Request) -> None:
        self._files, self._request = files, request
        self._ray: RayProcess | None = None
        self._ready: Ready | None = None

    def run(self, plan: Plan, *, last: bool) -> int:
        files, request = self._files, self._request
        work = find_work(plan, files, request)
        plan.manifest = manifest_to_store(plan, work.catalog)
        show_plan(plan, work, request)
        needs, progress = dict(work.needs), Progress()
        try:
            allocation = self._allocate(plan) if work.jobs else None
        except Interrupted:
            plan.store(files)
            self._close(plan, work, stop_ray=True)
            raise
        clear_finished_leftovers(files, {key: need.record for key, need in needs.items()})
        plan.store(files)
        try:
            if allocation:
                if request.rerun:
                    remember_rerun(files, plan, work)
                with progress:
                    needs |= self._run_jobs(plan, work, allocation, progress)
        except BaseException:
            self._close(plan, work, stop_ray=True)
            raise
        table, stored = self._close(plan, work, stop_ray=last)
        show_ending(plan, needs, table, request, progress.failures)
        complete = not any(need.job or need.failures for need in needs.values())
        return 0 if complete and stored and (not plan.search or plan.search.complete) else 1

    def stop_ray(self) -> None:
        with signals_deferred():
            if self._ray:
                self._ray.stop()
            self._ray = self._ready = None

    def _close(self, plan: Plan, work: Work, *, stop_ray: bool) -> tuple[StudyTable, bool]:
        """The study's table, and whether it could be stored."""
        with signals_deferred():
            if stop_ray:
                self.stop_ray()
            table = StudyTable(self._files, plan.manifest, work.catalog)
            try:
                table.update()
            except OSError as error:
                output.problem(
                    f"Could not write the study's table: {reason(error)}. The trials' own records "
                    "are safe, and the next launch writes it."
                )
                return table, False
            return table, True

    def _start_ray(self) -> tuple[RayProcess, Ready]:
        if self._ray is None or self._ready is None:
            self._ray = RayProcess(self._request.address)
            self._ready = self._ray.wait_until_ready()
        return self._ray, self._ready

    def _start_ray_again(self) -> tuple[RayProcess, Ready]:
        """An address that stops answering in the middle of a run is no mistake in the call."""
        try:
            return self._start_ray()
        except Mistake as mistake:
            raise RayEnded(str(mistake).rstrip(".")) from None

    def _allocate(self, plan: Plan) -> Allocation:
        address = self._request.address
        try:
            ray, ready = self._start_ray()
            setting = self._setting(plan, ray)
            allocation = allocate(ray, ready.nodes, plan, setting, self._files, self._request)
        except RayEnded as error:
            action = "start Ray" if address is None else f"join the Ray cluster at {address}"
            raise Mistake(f"Could not {action}: {error}") from None
        show_cluster(ray, ready, allocation)
        return allocation

    def _run_jobs(
        self, plan: Plan, work: Work, allocation: Allocation, progress: Progress
    ) -> dict[str, Need]:
        run = StudyRun(plan, work, allocation, progress)
        restarts, ended_before = 0, 0
        try:
            while True:
                try:
                    ray, ready = self._start_ray_again()
                    run.feed(ray, self._setting(plan, ray), ready.dashboard)
                    break
                except RayEnded as error:
                    self.stop_ray()
                    run.forget_running()
                    restarts = 1 if len(run.tracker.ended) > ended_before else restarts + 1
                    ended_before = len(run.tracker.ended)
                    if restarts > RAY_RESTARTS_WITHOUT_PROGRESS:
                        progress.note(f"Ray is gone, so the launch ends here: {error}")
                        break
                    progress.note(f"Ray ended ({error}). Starting again from the checkpoints.")
        except BaseException:
            # The workers must be gone before their trials' locks are.
            self.stop_ray()
            raise
        finally:
            run.close()
        progress.show(run.tracker)
        if run.queue.giving_up and len(run.tracker.ended) < run.tracker.total:
            progress.note("Stopped early, because the first trials all failed.")
        return run.tracker.ended

    def _setting(self, plan: Plan, ray: RayProcess) -> Setting:
        snapshot = plan.snapshot
        return Setting(
            study=plan.manifest.study,
            results=self._files.location,
            snapshot=pickle.dumps(snapshot),
            git=git_commit(Path(snapshot.paths[snapshot.space_module]).parent),
            threads=self._request.threads,
            environment=ray.worker_environment,
        )
