import argparse
import functools
import hashlib
import os
import shutil
from dataclasses import replace

import pytest
import timm
import torch
from safetensors.torch import save_file
from torch import nn
from torchvision.models import squeezenet1_1
from torchvision.transforms import Normalize

from study import Mistake
from tests.trainables.data.test_data import site  # noqa: F401
from trainables import Architecture, Pretrained, short_names
from trainables.models.libraries import timm_settings

NAME = "test_resnet"
PIXELS = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))


class RunsCode:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.fixture(scope="module")
def original():
    torch.manual_seed(0)
    network = timm.create_model(NAME, num_classes=7, zero_init_last=False)
    network(PIXELS)  # Moves the running statistics, which a checkpoint must bring too.
    return network.eval()


def loaded(model, root, outputs=None):
    ready = model.prepare(root)
    network = model.network((3, 32, 32), outputs or ready.details.outputs or 1, {model: ready})
    return network.eval(), ready


def under(prefix, state):
    return {prefix + name: tensor for name, tensor in state.items()}


SAVED = {
    "bare": lambda state: state,
    "under a key": lambda state: {"epoch": 3, "model": state, "optimizer": {"state": {}}},
    "DataParallel": lambda state: {"state_dict": under("module.", state)},
    "compiled": lambda state: under("_orig_mod.", state),
    "Lightning": lambda state: {"state_dict": under("net.", state) | {"loss.w": torch.ones(7)}},
    "with settings": lambda state: {"args": argparse.Namespace(rate=0.1), "net": state},
    "wrapped within": lambda state: {n.replace("1.", "1.module.", 1): t for n, t in state.items()},
    "head beside": lambda s: {("head." if "fc." in n else "net.") + n: t for n, t in s.items()},
    "head after dropout": lambda state: {n.replace("fc.", "fc.1."): t for n, t in state.items()},
    "no counters": lambda state: {n: tensor for n, tensor in state.items() if "batches" not in n},
}


@pytest.mark.parametrize("how", [*SAVED, "safetensors", "before torch 1.6"])
def test_a_checkpoint_as_people_save_one_gives_the_same_outputs(original, tmp_path, how):
    if how in SAVED:
        torch.save(SAVED[how](original.state_dict()), path := tmp_path / "a #1.pt")
    elif how != "safetensors":
        held = {"net": original.state_dict(), "args": argparse.Namespace(at=tmp_path, kinds={1})}
        torch.save(held, path := tmp_path / "a.pth.tar", _use_new_zipfile_serialization=False)
    else:
        save_file(original.state_dict(), path := tmp_path / "a.safetensors")
    network, ready = loaded(Pretrained(f"timm/{NAME}@{path}"), tmp_path)
    assert torch.equal(network.inner(PIXELS), original(PIXELS))
    assert ready.details.outputs == 7


@pytest.mark.parametrize("zipped", [True, False])
def test_no_code_in_a_checkpoint_runs(original, tmp_path, zipped):
    save = functools.partial(torch.save, _use_new_zipfile_serialization=zipped)
    ran, whole = str(tmp_path / "ran"), tmp_path / "whole.pt"
    for refused in ({"hook": RunsCode(os.mkdir, ran), "net": original.state_dict()}, original):
        save(refused, whole)
        with pytest.raises(Mistake, match="without running its code"):
            loaded(Pretrained(f"{NAME}@whole.pt"), tmp_path)
    hook = RunsCode(shutil.copy, str(whole), ran)
    save({"hook": hook, "net": original.state_dict()}, tmp_path / "a.pt")
    network, _ = loaded(Pretrained(f"{NAME}@a.pt"), tmp_path)
    assert torch.equal(network.inner(PIXELS), original(PIXELS))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda s: {n: tensor for n, tensor in s.items() if n != "bn1.bias"},
            "lacks 1 tensor: bn1.bias",
        ),
        (lambda s: s | {"conv1.0.weight": torch.ones(1)}, "conv1.0.weight is shaped"),
        (lambda s: s | {"layer1.9.conv1.weight": torch.ones(1)}, "further layers"),
        (lambda s: {"model": s, "ema": s}, "#model or #ema"),
        (lambda s: {"other": torch.ones(1)}, "nothing is named like"),
    ],
)
def test_weights_that_do_not_fit_are_refused_by_name(original, tmp_path, change, said):
    torch.save(change(dict(original.state_dict())), tmp_path / "a.pt")
    with pytest.raises(Mistake, match=said):
        loaded(Pretrained(f"{NAME}@a.pt"), tmp_path)


@pytest.mark.parametrize("file", ["a.pt", "a.safetensors"])
@pytest.mark.parametrize("kept", [0, 5, 3000])
def test_a_file_that_was_cut_short_is_named(original, tmp_path, file, kept):
    (torch.save if file == "a.pt" else save_file)(original.state_dict(), path := tmp_path / file)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(Mistake, match=file):
        loaded(Pretrained(f"{NAME}@{file}"), tmp_path)


HALF = torch.full((1, 3, 1, 1), 0.5)
PUBLISHED = "160 px, mean 0.5 0.5 0.5, deviation 0.5 0.5 0.5"
OTHER = {"mean": [0.1, 0.2, 0.3], "std": [0.25]}
COLOURS = "mean 0.1 0.2 0.3, deviation 0.25 0.25 0.25"


@pytest.mark.parametrize(
    ("beside", "given", "fed"),
    [
        (
            {"args": argparse.Namespace(**OTHER, img_size=48, input_size=None)},
            {},
            f"48 px, {COLOURS}",
        ),
        ({"hyper_parameters": {"input_size": [3, 40, 48], **OTHER}}, {}, f"48 × 40 px, {COLOURS}"),
        ({"normalize.mean": HALF / 5, "normalize.std": HALF}, {}, "160 px, mean 0.1 0.1 0.1"),
        ({"args": {"img_size": 48, **OTHER}}, {"side": 64}, f"64 px, {COLOURS}"),
        ({"args": argparse.Namespace(mean=None, img_size=None, gp="avg")}, {}, PUBLISHED),
        ({"accuracy": {"mean": 0.7, "std": 0.1}, "loss.sigma": torch.ones(1)}, {}, PUBLISHED),
    ],
)
def test_a_file_is_fed_as_it_says_and_only_then_has_another_id(
    original, tmp_path, beside, given, fed
):
    torch.save({"model": original.state_dict(), **beside}, path := tmp_path / "a.pt")
    network, ready = loaded(Pretrained(f"{NAME}@a.pt", **given), tmp_path)
    assert fed in ready.summary
    mean, std = (torch.tensor(values)[:, None, None] for values in ready.details.feeding[1:3])
    assert torch.equal(network(PIXELS), original((PIXELS - mean) / std))
    as_released = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    assert (ready.fingerprint == as_released) == (fed == PUBLISHED)


@pytest.mark.parametrize(
    ("beside", "option", "value"),
    [
        ({"train": {"img_size": 160}, "test": {"img_size": 224}}, "side", 160),
        ({"pixel_mean": torch.tensor([103.5, 116.3, 123.7])}, "mean", (0.4,)),
    ],
)
def test_a_file_with_two_readings_asks(original, tmp_path, beside, option, value):
    torch.save({"model": original.state_dict(), **beside}, tmp_path / "a.pt")
    with pytest.raises(Mistake, match=f"--set {option}="):
        loaded(Pretrained(f"{NAME}@a.pt"), tmp_path)
    assert loaded(Pretrained(f"{NAME}@a.pt", **{option: value}), tmp_path)[1].details.outputs == 7


def test_a_training_keeps_the_normalisation_that_it_starts_with(original, tmp_path):
    torch.save({"model": original.state_dict(), "args": OTHER}, tmp_path / "a.pt")
    wanted, ready = loaded(model := Pretrained(f"{NAME}@a.pt"), tmp_path)
    started, rebuilt, older = (model.architecture.build((3, 32, 32), 7).eval() for _ in range(3))
    model.load_into(started, (3, 32, 32), 7, {model: ready})
    rebuilt.load_state_dict(started.state_dict())
    assert torch.equal(rebuilt(PIXELS), wanted(PIXELS))
    older.load_state_dict(under("inner.", original.state_dict()))
    assert torch.equal(older(PIXELS), original((PIXELS - 0.5) / 0.5))


@pytest.mark.parametrize("first", [torch.ones(96, 96), torch.ones(96)])
def test_a_head_of_several_layers_is_named_and_not_taken(original, tmp_path, first):
    state = {n.replace("fc.", "head.1."): t for n, t in original.state_dict().items()}
    torch.save(state | {"head.0.weight": first}, tmp_path / "a.pt")
    ready = loaded(Pretrained(f"{NAME}@a.pt"), tmp_path)[1]
    assert ready.details.outputs == 0
    assert "may be a classifier, but not matched: head.1" in ready.summary


def test_a_run_that_pooled_by_the_maximum(original, tmp_path):
    torch.save({"net": original.state_dict(), "args": {"gp": "max"}}, tmp_path / "a.pt")
    features = original.forward_features(PIXELS).amax((2, 3))
    network, _ = loaded(Pretrained(f"{NAME}@a.pt"), tmp_path)
    assert torch.equal(network.inner(PIXELS), original.fc(features))


def test_a_transformer_that_pools_its_patches(tmp_path):
    original = timm.create_model("test_vit", global_pool="avg", img_size=32).eval()
    torch.save({"model": original.state_dict(), "args": {"input_size": 32}}, tmp_path / "a.pt")
    network, ready = loaded(model := Pretrained("test_vit@a.pt"), tmp_path)
    assert torch.equal(network.inner(PIXELS), original(PIXELS))
    assert model.tested((3, 32, 32), {model: ready}, trained=False).inner.global_pool == "avg"
    with pytest.raises(Mistake, match="has avg pooling"):
        model.check(Architecture("timm/test_vit"), {model: ready})


@pytest.mark.parametrize(
    ("name", "repository"),
    [("rdnet_tiny", "naver-ai/rdnet_tiny.nv_in1k"), (NAME, "timm/test_resnet.r160_in1k")],
)
def test_timms_weights_are_sought_where_its_config_says(tmp_path, monkeypatch, name, repository):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    cached = tmp_path / f"models--{repository.replace('/', '--')}"
    for folder in ("refs", "snapshots/1"):
        (cached / folder).mkdir(parents=True)
    (cached / "refs/main").write_text("1")
    assert Pretrained(name).missing(tmp_path)
    (cached / "snapshots/1/pytorch_model.bin").touch()
    assert Pretrained(name).missing(tmp_path) is None


def test_timms_weights_at_an_address(original, site, tmp_path, monkeypatch):  # noqa: F811
    torch.save(original.state_dict(), site.folder / "w.pth")
    settings = replace(timm_settings(NAME), hf_hub_id=None, url=f"{site.url}w.pth", num_classes=7)
    monkeypatch.setattr("trainables.models.origins.timm_settings", lambda name: settings)
    assert Pretrained(NAME).missing(tmp_path)
    network, _ = loaded(Pretrained(NAME), tmp_path)
    assert torch.equal(network.inner.forward_features(PIXELS), original.forward_features(PIXELS))
    assert Pretrained(NAME).missing(tmp_path) is None


def test_a_function_that_normalises_is_not_normalised_twice_unasked(tmp_path):
    def normalising():
        return nn.Sequential(Normalize([0.5], [0.5]), nn.AdaptiveAvgPool2d(1), nn.Flatten())

    with pytest.raises(Mistake, match="--set mean=0 --set std=1"):
        loaded(Pretrained(normalising), tmp_path)
    network, _ = loaded(Pretrained(normalising, mean=(0,), std=(1,)), tmp_path)
    assert torch.equal(network.inner[0](PIXELS), normalising()(PIXELS))
    assert (network.mean.max(), network.std.min()) == (0, 1)


def test_a_function_that_moves_its_network_has_an_untrained_baseline(tmp_path):
    class OnACard(nn.Sequential):
        moved = True

        def cpu(self):
            self.moved = False
            return self

        def forward(self, pixels):
            assert not self.moved, "The pixels are on the host."
            return super().forward(pixels)

    model = Pretrained(lambda: OnACard(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 4)))
    untrained = model.tested((3, 32, 32), {model: model.prepare(tmp_path)}, trained=False)
    assert untrained(PIXELS).shape == (2, 4)


def test_a_key_chooses_among_networks_and_a_new_task_keeps_the_trunk(original, tmp_path):
    zeros = {name: 0 * tensor for name, tensor in original.state_dict().items()}
    torch.save({"model": zeros, "ema": original.state_dict()}, tmp_path / "a.pt")
    network, _ = loaded(Pretrained(f"{NAME}@a.pt#ema"), tmp_path, outputs=3)
    assert torch.equal(network.inner.forward_features(PIXELS), original.forward_features(PIXELS))
    assert network(PIXELS).shape == (2, 3)


def test_a_torchvision_network_whose_classifier_is_a_convolution(tmp_path):
    original = squeezenet1_1(num_classes=5).eval()
    torch.save(original.state_dict(), tmp_path / "a.pth")
    network, ready = loaded(Pretrained("torchvision/squeezenet1_1@a.pth"), tmp_path)
    assert torch.equal(network.inner(PIXELS), original(PIXELS))
    assert (ready.details.outputs, ready.details.feeding.shape) == (5, (3, 224, 224))


def test_a_function_of_the_users_is_named_as_random_until_it_has_weights(tmp_path):
    def small():
        return nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(12, 4))

    assert "2 of its tensors are random" in loaded(Pretrained(small), tmp_path)[1].summary
    torch.save((original := small()).state_dict(), tmp_path / "a.pt")
    network, ready = loaded(Pretrained(small, "a.pt", mean=(0, 0, 0), std=(2, 2, 2)), tmp_path)
    assert torch.equal(network(PIXELS), original(PIXELS / 2))
    assert "random" not in ready.summary
    with pytest.raises(Mistake, match=r"must return a torch\.nn\.Module, not int"):
        loaded(Pretrained(lambda: 3), tmp_path)


@pytest.mark.parametrize("classifies", [True, False])
def test_a_transformers_folder_is_fed_as_its_processor_says(tmp_path, classifies):
    library = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32}
    config = library.ViTConfig(**sizes, intermediate_size=8, id2label={0: "cat", 1: "dog"})
    original = (library.ViTForImageClassification if classifies else library.ViTModel)(
        config
    ).eval()
    original.save_pretrained(tmp_path / "vit")
    fed = {"size": {"height": 32, "width": 32}, "image_mean": [0.1] * 3, "image_std": [0.5] * 3}
    library.ViTImageProcessor(**fed).save_pretrained(tmp_path / "vit")
    network, ready = loaded(Pretrained(f"hf/{tmp_path / 'vit'}"), tmp_path)
    assert ready.details.classes == (("cat", "dog") if classifies else ())
    wanted = original((PIXELS - 0.1) / 0.5)
    if classifies:
        assert torch.allclose(network(PIXELS), wanted.logits, atol=1e-6)
    else:
        answer = network.inner.classifier(wanted.last_hidden_state[:, 0])
        assert torch.allclose(network(PIXELS), answer, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "said"),
    [("best.pt", "which architecture"), ("torchvision/vgg16", "@FILE"), ("a/b/c", "Name a model")],
)
def test_a_name_that_is_not_enough_says_what_to_write(name, said):
    with pytest.raises(Mistake, match=said):
        Pretrained(name)


def test_names_to_publish_keep_only_the_folders_that_tell_models_apart():
    models = ["timm/a@/home/me/one/best.pt", "timm/a@/home/me/two/best.pt#ema", "hf/owner/name"]
    assert [*short_names(models)] == ["timm/a@best.pt", "timm/a@best.pt#ema", "hf/owner/name"]
    models = ["/me/one/m.py:f@/me/w.pt", "/me/two/m.py:f@/me/w.pt", "hf//me/saved/vit"]
    assert [*short_names(models)] == ["one/m.py:f@me/w.pt", "two/m.py:f@me/w.pt", "hf/saved/vit"]
