"""Every trial finds the user's modules as importing them leaves them."""

import os
import sys
from dataclasses import replace
from unittest import mock

import numpy
import pytest

import study
from study.running import inline

HELPER = """
import functools, itertools, random
import numpy, torch

{}
"""
SPACE = """
import helper
@dataclass(frozen=True)
class Config: ...

def train(config, trial):
    trial.report(1, {"score": float(helper.draw())}, weights=0)

def again(config, trial):
    return float(helper.draw())

space = Space(train, Config(), grid(), seeds=3, evaluations={"again": again})
"""
DRAW = "\ndef draw():\n    "
FAR = "import far\n    return far.rng.random()"
STATES = {
    "numpy": f"rng = numpy.random.default_rng(0){DRAW}return rng.random()",
    "torch": f"rng = torch.Generator().manual_seed(0){DRAW}return torch.rand((), generator=rng)",
    "a counter": f"n = 0{DRAW}global n\n    n += 1\n    return n",
    "a new variable": f"{DRAW}globals()['n'] = globals().get('n', 0) + 1\n    return n",
    "an array": f"x = numpy.ones((2, 2)).T{DRAW}x[0] *= 2\n    return x.sum()",
    "weights": f"net = torch.nn.PReLU().bfloat16(){DRAW}return net.weight.data.add_(1)",
    "a generator": f"numbers = (n for n in itertools.count()){DRAW}return next(numbers)",
    "a default": "def draw(rng=random.Random(0)):\n    return rng.random()",
    "a closure": "draw = (lambda rng: lambda: rng.random())(random.Random(0))",
    "a class": f"class Net:\n    made = 0{DRAW}Net.made += 1\n    return Net.made",
    "a cache": f"@functools.cache\ndef rng(): return random.Random(0){DRAW}return rng().random()",
    "a late import": f"{DRAW}import late\n    return late.rng.random()",
    "a late path": f"import sys{DRAW}sys.path += [__file__[:-9] + 'src']\n    {FAR}",
}
CELL = """
import dataclasses, numpy
rng, seen = numpy.random.default_rng(0), []
@dataclasses.dataclass(frozen=True)
class Config:
    def __float__(self):
        return rng.random()
def train(config, trial):
    seen.append(trial.seed)
    trial.report(1, {"score": float(config)})
"""


@pytest.fixture
def in_a_worker():
    made = inline.Worker
    with mock.patch.object(
        inline, "Worker", lambda *given, **_: replace(made(*given), is_launcher=False)
    ):
        yield


def notebook(monkeypatch, cell):
    monkeypatch.setitem(sys.modules, "__main__", main := type(sys)("__main__"))
    exec(cell, vars(main))
    return main, study.Space(main.train, main.Config(), study.grid(), seeds=3)


@pytest.mark.parametrize("state", STATES)
def test_no_trial_or_evaluation_finds_what_another_left(lab, monkeypatch, state):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("gc.collect", int)  # It only frees memory, and takes most of the time.
    lab.write("helper.py", HELPER.format(STATES[state]), header="")
    for name in ("late.py", "src/far.py"):
        lab.write(name, "import random\nrng = random.Random(0)", header="")
    lab.write("a.py", SPACE)
    lab.run("a.py")
    table = lab.table("a")
    assert (table.height, table["value"].n_unique()) == (6, 1)
    if state == "numpy":
        assert "value for value" in lab.run("a.py", replay=table["trial"][-1])


@pytest.mark.parametrize("is_worker", [False, True])
def test_modules_that_no_trial_changes_are_imported_once(lab, request, is_worker):
    head = """
import logging, pathlib, threading
print("imported", file=(notes := open(pathlib.Path(__file__).with_name("calls.txt"), "a", 1)))
log, lock, path = logging.getLogger("mine"), threading.Lock(), pathlib.Path("data")
data, net = numpy.ones(9), torch.nn.Linear(9, 1)
@functools.cache
def load():
    return torch.from_numpy(data).float()
def draw():
    log.info(str(path))
    with lock:
        return net(load()).item()
"""
    if is_worker:
        request.getfixturevalue("in_a_worker")
    lab.write("helper.py", HELPER.format(head), header="")
    lab.write("a.py", SPACE)
    lab.run("a.py")
    assert (lab.table("a").height, len(lab.calls())) == (6, 1 + is_worker)


def test_a_trials_variables_and_folder_end_with_it(lab):
    draw = """
import os
def draw():
    found = len(os.getcwd()) + len(os.environ.get("MINE", ""))
    os.environ["MINE"] = "set"
    os.chdir("..")
    return found
"""
    lab.write("helper.py", draw, header="")
    lab.write("a.py", SPACE)
    lab.run("a.py")
    assert lab.table("a")["value"].to_list() == [len(os.getcwd())] * 6  # noqa: PTH109


def test_a_worker_gets_a_notebooks_variables_anew(lab, monkeypatch, in_a_worker):
    lab.run(notebook(monkeypatch, CELL)[1], name="n")
    assert lab.table("n")["value"].to_list() == [numpy.random.default_rng(0).random()] * 3


def test_inline_trials_that_change_what_they_read_of_a_notebook_are_stopped(lab, monkeypatch):
    with pytest.raises(study.Mistake, match="A trial has changed rng, which"):
        lab.run(notebook(monkeypatch, CELL)[1], name="n")
    assert lab.selected("n", "score") == [(0, numpy.random.default_rng(0).random())]
    main, space = notebook(monkeypatch, CELL.replace("rng.random()", "1.0"))
    lab.run(space, name="n")
    assert main.seen == [0, 1, 2]
