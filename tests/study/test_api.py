"""`study.run`, from a test, a script and a notebook."""

import random
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import pytest
import torch
from jupyter_client.manager import start_new_kernel

import analysis
import study
from tests.workspace import BARE_WIDTHS


@dataclass(frozen=True)
class Config:
    width: int = 8
    sizes: tuple[int, ...] = ()


def train(config, trial):
    torch.set_grad_enabled(False)
    trial.report(1, {"score": config.width + sum(config.sizes) + random.random()})


SPACE = study.Space(train, Config(), study.grid(width=[1, 2, 3]), scales=["laptop"])
PROBE = ', evaluations={"probe": probe}'
CELL = """
import torch
from dataclasses import dataclass
import study

BONUS = 100

@dataclass(frozen=True)
class Config:
    width: int = 8

    def doubled(self):
        return 2 * self.width + BONUS

def train(config, trial):
    trial.report(1, {"score": config.doubled() + torch.rand(()).item()}, weights={})

def probe(config, trial):
    return config.width

space = study.Space(train, Config(), study.grid(width=[1, 2]), evaluations={"probe": probe})
"""


def test_it_returns_what_load_does_and_leaves_the_process_as_it_was(lab):
    before = (torch.get_num_threads(), random.getstate(), [*sys.meta_path], sys.argv, sys.stdout)
    flags = {"only": {"width": [1, 3]}, "set": {"sizes": [10, 20]}}
    table = study.run(SPACE, results=lab.results, name="mine", inline=True, **flags)
    assert table.equals(analysis.load("mine", lab.results, "laptop"))
    assert table["value"].floor().to_list() == [31, 33]
    assert before == (
        torch.get_num_threads(),
        random.getstate(),
        sys.meta_path,
        sys.argv,
        sys.stdout,
    )
    assert torch.is_grad_enabled()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"name": None}, "Give it name="),
        ({"only": ["width=1"]}, "a mapping"),
        ({"set": {"sizes": 1.5}}, "'sizes' takes tuple"),
        ({"keep_result": True}, "Unknown keyword .keep_result.. Did you mean .keep_results."),
        ({"keep_results": True, "rerun": True}, "Leave one out"),
        ({"seeds": "3"}, "--seeds must be"),
        ({"log": "tensorbored"}, "Did you mean 'tensorboard'"),
        ({"log": "tensorboard"}, "--log needs Ray"),
        ({"callbacks": [print], "inline": False}, "instances of ray.tune.Callback"),
        ({"trial_timeout": 0}, "more than 0 seconds"),
        ({"scale": "demo"}, "It offers laptop"),
    ],
)
def test_a_mistake_is_raised(lab, flags, message):
    with pytest.raises(study.Mistake, match=message):
        study.run(SPACE, **{"results": lab.results, "name": "mine", "inline": True, **flags})


def test_an_inline_launch_needs_neither_ray_nor_torch(lab):
    lab.write("a.py", BARE_WIDTHS)
    blocked = "import runpy, sys; sys.modules['ray'] = None\n"
    blocked += "try: runpy.run_module('study.launch', run_name='__main__')\n"
    blocked += "finally: assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", blocked, "a.py"]
    refused = subprocess.run(command, cwd=lab.folder, capture_output=True, text=True)
    assert (refused.returncode, "--inline" in refused.stderr) == (2, True)
    subprocess.run([*command, "--inline"], cwd=lab.folder, check=True)
    assert len(lab.selected("a", "score")) == 4


def test_a_script_with_no_main_guard_runs_once_and_again_for_a_changed_global(lab):
    source = CELL.replace("100", "int(__import__('sys').argv[1])")
    for with_torch in ("import torch", " + torch.rand(()).item()", ", weights={}", PROBE):
        source = source.replace(with_torch, "")
    lab.write("script.py", source + "study.run(space, name='s', inline=True)", header="")
    assert "0 done, 2 to run" in lab.spawn("script", 100)
    assert "2 done, 0 to run" in lab.spawn("script", 100)
    assert "0 done, 2 to run" in lab.spawn("script", 200)


def test_a_notebooks_trainable_runs_on_tune_and_inline_alike(lab, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    manager, client = start_new_kernel(cwd=str(lab.folder), startup_timeout=120)

    def execute(code):
        shown = []
        reply = client.execute_interactive(
            textwrap.dedent(code),
            output_hook=lambda message: shown.append(message["content"].get("text", "")),
            timeout=240,
        )["content"]
        assert reply["status"] == "ok", reply.get("traceback")
        return "".join(shown)

    try:
        execute(CELL)
        printed = execute("""
            from ray import tune

            class Gather(tune.Callback):
                def __init__(self):
                    self.seen = []

                def on_trial_result(self, iteration, trials, trial, result, **info):
                    score = int(result["score"])
                    if "probe" in result:
                        self.seen.append((trial.config["width"], score, result["probe"]))

            gather = Gather()
            on_tune = study.run(space, name="book", callbacks=[gather])
            assert sorted(gather.seen) == [(1, 102, 1), (2, 104, 2)], gather.seen
            assert on_tune.equals(study.run(space, name="book", results="other", inline=True))
        """)
        assert "2/2 trials" in printed
        again = "study.run(space, name='book', inline=True)"
        assert "2 done, 0 to run" in execute(f"# run again\n{CELL}\n{again}")
        assert "0 done, 2 to run" in execute(f"BONUS = 1\n{again}")
        assert "0 done, 2 to run" in execute(again.replace("'book'", "'another'"))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
