"""Tune's own loggers, set to write beside the results."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import ray
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.logger import TBXLoggerCallback

from study.running.tune.messages import WorkerSetup


def make_logger(name: str, setup: WorkerSetup) -> tune.Callback:
    # Object storage has no folder for them, so they use the current one.
    root = Path.cwd() if "://" in setup.results else Path(setup.results)
    group = f"{setup.study} ({setup.scale})"
    if name == "tensorboard":
        return TensorBoard(root / name / setup.study / setup.scale)
    return _mlflow(root, group) if name == "mlflow" else _wandb(root, group)


class TensorBoard(TBXLoggerCallback):
    """Tune would write into Ray's temporary folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder, self._writer = folder, self._summary_writer_cls

    def log_trial_start(self, trial: Trial) -> None:
        label = re.sub(r"[/\\]", "_", str(trial)).encode()[:200].decode(errors="ignore")
        folder = self._folder / f"{label} {trial.config['trial'][:8]}"
        self._summary_writer_cls = lambda _, **options: self._writer(str(folder), **options)
        super().log_trial_start(trial)


def _mlflow(root: Path, experiment: str) -> tune.Callback:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    from ray.air.integrations.mlflow import MLflowLoggerCallback

    class MLflow(MLflowLoggerCallback):
        def log_trial_start(self, trial: Trial) -> None:
            self.mlflow_util._mlflow.set_experiment(experiment)  # One process may log several.
            super().log_trial_start(trial)

        def log_trial_result(self, iteration: int, trial: Trial, result: dict[str, Any]) -> None:
            # MLflow refuses a name such as "top-1 (%)".
            named = {re.sub(r"[^\w\-. /]", "_", name): value for name, value in result.items()}
            super().log_trial_result(iteration, trial, named)

    address = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{quote(str(root))}/mlflow.db"
    return MLflow(address, experiment_name=experiment)


def _wandb(root: Path, group: str) -> tune.Callback:
    from ray.air.integrations.wandb import WandbLoggerCallback, _WandbLoggingActor

    # Each trial is logged from an actor, and a cluster's have the environment of `ray start`.
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("WANDB_") or name in ("HOME", "NETRC")
    }

    class Actor(_WandbLoggingActor):
        def run(self) -> None:
            os.environ.update(environment)
            super().run()

    class Wandb(WandbLoggerCallback):
        _logger_actor_cls = Actor

        def _cleanup_logging_actor(self, trial: Trial) -> None:
            logged = self._trial_logging_futures[trial]
            try:
                ray.get(logged, timeout=0)  # Tune never looks at whether the actor failed.
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            finally:
                super()._cleanup_logging_actor(trial)

    project = os.environ.get("WANDB_PROJECT", "shapestudy")
    return Wandb(project, group, dir=os.environ.get("WANDB_DIR", str(root)))
