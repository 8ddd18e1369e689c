import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from study import Mistake, Stage
from study.spec import torch_state
from tests.trainables.small import trained
from trainables import (
    APR,
    MLP,
    AugMix,
    AutoAugment,
    CutMix,
    Cutout,
    Mixup,
    Part,
    PatchGaussian,
    PublicPhotographs,
    Star,
    StarGate,
    TexturedShapes,
    ThreeHeads,
    Training,
    train,
)
from trainables.loop import learning_rate
from trainables.methods.policies import recombined
from trainables.models.feeding import IMAGENET_MEAN

PHOTOS = torch.from_numpy(PublicPhotographs(32).decode(None).splits["test"].images) / 255
LABELS = torch.arange(4)
SHAPES = TexturedShapes(40)
TINY = Training((Part(SHAPES),), MLP(width=8), epochs=1, batch_size=16, learning_rate=0.01)


@pytest.fixture(autouse=True)
def seeded():
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)


@pytest.fixture(scope="module")
def data():
    return {SHAPES: SHAPES.prepare(None)}


def copies(count, image=PHOTOS[0]):
    return image.repeat(count, 1, 1, 1), torch.zeros(count, dtype=torch.int64)


def test_cutout_blanks_one_square_that_may_overhang():
    pixels, labels = copies(400, torch.ones(3, 32, 32))
    cut, same = Cutout().augment(pixels, labels, 4)
    blank = cut[:, 0] != 1
    tall, wide = blank.any(2).sum(1), blank.any(1).sum(1)
    assert torch.equal(blank.sum((1, 2)), tall * wide)
    assert (tall.min(), tall.max(), same is labels) == (8, 16, True)
    assert blank.float().mean() == pytest.approx((14 / 32) ** 2, abs=0.01)
    assert cut.permute(0, 2, 3, 1)[blank].unique(dim=0).tolist() == [pytest.approx(IMAGENET_MEAN)]


def test_patch_gaussian_adds_noise_of_a_uniform_sigma_inside_its_square():
    pixels, labels = copies(400, torch.full((3, 32, 32), 0.5))
    noise = PatchGaussian(0.5, 0.5, 0.1).augment(pixels, labels, 4)[0] - 0.5
    assert (noise != 0).any(1).sum((1, 2)).max() == 16 * 16
    sigmas = torch.stack([image[image != 0].std() for image in noise])
    assert sigmas.quantile(torch.tensor([0.25, 0.5, 0.75])).tolist() == pytest.approx(
        [0.025, 0.05, 0.075], abs=0.008
    )
    assert PatchGaussian().augment(pixels, labels, 4)[0].aminmax() == (0, 1)


@pytest.mark.parametrize("method", [Mixup(alpha=5.0), CutMix(alpha=5.0)])
def test_a_label_is_mixed_as_its_image_is(method):
    one_colour_each = torch.eye(3)[:, :, None, None].repeat(1, 1, 32, 32)
    mixed, targets = method.augment(one_colour_each, torch.arange(3), 3)
    torch.testing.assert_close(mixed.mean((2, 3)), targets)
    assert 0 < targets.max() < 1
    assert (mixed.unique().tolist() == [0, 1]) == isinstance(method, CutMix)


def test_cutmix_leaves_its_share_of_batches_alone():
    plain = [CutMix(probability=0.25).augment(PHOTOS, LABELS, 4)[1] is LABELS for _ in range(200)]
    assert np.mean(plain) == pytest.approx(0.75, abs=0.1)


@pytest.mark.parametrize("method", [AutoAugment(), AugMix(severity=3), APR(probability=0.0)])
def test_each_image_gets_its_own_draw(method):
    changed = method.augment(*copies(20), 4)[0][-20:]
    assert len(changed.unique(dim=0)) > 10
    assert 0 <= changed.min() <= changed.max() <= 1
    assert method.augment(PHOTOS[:, :1], LABELS, 4)[0].shape[1:] == (1, 32, 32)


def test_augmix_keeps_the_clean_view_and_adds_12_times_the_js_divergence():
    inputs, targets = AugMix().augment(PHOTOS, LABELS, 4)
    assert (len(inputs), torch.equal(inputs[:4], PHOTOS)) == (12, True)
    logits = torch.randn(12, 4)
    p = logits.softmax(1).view(3, 4, 4)
    divergence = (p * (p / p.mean(0)).log()).sum(2).mean()
    expected = functional.cross_entropy(logits[:4], LABELS) + 12 * divergence
    torch.testing.assert_close(AugMix().criterion(logits, targets), expected)


def test_apr_keeps_an_images_phase_and_label_and_takes_anothers_amplitude():
    inputs, targets = APR(probability=1.0).augment(PHOTOS, LABELS, 4)
    first, mixed = np.fft.fftn(inputs.double().view(2, 4, 3, 32, 32), axes=(2, 3, 4))
    expected = np.roll(abs(first), 1, 0) * np.exp(1j * np.angle(first))
    assert np.quantile(abs(mixed - expected), 0.99) < 1e-3
    torch.testing.assert_close(recombined(PHOTOS, PHOTOS), PHOTOS)
    logits = torch.randn(8, 4)
    both = 2 * functional.cross_entropy(logits, LABELS.repeat(2))
    torch.testing.assert_close(APR().criterion(logits, targets), both)
    skipped = APR().criterion(logits[:4], targets)
    torch.testing.assert_close(skipped, 2 * functional.cross_entropy(logits[:4], LABELS))


@pytest.mark.parametrize(
    ("identical", "expected"),
    [(False, [[1, 1, 0], [1, 0, 1], [1, 1, 1]]), (True, [[1, 1, 1]] * 3)],
)
def test_each_head_of_star_learns_from_its_own_images(identical, expected):
    # Each version is one pixel in a place of its own, so a weight shows what reached it.
    versions = torch.eye(6).view(1, 6, 1, 6).repeat(200, 1, 1, 1)
    method = Star(identical=identical)
    inputs, targets = method.augment(versions, torch.zeros(200, dtype=torch.int64), 2)
    chosen = inputs.flatten(1).argmax(1).view(3, 200)
    assert [cue.unique().tolist() for cue in chosen] == [[0], [1, 2], [3, 4, 5]]
    network = ThreeHeads(MLP(layers=0)).build((1, 1, 6), 2)
    method.loss(network, inputs, targets)[1].backward()
    assert [(head.weight.grad[0, [0, 1, 3]] != 0).tolist() for head in network.heads] == expected
    assert network.gate.weight.grad is None


def test_the_gate_weighs_the_heads_probabilities():
    network = ThreeHeads(MLP(layers=0)).build((1, 1, 6), 5)
    nn.init.normal_(network.gate.weight)
    x = torch.randn(4, 6)
    each = torch.stack([head(x).softmax(1) for head in network.heads], dim=1)
    expected = (network.gate(x).softmax(1)[..., None] * each).sum(1)
    torch.testing.assert_close(network(x).exp(), expected)


def test_the_second_stage_changes_the_gate_and_nothing_else(data):
    heads = replace(TINY, model=ThreeHeads(TINY.model), method=Star(AugMix()))
    first = trained(heads, data)
    gate = replace(heads, method=StarGate(AugMix()), start=Stage("heads", train, heads))
    before, after = (
        torch_state.from_bytes(output.weights)["state"]
        for output in (first, trained(gate, data, start=first.weights))
    )
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"gate.weight", "gate.bias"}
    with pytest.raises(Mistake, match="trains ThreeHeads"):
        replace(TINY, method=Star()).check(data)


@pytest.mark.parametrize(
    "method", [Cutout(), PatchGaussian(), Mixup(5.0), CutMix(), AutoAugment(), AugMix(), APR()]
)
def test_a_method_changes_training_and_the_seed_decides_how(data, method):
    config = replace(TINY, method=method)
    assert trained(config, data) == trained(config, data) != trained(TINY, data)


def test_the_rate_drops_at_its_shares_of_training():
    config = replace(TINY, learning_rate=1.0, schedule="constant", drops=(0.6, 0.8))
    rates = [learning_rate(config, epoch / 100) for epoch in (0, 59, 60, 79, 80, 99)]
    assert rates == pytest.approx([1, 1, 0.1, 0.1, 0.01, 0.01])


def test_the_uncorrected_apr_is_refused():
    with pytest.raises(Mistake, match="was not the published method"):
        APR(corrected=False)
