"""The executor that needs no Ray: one job after another, in the caller's process."""

import functools
import threading
import time

from study.planning.plan import Plan
from study.running.events import Placement
from study.running.provenance import git_commit
from study.running.scheduler import LOCK_RETRY_SECONDS, Scheduler
from study.running.surroundings import raising_an_error
from study.running.worker import Worker
from study.spec import torch_state
from study.spec.errors import Mistake


class Inline:
    def place(self, plan: Plan) -> Placement:
        request = plan.request
        on_gpu = request.gpus_per_trial != 0 and torch_state.cuda_works()
        if request.gpus_per_trial and not on_gpu:
            raise Mistake("--gpus-per-trial asks for a GPU, and torch can use none here.")
        if request.trial_timeout and threading.current_thread() is not threading.main_thread():
            raise Mistake("--trial-timeout can end an inline trial in the main thread only.")
        return Placement(request.cpus_per_trial, float(on_gpu), slots=1)

    def run(self, scheduler: Scheduler, placement: Placement) -> None:
        device = "cuda" if placement.gpus else "cpu"
        commits = {study: git_commit(plan) for study, plan in scheduler.plans.items()}
        while not scheduler.over:
            if (job := scheduler.take()) is None:
                time.sleep(0 if scheduler.over else LOCK_RETRY_SECONDS)
                continue
            plan = scheduler.plans[job.study]
            plan.loaded.activate()
            worker = Worker(
                plan.files,
                plan.loaded.snapshot,
                device,
                plan.request.threads,
                commits[job.study],
                functools.partial(raising_an_error, plan.request.trial_timeout),
                functools.partial(scheduler.hear, job.trial),
                is_launcher=True,
            )
            scheduler.start(job.trial)
            scheduler.finish(job.trial, worker.run(job))

    def stop(self) -> None:
        pass
