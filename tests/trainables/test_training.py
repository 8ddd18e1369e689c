import copy
from dataclasses import dataclass, replace

import polars as pl
import pytest
import torch
from torch import nn
from torch.nn import functional

import analysis
from study import Mistake, Stage, Trial
from study.spec import torch_state
from tests.trainables.small import DIGITS, SMALL, TEST, TINY, trained
from trainables import (
    MLP,
    SVGG,
    Accuracy,
    Model,
    NegativeKL,
    Part,
    RandomImages,
    Softmax,
    ThreeHeads,
    View,
    load_model,
    train,
)
from trainables.data.loading import load_images
from trainables.loop import epoch_order
from trainables.models.network import build_network
from trainables.probes.base import Scorer


@pytest.fixture(scope="module")
def data():
    return {DIGITS: DIGITS.prepare(None)}


def papers_svgg(batch_norm):
    """Footnote 1 of the paper, layer for layer."""

    def block(layer, norm, width):
        return [layer, *([norm(width)] if batch_norm else []), nn.ReLU()]

    layers, bias = [], not batch_norm
    for inputs, width in ((1, 16), (16, 32), (32, 48)):
        layers += block(nn.Conv2d(inputs, width, 3, padding=1, bias=bias), nn.BatchNorm2d, width)
        layers += block(nn.Conv2d(width, width, 3, padding=1, bias=bias), nn.BatchNorm2d, width)
        layers.append(nn.MaxPool2d(2))
    layers += [nn.Flatten(), *block(nn.Linear(432, 128, bias), nn.BatchNorm1d, 128)]
    layers += block(nn.Linear(128, 128, bias), nn.BatchNorm1d, 128)
    return nn.Sequential(*layers, nn.Linear(128, 10))


def plain_loop(network, config, data, channels_last):
    """What anyone would write: torch's optimiser and schedule, and no tuning."""
    images = load_images(config.data, "train", Trial(0, "cpu", data))
    pixels, labels = images.images.permute(0, 3, 1, 2) / 255, images.labels
    if channels_last:
        network.to(memory_format=torch.channels_last)
    else:
        pixels = pixels.clone(memory_format=torch.contiguous_format)
    optimiser = torch.optim.SGD(
        network.parameters(),
        config.learning_rate,
        config.momentum,
        weight_decay=config.weight_decay,
    )
    steps = config.epochs * -(-len(labels) // config.batch_size)
    schedule, losses = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps), []
    for epoch in range(1, config.epochs + 1):
        total = 0
        for rows in epoch_order(len(labels), config.batch_size, 0, epoch).split(config.batch_size):
            optimiser.zero_grad()
            loss = functional.cross_entropy(network(pixels[rows]), labels[rows])
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item() * len(rows)
        losses.append(total / len(labels))
    return losses


@pytest.mark.parametrize("batch_norm", [True, False])
@pytest.mark.parametrize(
    ("channels_last", "dtype"), [(True, torch.float32), (False, torch.float64)]
)
def test_the_loop_computes_what_a_plain_loop_on_the_papers_network_does(
    data, batch_norm, channels_last, dtype, request
):
    """Memory formats round differently and training amplifies that, hence doubles between them."""
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(dtype)
    config, tolerance = replace(TINY, model=SVGG(batch_norm=batch_norm)), 1e-6
    output = trained(config, data)
    torch.manual_seed(0)
    reference = papers_svgg(batch_norm)
    losses = plain_loop(reference, config, data, channels_last)
    assert [metrics["loss"] for metrics in output.history.values()] == pytest.approx(
        losses, tolerance
    )
    kept = torch_state.from_bytes(output.weights)["state"].values()
    for ours, theirs in zip(kept, reference.state_dict().values(), strict=True):
        torch.testing.assert_close(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("model", [SVGG(), SVGG(False, weights="glorot"), MLP(2, 50), Softmax()])
def test_every_model_tells_zeros_from_ones(data, model):
    config = replace(SMALL, data=(Part(DIGITS, 400, classes=(0, 1)),), model=model, batch_size=16)
    assert trained(config, data).history[2]["val_accuracy"] > 0.9


def test_a_trial_depends_on_its_config_and_seed_alone(data):
    config = replace(TINY, model=SVGG(dropout=0.5), follow={"kl": NegativeKL(View(*TINY.data))})
    first = trained(config, data)
    other_seed = trained(config, data, seed=1)
    trained(replace(TINY, model=MLP(), epochs=1), data)
    assert trained(config, data) == first != other_seed
    assert trained(replace(config, follow={}), data).weights == first.weights


def test_the_worker_undoes_what_an_earlier_trial_set(lab):
    lab.write(
        "a.py",
        """
        import random, numpy, torch

        @dataclass(frozen=True)
        class Config:
            place: int = 0

        def train(config, trial):
            weight = torch.rand(1, requires_grad=True)
            (weight * random.random() * numpy.random.rand()).backward()
            trial.report(1, {"value": weight.item() + weight.grad.item()})
            if config.place == 0:
                torch.set_default_dtype(torch.float64)
                torch.set_grad_enabled(False)

        space = Space(train, Config(), grid(place=[0, 1]))
        """,
    )
    lab.run("a.py")
    first, second = lab.selected("a", "value")
    assert first == second


def test_a_last_batch_of_one_does_not_break_batch_norm(data):
    assert trained(replace(SMALL, data=(Part(DIGITS, 41),), epochs=1), data).history[1]["loss"] > 0


def test_probes_match_their_definitions_and_leave_the_network_alone(data):
    torch.manual_seed(0)
    network = SVGG().build((1, 28, 28), 10)
    network[-1].weight.data *= 300
    before = copy.deepcopy(network.state_dict())
    scorer = Scorer(network, Trial(0, "cpu", data))
    accuracy, kl = Accuracy(TEST.negated()).measure(scorer), NegativeKL(TEST).measure(scorer)
    pixels, labels = next(scorer.images(TEST).batches(100))
    with torch.no_grad():
        p, q = network.eval()(pixels).softmax(1), network(1 - pixels).softmax(1)
    assert accuracy == (q.argmax(1) == labels).sum().item() / 100
    assert kl == pytest.approx((p * (p / q).log()).sum(1).mean().item(), rel=1e-3)
    assert kl != pytest.approx((q * (q / p).log()).sum(1).mean().item(), rel=1e-3)
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


def test_a_stage_with_other_labels_passes_on_all_but_its_last_layer(data):
    first = trained(replace(TINY, data=(Part(DIGITS, 40, label_offset=10),)), data)
    frozen = replace(TINY, learning_rate=0.0, start=Stage("first", train, TINY))
    before = torch_state.from_bytes(first.weights)["state"]
    after = torch_state.from_bytes(trained(frozen, data, start=first.weights).weights)["state"]
    assert torch.equal(before["0.weight"], after["0.weight"])
    assert [len(list(state.values())[-1]) for state in (before, after)] == [20, 10]


class Convolutional(Model):
    def build(self, shape, outputs):
        layers = [nn.Conv2d(1, 4, 14, 14), nn.Conv2d(4, outputs, 2), nn.BatchNorm2d(outputs)]
        return nn.Sequential(*layers, nn.Flatten())


@pytest.mark.parametrize(
    ("model", "passed_on"),
    [(ThreeHeads(MLP(width=10, batch_norm=False)), "trunk."), (Convolutional(), "0.")],
)
def test_every_output_layer_starts_afresh_after_a_stage_with_other_labels(data, model, passed_on):
    config = replace(SMALL, model=model, epochs=1)
    first = trained(replace(config, data=(Part(DIGITS, 160, label_offset=10),)), data)
    frozen = replace(config, learning_rate=0.0)
    staged = trained(
        replace(frozen, start=Stage("first", train, config)), data, start=first.weights
    )
    before, fresh, after = (
        torch_state.from_bytes(output.weights)["state"]
        for output in (first, trained(frozen, data), staged)
    )
    for name, _ in model.build((1, 28, 28), 10).named_parameters():
        assert after[name].equal((before if name.startswith(passed_on) else fresh)[name]), name


def test_a_mix_of_different_shapes_is_a_mistake(data):
    colour = RandomImages(10, (3, 32, 32))
    with pytest.raises(Mistake, match="different shapes"):
        replace(SMALL, data=(*SMALL.data, Part(colour))).check(
            {**data, colour: colour.prepare(None)}
        )


def test_a_kept_model_gives_its_stored_accuracy_and_predictions(lab, data):
    lab.write(
        "a.py",
        """
        from trainables import *

        test = Accuracy(View(Part(MlxtendDigits(), 100)), keep_predictions=True)
        config = Training((Part(MlxtendDigits(), 300),), MLP(width=20), epochs=2)
        space = Space(train, config, grid({"model.layers": [2]}), evaluations={"test": test})
        """,
    )
    lab.run("a.py")
    trial = lab.table("a")["trial"][0]
    pixels, labels = next(load_images([TEST.part], "test", Trial(data=data)).batches(100))
    predicted = load_model(trial, lab.results)(pixels).argmax(1)
    assert lab.selected("a", "test") == [(0, (predicted == labels).sum().item() / 100)]
    stored = analysis.load_attachments("a", "predictions", lab.results)[trial, "test"]
    assert stored["predicted"].to_list() == predicted.tolist()


def test_weights_are_not_loaded_into_a_model_that_was_edited_since(lab):
    source = """
        from torch import nn
        from trainables import *

        @dataclass(frozen=True)
        class Linear(Model):
            def build(self, shape, outputs):
                return nn.Sequential(nn.Flatten(), nn.Linear(784, outputs), nn.ReLU())

        space = Space(train, Training((Part(RandomImages(20)),), Linear()), grid(epochs=[1]))
        """
    lab.write("a.py", source)
    lab.run("a.py")
    trial = lab.table("a")["trial"][0]
    assert load_model(trial, lab.results, model=Softmax())[1].weight.shape == (10, 784)
    lab.edit("a.py", "nn.ReLU()", "nn.Tanh()")
    with pytest.raises(Mistake, match=r"Since these weights were trained, .*Linear"):
        load_model(trial, lab.results, model=Softmax())


def test_followed_predictions_give_each_probes_accuracy_at_each_epoch(lab):
    lab.write(
        "a.py",
        """
        from trainables import *

        test = View(Part(MlxtendDigits(), 100))
        follow = {"plain": Accuracy(test, True), "negative": Accuracy(test.negated(), True)}
        config = Training((Part(MlxtendDigits(), 300),), Softmax(), follow=follow)
        space = Space(train, config, grid(epochs=[3]))
        """,
    )
    lab.run("a.py")
    (kept,) = analysis.load_attachments("a", "predictions", lab.results).values()
    right = kept.group_by("metric", "epoch").agg((pl.col("label") == pl.col("predicted")).mean())
    reported = lab.table("a").filter(pl.col("metric").is_in(["plain", "negative"]))
    assert len(kept) == 2 * 3 * 100
    assert sorted(right.rows()) == sorted(reported.select("metric", "epoch", "value").rows())


def test_a_resumed_trial_keeps_the_predictions_of_its_earlier_epochs(data):
    config, saved = replace(SMALL, model=Softmax(), follow={"test": Accuracy(TEST, True)}), []
    whole, resumed = Trial(data=data), Trial(data=data)
    whole.checkpoint = lambda state: saved.append(torch_state.to_bytes(state))
    resumed.restore = lambda: torch_state.from_bytes(saved[0])
    train(config, whole)
    train(config, resumed)
    assert list(resumed.output.history) == [2]
    assert resumed.output.attachments == whole.output.attachments != {}


@dataclass(frozen=True)
class StridedPointwise(Model):
    def build(self, shape, outputs):
        return nn.Sequential(nn.Conv2d(3, 4, 1, 2), nn.Conv2d(4, outputs, 1, 2))


def test_a_narrow_strided_pointwise_convolution_gets_the_right_gradients():
    ours, plain = (
        build_network(StridedPointwise(), (3, 32, 32), 8, "cpu"),
        StridedPointwise().build((), 8),
    )
    plain.load_state_dict(ours.state_dict())
    pixels = torch.rand(24, 3, 32, 32)
    ours(pixels.to(memory_format=torch.channels_last)).square().mean().backward()
    plain(pixels).square().mean().backward()
    torch.testing.assert_close(
        *([p.grad for p in network.parameters()] for network in (ours, plain))
    )
