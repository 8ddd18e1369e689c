"""The executor that needs no Ray: one job after another, in the caller's process."""

import functools
import threading
import time

from study.planning.plan import Plan
from study.running.cpus import usable_cpus
from study.running.events import Listener, Placement
from study.running.gpus import cpus_beside_a_gpu, gpu_fault, has_nvidia_driver, idle_cards
from study.running.provenance import git_commit
from study.running.scheduler import LOCK_RETRY_SECONDS, Scheduler
from study.running.surroundings import raising_an_error
from study.running.worker import Worker
from study.spec.errors import Mistake


class Inline:
    def place(self, plan: Plan, listener: Listener) -> Placement:
        request = plan.request
        if request.trial_timeout and threading.current_thread() is not threading.main_thread():
            raise Mistake("--trial-timeout can end an inline trial in the main thread only.")
        if request.gpus_per_trial == 0:
            return Placement(request.cpus, 0.0, slots=1)
        if (fault := gpu_fault()) is None:
            cpus = cpus_beside_a_gpu(plan, usable_cpus())
            return Placement(cpus, 1.0, slots=1, notes=idle_cards(plan))
        if request.gpus_per_trial:
            raise Mistake(f"--gpus-per-trial asks for a GPU, and torch can use none here: {fault}.")
        notes = (f"The trials run on the CPU, because {fault}.",) if has_nvidia_driver() else ()
        return Placement(request.cpus, 0.0, slots=1, notes=notes)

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
                placement.threads,
                commits[job.study],
                functools.partial(raising_an_error, plan.request.trial_timeout),
                functools.partial(scheduler.hear, job.trial),
                is_launcher=True,
            )
            scheduler.start(job.trial)
            scheduler.finish(job.trial, worker.run(job))

    def stop(self) -> None:
        pass
