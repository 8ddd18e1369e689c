"""One Tuner over the jobs that the launcher hands out."""

import functools
import os
import signal
from collections import deque
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler
from ray.tune.search import Searcher

from study.running.tune.messages import Ended, Lost, NoMoreJobs, Run, Setting, Started, Wanted
from study.running.tune.remote import run_job
from study.running.tune.stopping import PausingJob, Referee
from study.spec.selection import curve_of


class StudyTrial(tune.Trainable):
    """One job, done in one step, or in a step an epoch if it may be stopped early.

    Its numbers go straight to the store.
    """

    def setup(self, config: dict[str, Any], setting: Setting | None = None) -> None:
        assert setting is not None
        self._setting = setting
        self._fit_for_reuse = True
        self._pausing: PausingJob[tuple[bytes, bool]] | None = None

    def step(self) -> dict[str, Any]:
        if not self._fit_for_reuse:
            raise RuntimeError("This worker is replaced after a fault on its GPU.")
        # Ray turns SIGTERM into SystemExit, so a pre-emption would pass for the trial's error.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        device = "cuda" if ray.get_gpu_ids() else "cpu"
        run = functools.partial(run_job, self._setting, self.config["job"], device)
        if contest := self.config["contest"]:
            self._pausing = self._pausing or PausingJob(run)
            if isinstance(news := self._pausing.advance(), dict):
                return {"curve": curve_of(news, contest.metric)}
            self._pausing = None
            outcome, self._fit_for_reuse = news.result()
        else:
            outcome, self._fit_for_reuse = run()
        return {"outcome": outcome, "done": self._fit_for_reuse}

    def halt(self) -> None:
        assert self._pausing
        self._pausing.halted = True

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class LauncherSearcher(Searcher):
    """Asks the launcher, which holds back the trials that wait for a stage."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def suggest(self, trial_id: str) -> Any:
        self._connection.send(Wanted())
        answer = self._connection.recv()
        if isinstance(answer, NoMoreJobs):
            return Searcher.FINISHED
        return answer and vars(answer)

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        pass

    def save(self, checkpoint_path: str) -> None:
        """Nothing to save: the store decides what a later launch runs."""


class OldestFirst(FIFOScheduler):
    """Tune's own FIFO scans every finished trial at each step, which is quadratic in a study."""

    def __init__(self) -> None:
        super().__init__()
        self._added: deque[Trial] = deque()

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._added.append(trial)

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        while self._added and self._added[0].status != Trial.PENDING:
            self._added.popleft()
        return self._added[0] if self._added else None


class StoppingEarly(OldestFirst):
    """A trial that ASHA stops is told so, and takes one more step to commit its record."""

    def __init__(self) -> None:
        super().__init__()
        self._referee = Referee()

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        key, contest = trial.config["trial"], trial.config["contest"]
        if "curve" in result and self._referee.stops(key, result["curve"], contest):
            actor: Any = trial.temporary_state.ray_actor
            actor.halt.remote()
        return self.CONTINUE


class Relay(tune.Callback):
    """Tells the launcher of each trial's start and end."""

    def __init__(self, connection: Connection, study: str) -> None:
        self._connection, self._study = connection, study
        self._open: set[Trial] = set()
        self._seen = 0

    def on_trial_start(
        self, iteration: int, trials: list[Trial], trial: Trial, **info: Any
    ) -> None:
        # The dashboard lists calls by name, and would call every one of them "train".
        actor: Any = trial.temporary_state.ray_actor
        method: Any = vars(actor).setdefault("unnamed_train", actor.train)
        actor.train = method.options(name=f"{self._study}: {trial.config['label']}")
        self._connection.send(Started(trial.config["trial"]))

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        # Statuses are read, not events: Tune tells no callback of a worker that fails to reset.
        self._open.update(trials[self._seen :])
        self._seen = len(trials)
        for trial in [t for t in self._open if t.status in (Trial.TERMINATED, Trial.ERROR)]:
            self._open.remove(trial)
            if outcome := trial.last_result.get("outcome"):
                self._connection.send(Ended(trial.config["trial"], outcome))
            else:
                self._connection.send(Lost(trial.config["trial"], str(trial.get_error())))
            # Tune holds on to every trial until the end.
            del trial.config["job"], trial.config["contest"]
            kept = trial.run_metadata
            for statistics in (kept.last_result, kept.metric_analysis, kept.metric_n_steps):
                statistics.clear()


def run_tuner(run: Run, connection: Connection, folder: Path) -> None:
    # With a searcher of our own the default is 1, and workers would start one after another.
    os.environ["TUNE_MAX_PENDING_TRIALS_PG"] = str(run.slots)
    trainable = tune.with_parameters(StudyTrial, setting=run.setting)
    tune.Tuner(
        tune.with_resources(trainable, {"cpu": run.cpus, "gpu": run.gpus}),
        tune_config=tune.TuneConfig(
            search_alg=LauncherSearcher(connection),
            scheduler=StoppingEarly(),
            num_samples=-1,
            reuse_actors=True,
            trial_name_creator=lambda trial: trial.config["trial"],
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            storage_path=str(folder / "tune"),
            checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
            callbacks=[Relay(connection, run.setting.study)],
            verbose=0,
        ),
    ).fit()
