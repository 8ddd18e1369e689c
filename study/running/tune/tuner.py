"""One Tuner over the jobs that the launcher hands out."""

import os
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest import mock

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.registry import get_trainable_cls, validate_trainable
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from study.planning.jobs import Job
from study.running.tune.messages import Run
from study.running.tune.remote import NEWS, StudyTrial
from study.running.tune.watchers import Watchers


class LauncherSearcher(Searcher):
    """Asks the launcher, which holds back the trials that wait for a stage."""

    def __init__(self, connection: Connection, open_: dict[str, tuple[Job, bool]]) -> None:
        super().__init__()
        self._connection, self._open = connection, open_

    def suggest(self, trial_id: str) -> Any:
        self._connection.send(("take",))
        job, judged, over = self._connection.recv()
        if job is None:
            return Searcher.FINISHED if over else None
        self._open[trial_id], task = (job, judged), job.training
        stage = {"stage": task.name} if task.name else {}
        return {**task.levels, **stage, "seed": task.seed, "trial": job.trial}

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        pass

    def save(self, checkpoint_path: str) -> None:
        """Nothing to save: the store decides what a later launch runs."""


class OldestFirst(FIFOScheduler):
    """Tune's own FIFO scans every finished trial at each step, which is quadratic in a study."""

    def __init__(self) -> None:
        super().__init__()
        self._pending: list[Trial] = []

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._pending.append(trial)

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        """Not one whose worker is starting. Tune would kill that, to give the trial a free one."""
        self._pending = [trial for trial in self._pending if trial.status == Trial.PENDING]
        workers, manager = tune_controller._trial_to_actor, tune_controller._actor_manager
        lacking = (t for t in self._pending if not manager.is_actor_started(workers.get(t)))
        return next(lacking, None)


class Relay(tune.Callback):
    """Hands each worker its job, and the launcher the news. It comes before any other callback."""

    def __init__(self, connection: Connection, run: Run, watchers: Watchers) -> None:
        self.open: dict[str, tuple[Job, bool]] = {}
        """By Tune's id until its end: each job, and whether a search judges its reports."""
        self._connection, self._run, self._watchers = connection, run, watchers
        self._live: set[Trial] = set()
        self._seen = 0

    def on_trial_start(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        (job, judged), actor = self.open[trial.trial_id], _actor(trial)
        trial.custom_trial_name = job.training.label
        self._watchers.studies[trial.trial_id] = job.study
        actor.take.remote(job, judged)
        # The dashboard lists calls by name, and would call every one of them "train".
        method: Any = vars(actor).setdefault("unnamed_train", actor.train)
        actor.train = method.options(name=f"{job.study}: {job.training.label}")
        self._connection.send(("start", job.trial))

    def on_trial_result(
        self, iteration: int, trials: list[Trial], trial: Trial, result: dict[str, Any], **info: Any
    ) -> None:
        (reported, outcome), (job, judged) = result.pop(NEWS), self.open[trial.trial_id]
        self._connection.send(("hear", job.trial, reported, outcome, judged))
        if outcome:
            del self.open[trial.trial_id]
        elif judged and not self._connection.recv()[0]:
            _actor(trial).halt.remote()
        about = {"iteration": iteration, "trials": trials, "trial": trial}
        self._watchers.show(reported, outcome.scores if outcome else {}, result, **about)

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        # Statuses are read, not events: Tune tells no callback of a worker that fails to reset.
        self._live.update(trials[self._seen :])
        self._seen = len(trials)
        for trial in [t for t in self._live if t.status in (Trial.TERMINATED, Trial.ERROR)]:
            self._live.remove(trial)
            if self.open.pop(trial.trial_id, None):
                self._connection.send(("lose", trial.config["trial"], str(trial.get_error() or "")))
            # Tune holds on to every trial until the end.
            kept = trial.run_metadata
            if not self._run.watched:
                for statistics in (kept.last_result, kept.metric_analysis, kept.metric_n_steps):
                    statistics.clear()


def _actor(trial: Trial) -> Any:
    return trial.temporary_state.ray_actor


def run_tuner(run: Run, connection: Connection, folder: Path) -> None:
    # With a searcher of our own the default is 1, and workers would start one after another.
    os.environ["TUNE_MAX_PENDING_TRIALS_PG"] = str(run.placement.slots)
    watchers = Watchers(run, connection)
    relay = Relay(connection, run, watchers)
    trainable = tune.with_parameters(StudyTrial, run=run)
    tuner = tune.Tuner(
        tune.with_resources(trainable, {"cpu": run.placement.cpus, "gpu": run.placement.gpus}),
        tune_config=tune.TuneConfig(
            search_alg=LauncherSearcher(connection, relay.open),
            scheduler=OldestFirst(),
            num_samples=-1,
            reuse_actors=True,
            # Tune pickles this with each trial, so it must hold on to nothing.
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            storage_path=str(folder / "tune"),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            callbacks=[relay, watchers] if run.watched else [relay],
            verbose=0,
        ),
    )
    # Tune would fetch the same class from Ray's head several times for each trial.
    lookups: Any = {f.__name__: cache(f) for f in (get_trainable_cls, validate_trainable)}
    with mock.patch.multiple("ray.tune.experiment.trial", **lookups):
        tuner.fit()
    if run.watched:
        connection.send(("finish", watchers.finish()))
