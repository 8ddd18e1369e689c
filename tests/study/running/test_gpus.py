"""The check of a GPU. Here torch is told that it has one, and the computation decides."""

from pathlib import Path
from unittest.mock import Mock

import pytest
import torch

from study import Mistake
from study.running import gpus
from study.running.tune.allocation import allocate
from study.running.tune.messages import Node
from tests.workspace import WIDTHS

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU must be unusable")


@without_gpu
def test_a_gpu_that_is_listed_but_cannot_compute_is_refused_or_named(lab, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert gpus.gpu_fault().startswith("a small computation failed with ")
    lab.write("a.py", WIDTHS)
    with pytest.raises(Mistake, match="torch can use none here: a small computation failed"):
        lab.run("a.py", gpus_per_trial=1)


def test_apples_gpu_is_never_called_cuda(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    assert gpus.gpu_fault() == "Apple's GPUs are not supported"


@pytest.mark.parametrize(
    ("capability", "allowed", "name"),
    [((9, 0), True, "cuda (X, TF32)"), ((9, 0), False, "cuda (X)"), ((7, 0), True, "cuda (X)")],
)
def test_a_record_says_when_convolutions_used_tf32(monkeypatch, capability, allowed, name):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "X")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=allowed):
        assert gpus.device_name("cuda") == name


def test_a_record_names_the_processors_model():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    if not models:
        pytest.skip("This processor gives no model name.")
    assert gpus.device_name("cpu").endswith(f", {models[0]})")


def test_a_trial_that_is_given_more_cards_than_it_uses_is_told_so(lab):
    cost = "    rate: float = 0.1\n    def cost(self, data): return Cost(cpus=16, cards=1)"
    source = WIDTHS.replace("class Config:", "class Config(Plannable):")
    lab.write("a.py", source.replace("    rate: float = 0.1", cost))
    node = Node("one", "127.0.0.1", cpus=6, gpus=4)
    ray = Mock(address=None, token_file=None, **{"receive.return_value": [node]})
    placement = allocate(ray, lab.plan("a.py", gpus_per_trial=2), Mock(), print)
    assert (placement.cpus, placement.gpus, placement.slots) == (3, 2, 2)
    assert placement.notes == ("These trials use 1 GPU each, and leave 1 of 2 idle.",)
