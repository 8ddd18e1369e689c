"""One launch with all three loggers and two callbacks, read back from what they wrote."""

import json
import os
import struct
from types import SimpleNamespace
from unittest import mock

import pytest
from ray import tune

from tests.workspace import Workspace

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
OFFLINE = {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
}


class Gather(tune.Callback):
    def __init__(self):
        self.results, self.ends = [], {}

    def on_trial_result(self, iteration, trials, trial, result, **info):
        self.results.append((trial.config["width"], result["epoch"], result["score"]))

    def on_trial_complete(self, iteration, trials, trial, **info):
        self.ends[str(trial)] = (trial.last_result["score"], trial.last_result["probe"])

    def on_trial_error(self, iteration, trials, trial, **info):
        self.ends[str(trial)] = "error"


class Faulty(tune.Callback):
    def on_trial_start(self, **info):
        raise KeyError("oops")


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("watched")) as lab, mock.patch.dict(os.environ, OFFLINE):
        lab.write("a.py", SPACE)
        gather, loggers = Gather(), ["tensorboard", "mlflow", "wandb"]
        printed = lab.run("a.py", inline=False, log=loggers, callbacks=[Faulty(), gather])
        yield SimpleNamespace(lab=lab, gather=gather, printed=printed)


def test_a_callback_sees_levels_every_epoch_and_how_each_trial_ended(seen):
    assert [*dict.fromkeys(seen.gather.results)] == [(8, 1, 8), (8, 2, 16), (8, 3, 24)]
    assert seen.gather.ends == {"width=8 seed=0": (24, 7), "width=0 seed=0": "error"}


def test_a_faulty_callback_is_named_once_and_costs_no_trial(seen):
    assert seen.printed.count("so the study goes on without it") == 1
    assert "Faulty.on_trial_start failed" in seen.printed
    assert seen.lab.selected("a", "probe") == [(0, 7)]
    assert "Lost" not in seen.printed


def test_tensorboard_reads_the_metrics_and_the_levels(seen):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

    (folder,) = seen.lab.results.glob("tensorboard/a/demo/width=8 seed=0*")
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
    assert {width: run.status for width, run in runs.items()} == {"8": "FINISHED", "0": "FAILED"}
    history = client.get_metric_history(runs["8"].run_id, "score")
    assert sorted((own.step, own.value) for own in history) == [(1, 8), (2, 16), (3, 24)]


def wandb_records(path):
    """LevelDB's log format, after a header of 7 bytes: blocks of 32 KiB, a record in pieces."""
    from wandb.proto.wandb_internal_pb2 import Record

    content, place, pieces = path.read_bytes(), 7, b""
    while place + 7 <= len(content):
        if (room := -place % 2**15) < 7:
            place += room
        _, length, kind = struct.unpack_from("<IHB", content, place)
        pieces, place = pieces + content[place + 7 : place + 7 + length], place + 7 + length
        if kind in (1, 4):
            yield Record.FromString(pieces)
            pieces = b""


def test_wandb_keeps_offline_runs_beside_the_results(seen):
    scores = {}
    for path in seen.lab.results.glob("wandb/offline-run-*/*.wandb"):
        records = [*wandb_records(path)]
        config = {own.key: own.value_json for r in records for own in r.run.config.update}
        items = (own for record in records for own in record.history.item)
        named = (own for own in items if "score" in (own.key, *own.nested_key))
        scores[config["width"]] = [json.loads(own.value_json) for own in named]
    assert scores == {"8": [8, 16, 24], "0": []}
