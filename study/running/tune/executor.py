"""The executor that hands a scheduler's jobs to Tune, which runs in a process of its own."""

import pickle
from contextlib import suppress
from importlib.util import find_spec

import cloudpickle

from study.planning.plan import Plan
from study.planning.request import LOGGERS, Request
from study.running.events import Listener, Placement
from study.running.provenance import git_commit
from study.running.scheduler import Scheduler
from study.running.signals import signals_deferred
from study.running.tune.allocation import allocate
from study.running.tune.messages import Run, WorkerSetup
from study.running.tune.process import RayEnded, RayProcess, RayRaised
from study.spec.errors import Mistake

RESTARTS_WITHOUT_PROGRESS = 2
STARTS = 3


class OnTune:
    """A private Ray starts at once, while the launch plans. It serves all the launch's studies."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._ray: RayProcess | None = None
        self._is_ready = False
        for logger in request.log:
            if not find_spec(LOGGERS[logger]):
                raise Mistake(
                    f"--log {logger} needs the extra: pip install '.[{logger}]' in a checkout."
                )
        for callback in request.callbacks:
            if isinstance(callback, type) or not hasattr(callback, "on_trial_result"):
                raise Mistake(f"callbacks= takes instances of ray.tune.Callback, not {callback!r}.")
        if request.cluster is None and find_spec("ray"):
            self._ray = RayProcess(None)

    def place(self, plan: Plan, listener: Listener) -> Placement:
        if not find_spec("ray"):
            raise Mistake("Ray is not installed. Install it, or run the trials with --inline.")
        address = self._request.cluster
        self._pickled_callbacks()
        for left in reversed(range(STARTS)):
            try:
                return allocate(self._start(), plan, self._setup(plan), listener.noted)
            except RayEnded as error:
                self.stop()
                cause = str(error).rstrip(".")
                if address and isinstance(error, RayRaised):
                    raise Mistake(f"Could not join the Ray cluster at {address}: {error}") from None
            if left:
                listener.noted(f"Ray did not start ({cause}). Trying again.")
        raise RayEnded(f"Ray did not start in {STARTS} tries ({cause}). --inline runs without it")

    def run(self, scheduler: Scheduler, placement: Placement) -> None:
        restarts, ended_before, noted = 0, 0, scheduler.listener.noted
        while True:
            try:
                return self._feed(scheduler, placement)
            except RayEnded as error:
                self.stop()
                scheduler.put_all_back()
                ended = len(scheduler.tracker.ended)
                restarts, ended_before = 1 if ended > ended_before else restarts + 1, ended
                if restarts > RESTARTS_WITHOUT_PROGRESS:
                    return noted(f"Ray is gone, so the launch ends here: {error}")
                noted(f"Ray ended ({error}). Starting again from the checkpoints.")

    def stop(self) -> None:
        with signals_deferred():
            if self._ray:
                self._ray.stop()
            self._ray, self._is_ready = None, False

    def _start(self) -> RayProcess:
        if self._ray and not self._is_ready and self._ray.is_outdated:
            self.stop()
        self._ray = self._ray or RayProcess(self._request.cluster)
        if not self._is_ready:
            self._ray.wait_until_ready()
            self._is_ready = True
        return self._ray

    def _feed(self, scheduler: Scheduler, placement: Placement) -> None:
        try:
            ray = self._start()
        except Mistake as mistake:
            # An address that stops answering in the middle of a run is no mistake in the call.
            raise RayEnded(str(mistake).rstrip(".")) from None
        setups = {study: self._setup(plan) for study, plan in scheduler.plans.items()}
        loggers = tuple(dict.fromkeys(self._request.log))
        run = Run(setups, scheduler.deadline, placement, loggers, self._pickled_callbacks())
        ray.send("run", run)
        while True:
            match ray.receive():
                case ("take",):
                    job = scheduler.take()
                    judged = (
                        job and job.trains and scheduler.plans[job.study].design.judges(job.trial)
                    )
                    ray.send(job, bool(judged), over := scheduler.over)
                    if over and not run.watched:
                        return
                case "start", trial:
                    scheduler.start(trial)
                case "hear", trial, reported, outcome, awaits_answer:
                    goes_on = not reported or scheduler.hear(trial, reported)
                    if outcome:
                        scheduler.finish(trial, outcome)
                    elif awaits_answer:
                        ray.send(goes_on)
                case "lose", trial, cause:
                    scheduler.lose(trial, cause)
                case "note", text:
                    scheduler.listener.noted(text)
                case "finish", attributes:
                    for callback, pickled in zip(self._request.callbacks, attributes, strict=True):
                        for name, value in pickled.items():
                            with suppress(Exception):  # Not all that pickles there unpickles here.
                                vars(callback)[name] = pickle.loads(value)
                    return

    def _pickled_callbacks(self) -> bytes:
        callbacks = list(self._request.callbacks)
        try:
            return cloudpickle.dumps(callbacks) if callbacks else b""
        except (pickle.PicklingError, TypeError) as error:
            raise Mistake(f"A callback cannot be sent to Tune's process: {error}") from None

    def _setup(self, plan: Plan) -> WorkerSetup:
        return WorkerSetup(
            study=plan.manifest.study,
            scale=plan.manifest.scale,
            results=plan.files.location,
            snapshot=pickle.dumps(plan.loaded.snapshot),
            git=git_commit(plan),
            timeout=self._request.trial_timeout,
        )
