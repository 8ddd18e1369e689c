"""The second paper's models and evaluations."""

import math
from collections import Counter
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from study import Mistake, Trial
from study.spec import torch_state
from tests.trainables.small import trained
from trainables import (
    FGSM,
    PGD,
    Architecture,
    Canny,
    Conditions,
    CorruptionError,
    Corruptions,
    CueConflict,
    GroupAccuracy,
    Part,
    Pretrained,
    SmallResNet,
    TextureBias,
    TexturedShapes,
    ThreeHeads,
    TileShuffle,
    Training,
    View,
    load_images,
)
from trainables.models.network import weights_to_keep
from trainables.photographs import PHOTOS
from trainables.probes.conflict import bias_from, partners

SHAPES = TexturedShapes(800)
GROUPS = {"by texture": (0, 1, 2, 3), "by shape": (4, 5, 6, 7)}


@pytest.fixture(scope="module")
def data():
    return {source: source.prepare(None) for source in (SHAPES, Corruptions(SHAPES))}


@pytest.mark.parametrize("family", ["ResNet", "AlexNet", "VGG", "ViT"])
def test_each_family_builds_at_each_scale_with_or_without_three_heads(family):
    millions = {"ResNet": 23.8, "AlexNet": 57.5, "VGG": 134.8, "ViT": 85.9}[family]
    for scale, setup in PHOTOS.items():
        model, shape = setup.models[family][0], (3, setup.side, setup.side)
        with torch.device("meta"):
            model.check(shape)
            plain, gated = (kind.build(shape, 128) for kind in (model, ThreeHeads(model)))
            assert (
                plain(torch.rand(2, *shape)).shape == gated(torch.rand(2, *shape)).shape == (2, 128)
            )
        size = sum(parameter.numel() for parameter in plain.parameters()) / 1e6
        assert size == pytest.approx(millions, abs=0.1) if scale == "paper" else size < 1
    with pytest.raises(Mistake, match="Did you mean 'resnet50'"):
        Architecture("torchvision/resnet-50").check(shape)


def test_pretrained_weights_fill_all_but_the_last_layer(data, tmp_path):
    weights = Pretrained("timm/test_resnet.r160_in1k")
    published = weights.architecture.build((3, 32, 32), 1000).inner.state_dict()
    (tmp_path / weights.name).mkdir(parents=True)
    save_file(published, tmp_path / weights.name / "model.safetensors")
    data = {**data, weights: weights.prepare(tmp_path)}
    config = Training((Part(SHAPES, 10),), weights.architecture, 1, learning_rate=0, start=weights)
    config.check(data)
    kept = torch_state.from_bytes(trained(config, data).weights)["state"]
    assert torch.equal(kept["inner.layer4.0.conv1.weight"], published["layer4.0.conv1.weight"])
    assert len(kept["inner.fc.bias"]) == 8
    gated = ThreeHeads(weights.architecture).build((3, 32, 32), 8)
    weights.load_into(gated, (3, 32, 32), 8, data)
    assert torch.equal(gated.trunk.inner.conv1[0].weight, published["conv1.0.weight"])
    with pytest.raises(Mistake, match="fits Architecture"):
        replace(config, model=SmallResNet()).check(data)


def learnt(data, *cue):
    config = Training((Part(SHAPES, operations=cue),), SmallResNet(), 4, 32, 0.05)
    return config, Trial(0, data=data, start=trained(config, data).weights)


def test_the_planted_cue_preference_is_recovered(data):
    edges, tiles = (
        GroupAccuracy((Part(SHAPES, operations=(cue,)),), GROUPS)(*learnt(data, cue))
        for cue in (Canny(), TileShuffle(8))
    )
    assert edges["by shape"] > 0.9 > 0.75 > edges["by texture"]
    assert tiles["by texture"] > 0.9 > 0.75 > tiles["by shape"]


def test_texture_bias_counts_the_answers_that_follow_each_picture(data, monkeypatch):
    trial, whole = Trial(data=data), ((TileShuffle(1), TileShuffle(1)),)
    known, labels = next(load_images([Part(SHAPES)], "test", trial).batches(80))

    def by_heart(pixels):
        return torch.eye(8)[labels[torch.cdist(pixels.flatten(1), known.flatten(1)).argmin(1)]]

    monkeypatch.setattr("trainables.probes.conflict.network_of", lambda *_: by_heart)
    for share in (0.0, 1.0):
        conflict = CueConflict(whole, shape_weight=1 - share, texture_weight=share)
        evaluation = TextureBias(Part(SHAPES), GROUPS, conflict=conflict)
        found = evaluation(Training((Part(SHAPES),)), trial)
        assert [(found[group], found[f"{group}_usable"]) for group in GROUPS] == [(share, 40)] * 2


def test_a_conflict_pairs_different_classes_of_one_group():
    labels = torch.arange(200) % 8
    members, other = (labels[places] for places in partners(labels, (1, 2, 5)))
    assert (len(members), set(other.tolist())) == (75, {1, 2, 5})
    assert (members != other).all()


def test_texture_bias_is_undefined_below_guessing():
    counts = Counter(shown=2000, shape=8, texture=39)
    assert bias_from(counts, 0.02) == {"": 39 / 47, "_usable": 47, "_usable_share": 0.0235}
    assert math.isnan(bias_from(counts, 2 / 22)[""])
    assert math.isnan(bias_from(Counter(shown=5), 0)[""])


def test_corruption_error_scores_each_head_alone_and_reports_the_gate(data):
    model = ThreeHeads(SmallResNet())
    network = model.build((3, 32, 32), 8)
    for answer, head in enumerate(network.heads):
        head.weight.data.zero_()
        head.bias.data = 9 * torch.eye(8)[answer]
    network.gate.bias.data = torch.tensor([0.2, 0.7, 0.1]).log()
    trial = Trial(
        0, data=data, start=torch_state.to_bytes(weights_to_keep(network, (3, 32, 32), 8))
    )
    evaluation = CorruptionError(
        Part(SHAPES, 2, classes=(1,)), Conditions(Corruptions(SHAPES), (1, 5))
    )
    found = evaluation(Training((), model), trial)
    names = ("error", "shape_head_error", "texture_head_error", "texture_head_weight")
    for kind in ("clean", "fog", "blurs", "mean"):
        assert [found[f"{kind}_{name}"] for name in names] == pytest.approx([0, 1, 0, 0.7])


@pytest.mark.parametrize("attack", [FGSM, PGD])
def test_an_attack_on_a_linear_model_finds_the_known_worst_case(attack):
    torch.manual_seed(0)
    network, pixels = nn.Sequential(nn.Flatten(), nn.Linear(48, 2)), torch.rand(5, 3, 4, 4)
    toward_wrong = (network[1].weight[1] - network[1].weight[0]).sign().view(3, 4, 4)
    attacked = attack(View(Part(SHAPES)), 0.1).perturb(
        network, pixels, torch.zeros(5, dtype=torch.int64), torch.Generator()
    )
    torch.testing.assert_close(attacked, (pixels + 0.1 * toward_wrong).clamp(0, 1))
