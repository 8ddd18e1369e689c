import argparse
import os
import shutil

import pytest
import timm
import torch
from safetensors.torch import save_file
from torch import nn
from torchvision.models import squeezenet1_1

from study import Mistake
from trainables import Pretrained, short_names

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
    "no counters": lambda state: {n: tensor for n, tensor in state.items() if "batches" not in n},
}


@pytest.mark.parametrize("how", [*SAVED, "safetensors"])
def test_a_checkpoint_as_people_save_one_gives_the_same_outputs(original, tmp_path, how):
    if how in SAVED:
        torch.save(SAVED[how](original.state_dict()), path := tmp_path / "a #1.pt")
    else:
        save_file(original.state_dict(), path := tmp_path / "a.safetensors")
    network, ready = loaded(Pretrained(f"timm/{NAME}@{path}"), tmp_path)
    assert torch.equal(network.inner(PIXELS), original(PIXELS))
    assert ready.details.outputs == 7


def test_no_code_in_a_checkpoint_runs(original, tmp_path):
    ran, whole = str(tmp_path / "ran"), tmp_path / "whole.pt"
    for refused in ({"hook": RunsCode(os.mkdir, ran), "net": original.state_dict()}, original):
        torch.save(refused, whole)
        with pytest.raises(Mistake, match="without running its code"):
            loaded(Pretrained(f"{NAME}@whole.pt"), tmp_path)
    hook = RunsCode(shutil.copy, str(whole), ran)
    torch.save({"hook": hook, "net": original.state_dict()}, tmp_path / "a.pt")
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
    assert (ready.details.outputs, ready.details.side) == (5, 224)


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
    assert ready.details[1:] == ((32, 2, ("cat", "dog")) if classifies else (32, 0, ()))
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
