"""What keeps a GPU busy. What can be checked without one is; the rest skips."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tests.trainables.small import DIGITS, SMALL, TINY, trained
from trainables import (
    SVGG,
    Architecture,
    Blur,
    ColourJitter,
    Cutout,
    Flip,
    Noise,
    PatchGaussian,
    RandomCrop,
    Star,
    ThreeHeads,
)
from trainables.data.resident import ImageSet
from trainables.loop import train_epoch
from trainables.models.network import build_network, logits_on
from trainables.step import Stepper

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
ROOT, SMALL_STUDY = Path(__file__).parents[2], "benchmarks/spaces/small.py"
ON_DEVICE = {
    "plain": SMALL,
    "modern": replace(SMALL, optimizer="adamw", warmup=0.1, label_smoothing=0.1, ema=0.9),
    "augmented": replace(SMALL, augment=(RandomCrop(), Flip(), ColourJitter(), Blur(), Noise())),
    "Cutout": replace(SMALL, method=Cutout()),
    "Patch Gaussian": replace(SMALL, method=PatchGaussian()),
    "STAR": replace(SMALL, model=ThreeHeads(SVGG()), method=Star()),
}


@pytest.fixture(scope="module")
def data():
    return {DIGITS: DIGITS.prepare(None)}


def epoch_on(device, config=SMALL):
    channels = 1 + len(config.method.cues)
    pixels = torch.zeros((40, 28, 28, channels), dtype=torch.uint8, device=device)
    images = ImageSet(pixels, torch.zeros(40, dtype=torch.int64, device=device))
    step = Stepper(build_network(config.model, (1, 28, 28), 10, device), config, 10, device)
    order = torch.arange(40, device=device)
    return step, lambda: train_epoch(step, images, order, config, 1)


class HostTensors(TorchDispatchMode):
    """Notes each operation that copies to the device, or gives it an index from the host."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        tensors = [leaf for leaf in tree_leaves([arguments, result]) if torch.is_tensor(leaf)]
        if len({tensor.device.type for tensor in tensors if tensor.ndim}) > 1:
            self.seen.append(function)
        return result


def losses(output):
    return [metrics["loss"] for metrics in output.history.values()]


@pytest.mark.parametrize("recipe", ON_DEVICE)
def test_an_epoch_copies_nothing_to_or_from_the_device(recipe):
    """Tensors on the meta device have no values, so any read raises."""
    step, epoch = epoch_on("meta", ON_DEVICE[recipe])
    with HostTensors() as copies:
        epoch()
        torch.ones(2).to("meta")
    assert copies.seen == [torch.ops.aten._to_copy.default]
    with pytest.raises(RuntimeError, match="meta"):
        step.take_sums()


def test_bfloat16_is_close_to_float32_but_not_the_same(data):
    config = replace(TINY, epochs=1)
    full, halved = (
        losses(trained(config, data)),
        losses(trained(replace(config, precision="bfloat16"), data)),
    )
    assert full != halved == pytest.approx(full, rel=0.05)


DRY_RUN = """
from trainables import *
space = Space(train, Training((Part(RandomImages(20)),), Softmax()), grid())
"""


def test_the_plan_mentions_bfloat16_where_it_is_faster(lab, data, monkeypatch, code_unfollowed):
    pytest.importorskip("polars")
    monkeypatch.setattr("trainables.config.has_amx", lambda: False)
    assert SMALL.cost(data).advice == ""
    monkeypatch.setattr("trainables.config.has_amx", lambda: True)
    assert replace(SMALL, precision="bfloat16").cost(data).advice == ""
    lab.write("a.py", DRY_RUN)
    assert lab.launch("a.py", "--dry-run").count("has AMX") == 1


def test_the_step_compiles_into_one_graph_with_the_same_losses(data):
    graphs = []
    with torch.compiler.set_stance(
        force_backend=lambda graph, *_, **__: graphs.append(graph) or graph
    ):
        compiled = trained(replace(TINY, compiled=True), data)
    assert len(graphs) == 1
    assert losses(compiled) == pytest.approx(losses(trained(TINY, data)))


ON_A_BARE_MACHINE = """
import sys
from pathlib import Path

for_a_study = "pydantic rich typer scipy platformdirs psutil optuna matplotlib mlxtend".split()
sys.modules.update(dict.fromkeys(["ray", "polars", "altair", "greenlet", *for_a_study]))
from benchmarks import training

print(training.images_per_second("ours", "cpu", 8, 1))
for name in for_a_study:
    del sys.modules[name]
from benchmarks import gpu

gpu.ROOT = Path(sys.argv[1])
gpu.small_study()
"""


def test_the_gpu_commands_need_neither_ray_nor_polars_and_training_needs_still_less(tmp_path):
    quicker = (ROOT / SMALL_STUDY).read_text().replace(",), epochs", ",), MLP(1, 128), epochs")
    (tmp_path / SMALL_STUDY).parent.mkdir(parents=True)
    (tmp_path / SMALL_STUDY).write_text(f"from trainables import MLP\n{quicker}")
    command = [sys.executable, "-c", ON_A_BARE_MACHINE, tmp_path]
    ended = subprocess.run(command, text=True, stdout=subprocess.PIPE)
    assert ended.returncode == 0, ended.stdout
    speed, study = ended.stdout.splitlines()
    assert float(speed) > 0
    assert study.startswith("6 trials on ")


@needs_gpu
@pytest.mark.parametrize("recipe", ON_DEVICE)
def test_an_epoch_on_a_gpu_never_waits_for_it(recipe):
    step, epoch = epoch_on("cuda", ON_DEVICE[recipe])
    for _ in range(3):  # Until each graph is recorded.
        epoch()
    torch.cuda.set_sync_debug_mode("error")
    try:
        epoch()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert step.take_sums()[0] > 0


@needs_gpu
def test_scoring_vgg_16_takes_a_small_part_of_the_card():
    pixels = torch.zeros((1100, 224, 224, 3), dtype=torch.uint8, device="cuda")
    network = build_network(Architecture("torchvision/vgg16"), (3, 224, 224), 10, "cuda")
    torch.cuda.reset_peak_memory_stats()
    logits_on(network, ImageSet(pixels, torch.zeros(1100, dtype=torch.int64, device="cuda")))
    assert torch.cuda.max_memory_allocated() < torch.cuda.mem_get_info()[1] / 4


@needs_gpu
def test_small_models_share_a_card_by_default(lab):
    pytest.importorskip("ray")
    printed = lab.launch("negatives_count", "--set", "epochs=1", "--only", "negatives=0")
    assert "0.25 GPU" in printed
    assert all(
        '"device": "cuda (' in path.read_text() for path in lab.results.glob("trials/*/*.json")
    )
