"""The CUDA path. What can be checked without a GPU is; the rest skips."""

import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from tests.trainables.small import DIGITS, SMALL, TEST, trained
from trainables import SVGG, Accuracy
from trainables.data.resident import ImageSet
from trainables.loop import train_epoch
from trainables.models.network import build_network
from trainables.step import Stepper

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
LONGER = replace(SMALL, epochs=6, follow={"test": Accuracy(TEST)})


@pytest.fixture(scope="module")
def data():
    return {DIGITS: DIGITS.prepare(None)}


def epoch_on(device):
    pixels = torch.zeros((100, 28, 28, 1), dtype=torch.uint8, device=device)
    images = ImageSet(pixels, torch.zeros(100, dtype=torch.int64, device=device))
    step, order = (
        Stepper(build_network(SVGG(), (1, 28, 28), 10, device), SMALL, 10, device),
        torch.arange(100, device=device),
    )
    return step, lambda: train_epoch(step, images, order, SMALL, 1)


def losses(output):
    return [metrics["loss"] for metrics in output.history.values()]


def test_an_epoch_reads_no_value_from_the_device():
    """Tensors on the meta device have no values, so any read raises."""
    step, epoch = epoch_on("meta")
    epoch()
    with pytest.raises(RuntimeError, match="meta"):
        step.take_sums()


def test_bfloat16_is_close_to_float32_but_not_the_same(data):
    config = replace(SMALL, epochs=1)
    full, halved = (
        losses(trained(config, data)),
        losses(trained(replace(config, precision="bfloat16"), data)),
    )
    assert full != halved == pytest.approx(full, rel=0.05)


def test_the_step_compiles_into_one_graph_with_the_same_losses(data):
    graphs = []
    with torch.compiler.set_stance(
        force_backend=lambda graph, *_, **__: graphs.append(graph) or graph
    ):
        compiled = trained(replace(SMALL, compiled=True), data)
    assert len(graphs) == 1
    assert losses(compiled) == pytest.approx(losses(trained(SMALL, data)))


def test_the_gpu_commands_study_needs_neither_ray_nor_polars():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['ray', 'polars', 'altair', 'greenlet']))\n"
    )
    code += "from benchmarks.gpu import small_study; small_study()"
    assert "6 trials on " in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_the_training_benchmark_needs_only_a_bare_machine():
    absent = (
        "ray polars pydantic rich typer altair scipy platformdirs psutil optuna matplotlib mlxtend"
    )
    code = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))\n"
    code += "from benchmarks.training import main; main()"
    command = [sys.executable, "-c", code, "--one", "ours", "--images", "64", "--device", "cpu"]
    assert float(subprocess.check_output(command)) > 0


@needs_gpu
def test_an_epoch_on_a_gpu_never_waits_for_it():
    step, epoch = epoch_on("cuda")
    epoch()
    torch.cuda.set_sync_debug_mode("error")
    try:
        epoch()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert step.take_sums()[0] > 0


@needs_gpu
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_gpu_trains_as_the_cpu_does(data, precision, compiled):
    on_gpu = trained(replace(LONGER, precision=precision, compiled=compiled), data, device="cuda")
    on_cpu = trained(LONGER, data)
    assert losses(on_gpu)[:2] == pytest.approx(losses(on_cpu)[:2], rel=0.1)
    assert on_gpu.history[6]["test"] == pytest.approx(on_cpu.history[6]["test"], abs=0.15)


@needs_gpu
def test_small_models_share_a_card_by_default(lab):
    pytest.importorskip("ray")
    printed = lab.launch("negatives_count", "--set", "epochs=1", "--only", "negatives=0")
    assert "0.25 GPU" in printed
    assert all(
        '"device": "cuda (' in path.read_text() for path in lab.results.glob("trials/*/*.json")
    )
