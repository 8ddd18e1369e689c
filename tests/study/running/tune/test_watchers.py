"""One launch of more trials than workers, with all three loggers and two callbacks."""

import json
import os
from types import SimpleNamespace
from unittest import mock

import pytest
from ray import tune

from tests.study.running.tune.wandb_server import KEY, wandb_server
from tests.workspace import Workspace, proxied

SPACE = """
@dataclass(frozen=True)
class Config:
    width: int = 8

def train(config, trial):
    if config.width == 0:
        raise ValueError("no width")
    for epoch in (1, 2, 3):
        time.sleep(0.6 * (epoch == 3))
        trial.report(epoch, {"score": config.width * epoch, "top (%)": 1, "done": 1}, weights={})

def probe(config, trial):
    return 7

space = Space(train, Config(), grid(width=[8, 0]), evaluations={"probe": probe})
"""
NO_REPORTS = {"WANDB_ERROR_REPORTING": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}


class Gather(tune.Callback):
    def __init__(self, path):
        self.path, self.results, self.ends = path, [], {}

    def setup(self, **info):
        self.file = self.path.open("a")

    def on_trial_result(self, iteration, trials, trial, result, **info):
        self.results.append((trial.config["width"], result["epoch"], result["score"]))
        print(result["score"], file=self.file)

    def on_trial_complete(self, iteration, trials, trial, **info):
        self.ends[str(trial)] = (trial.last_result["score"], trial.last_result["probe"])

    def on_trial_error(self, iteration, trials, trial, **info):
        self.ends[str(trial)] = "error"


class Faulty(tune.Callback):
    def on_trial_start(self, **info):
        raise KeyError("oops")


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("watched")) as lab, wandb_server() as wandb:
        (home := lab.folder / "home").mkdir()
        environment = {name: value for name, value in os.environ.items() if "WANDB" not in name}
        environment |= NO_REPORTS | proxied(wandb.address)
        environment |= {"HOME": str(home), "SLURM_CPUS_PER_TASK": "1"}  # One worker.
        for name in ("NETRC", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            environment.pop(name, None)
        lab.write("a.py", SPACE)
        gather, loggers = Gather(lab.folder / "seen.txt"), ["tensorboard", "mlflow", "wandb"]
        with mock.patch.dict(os.environ, environment, clear=True):
            lab.spawn("wandb", "login", "--host", wandb.address, KEY)
            printed = lab.run("a.py", inline=False, log=loggers, callbacks=[Faulty(), gather])
        yield SimpleNamespace(lab=lab, gather=gather, printed=printed, wandb=wandb)


def test_a_callback_sees_levels_every_epoch_and_how_each_trial_ended(seen):
    assert [*dict.fromkeys(seen.gather.results)] == [(8, 1, 8), (8, 2, 16), (8, 3, 24)]
    assert seen.gather.ends == {"width=8 seed=0": (24, 7), "width=0 seed=0": "error"}


def test_a_file_that_a_callback_leaves_open_is_written(seen):
    written = (seen.lab.folder / "seen.txt").read_text().split()
    assert list(map(float, written)) == [score for _, _, score in seen.gather.results]


def test_a_faulty_callback_is_named_once_and_costs_no_trial(seen):
    assert seen.printed.count("so the study goes on without it") == 1
    assert "Faulty.on_trial_start failed" in seen.printed
    assert seen.lab.selected("a", "probe") == [(0, 7)]
    assert "Lost" not in seen.printed and "Ray ended" not in seen.printed


def test_tensorboard_reads_the_metrics_and_the_levels(seen):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

    (folder,) = seen.lab.results.glob("tensorboard/a/demo/width=8 seed=0*")
    assert len(list(folder.parent.iterdir())) == 2
    events = EventAccumulator(str(folder)).Reload()
    assert [(e.step, e.value) for e in events.Scalars("ray/tune/score")] == [
        (1, 8),
        (2, 16),
        (3, 24),
    ]
    assert [(e.step, e.value) for e in events.Scalars("ray/tune/probe")] == [(3, 7)]
    content = events.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    assert parse_session_start_info_plugin_data(content).hparams["width"].number_value == 8


def test_mlflow_has_a_run_for_each_trial(seen):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{seen.lab.results}/mlflow.db")
    experiment = client.get_experiment_by_name("a (demo)").experiment_id
    runs = {run.data.params["width"]: run.info for run in client.search_runs([experiment])}
    statuses = {width: run.status for width, run in runs.items()}
    assert statuses == {"8": "FINISHED", "0": "FAILED"}
    history = client.get_metric_history(runs["8"].run_id, "score")
    assert sorted((point.step, point.value) for point in history) == [(1, 8), (2, 16), (3, 24)]


def test_wandb_gets_every_trial_after_a_login_and_nothing_goes_elsewhere(seen):
    runs = seen.wandb.runs
    scores = {
        json.loads(run["config"])["width"]["value"]: [
            row["score"] for row in seen.wandb.history[name] if "score" in row
        ]
        for name, run in runs.items()
    }
    assert scores == {8: [8, 16, 24], 0: []}
    assert {run["groupName"] for run in runs.values()} == {"a (demo)"}
    assert len(list(seen.lab.results.glob("wandb/run-*"))) == 2
    assert seen.wandb.outside == []
