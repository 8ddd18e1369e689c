"""AdamW, warm-up, smoothing, EMA, a frozen trunk and `augment`."""

import copy
import math
import os
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torchvision.transforms import v2
from torchvision.transforms.v2.functional import resized_crop

from study import Mistake, Stage, Trial
from study.planning.identity import describe
from study.spec import torch_state
from tests.trainables.small import DIGITS, SMALL, trained
from trainables import (
    APR,
    MLP,
    AugMix,
    AutoAugment,
    Blur,
    ColourJitter,
    CutMix,
    Flip,
    Method,
    Mixup,
    Noise,
    Part,
    RandomCrop,
    SmallResNet,
    Star,
    StarGate,
    ThreeHeads,
    generators,
    load_images,
    train,
)
from trainables.augmentations import augmented
from trainables.data import loading
from trainables.data.resident import ImageSet
from trainables.feed import epoch_batches
from trainables.loop import epoch_order
from trainables.models.network import freeze

TINY = replace(SMALL, data=(Part(DIGITS, 60),), batch_size=16)
ADAMW = {"optimizer": "adamw", "learning_rate": 1e-3, "weight_decay": 0.05}
EVERY = {**ADAMW, "warmup": 0.3, "label_smoothing": 0.1, "ema": 0.8, "augment": (RandomCrop(0.5),)}


@pytest.fixture(scope="module")
def data():
    return {DIGITS: DIGITS.prepare(None)}


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def kept(output):
    return torch_state.from_bytes(output.weights)["state"]


def plain_loop(config, data):
    images = load_images(config.data, "train", Trial(0, "cpu", data))
    torch.manual_seed(0)
    network = config.model.build((1, 28, 28), 10).to(memory_format=torch.channels_last)
    last = [layer for layer in network.modules() if isinstance(layer, nn.Linear)][-1]
    learning, rate = (last if config.frozen else network).parameters(), config.learning_rate
    if config.optimizer == "adamw":
        optimiser = torch.optim.AdamW(learning, rate, weight_decay=config.weight_decay)
    else:
        optimiser = torch.optim.SGD(learning, rate, 0.9, weight_decay=config.weight_decay)
    steps = config.epochs * math.ceil(len(images) / config.batch_size)
    warm = config.warmup * steps
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda n: (
            n / warm if n < warm else (1 + math.cos(math.pi * (n - warm) / (steps - warm))) / 2
        ),
    )
    average = AveragedModel(network, None, None, get_ema_multi_avg_fn(config.ema), True)
    average.update_parameters(network)
    network.train(not config.frozen)
    for epoch in range(1, config.epochs + 1):
        order = epoch_order(len(images), config.batch_size, 0, epoch)
        for index, rows in enumerate(order.split(config.batch_size)):
            generators.seed_from([0, epoch, index])
            stored = images.images[rows].permute(0, 3, 1, 2)
            for crop in config.augment:
                pairs = zip(stored, crop.boxes(stored).long().tolist(), strict=True)
                stored = torch.stack([resized_crop(image, *box, [28, 28]) for image, box in pairs])
            logits = network(stored.contiguous(memory_format=torch.channels_last) / 255)
            optimiser.zero_grad()
            smoothing = config.label_smoothing
            functional.cross_entropy(
                logits, images.labels[rows], label_smoothing=smoothing
            ).backward()
            optimiser.step()
            schedule.step()
            average.update_parameters(network)
    return average.module.state_dict()


@pytest.fixture(scope="module")
def usual(data):
    return kept(trained(TINY, data))


@pytest.mark.parametrize(
    "change",
    [ADAMW, {"frozen": True}, *({name: EVERY[name]} for name in EVERY if name not in ADAMW)],
    ids=lambda change: next(iter(change)),
)
def test_each_setting_gives_the_weights_of_a_plain_loop(data, usual, change):
    config = replace(TINY, **change)
    ours, plain = kept(trained(config, data)), plain_loop(config, data)
    floats = [name for name in ours if ours[name].is_floating_point()]
    for name in floats:
        torch.testing.assert_close(ours[name], plain[name], atol=1e-4, rtol=1e-3)
    assert max((ours[name] - usual[name]).abs().max() for name in floats) > 1e-3


def test_frozen_moves_no_running_statistic(data):
    config = replace(TINY, frozen=True, ema=0.5)
    torch.manual_seed(0)
    before, after = config.network(Trial(0, "cpu", data)).state_dict(), kept(trained(config, data))
    assert [name for name in after if not after[name].equal(before[name])] == list(after)[-2:]


def test_frozen_leaves_the_layer_that_runs_last_to_learn():
    class HeadFirst(nn.Module):
        def __init__(self):
            super().__init__()
            self.head, self.body = nn.Conv2d(4, 2, 3), nn.Linear(3, 3)

        def forward(self, pixels):
            return self.head(self.body(pixels)).flatten(1)

    freeze(network := HeadFirst(), (4, 3, 3))
    learning = [name for name, parameter in network.named_parameters() if parameter.requires_grad]
    assert learning == ["head.weight", "head.bias"]


class Memory:
    saved = None

    def append(self, history):
        pass

    def save(self, state, output):
        self.saved = state, copy.deepcopy(output)

    def load(self):
        return self.saved


@pytest.mark.parametrize(("change", "cpus"), [({"method": AugMix()}, 2), ({"frozen": True}, 1)])
def test_a_trial_resumes_to_the_same_numbers(data, change, cpus, threads):
    threads(cpus)
    config, journal = replace(TINY, model=MLP(1, 16), **EVERY, **change), Memory()
    whole = trained(config, data, journal=journal)
    assert list(journal.saved[1].history) == [1]
    resumed = trained(config, data, journal=journal)
    assert (resumed.history, resumed.weights) == (whole.history, whole.weights)


@pytest.mark.parametrize(
    ("method", "streamed"),
    [(Method(), True), (AutoAugment(), False), (APR(), False), (Star(AugMix()), True)],
    ids=repr,
)
def test_the_step_gets_the_same_batches_from_any_number_of_workers(
    data, method, streamed, threads, monkeypatch
):
    monkeypatch.setattr(loading, "RESIDENT_SIDE", 0 if streamed else 128)
    model = ThreeHeads(MLP(1, 8)) if isinstance(method, Star) else MLP(1, 8)
    config = replace(
        TINY, data=(Part(DIGITS, 30),), epochs=1, model=model, method=method, augment=Flip()
    )
    loss = type(method).loss

    def inputs(cpus):
        seen = []
        threads(cpus)
        monkeypatch.setattr(
            type(method), "loss", lambda *given: seen.append(given[2]) or loss(*given)
        )
        trained(config, data)
        return torch.cat(seen)

    torch.testing.assert_close(inputs(1), inputs(2), atol=1e-5, rtol=0)


@pytest.mark.parametrize("method", [AugMix(), Star(AutoAugment())], ids=repr)
def test_a_policy_runs_in_the_workers_alone(data, method, threads, monkeypatch):
    policy, processes = type(method.ahead), []
    versions = policy.versions
    monkeypatch.setattr(
        policy, "versions", lambda *given: processes.append(os.getpid()) or versions(*given)
    )
    config = replace(TINY, epochs=1, model=ThreeHeads(MLP(1, 8)), method=method)
    threads(2)
    trained(config, data)
    assert processes == []
    threads(1)
    trained(config, data)
    assert processes == [os.getpid()] * 3


def test_a_policy_draws_anew_for_each_batch_epoch_and_seed():
    picture = torch.randint(256, (1, 8, 8, 3), dtype=torch.uint8)
    images = ImageSet(picture.repeat(8, 1, 1, 1), torch.zeros(8))
    config = replace(TINY, batch_size=4, method=AugMix(severity=9))

    def versions(*entropy):
        batches = epoch_batches(images, torch.arange(8), config, "cpu", entropy)
        return torch.stack([batch.versions for batch in batches])

    assert versions(0, 1).equal(versions(0, 1))
    assert len(torch.cat([versions(0, 1), versions(0, 2), versions(1, 1)]).unique(dim=0)) == 6


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    "change", [RandomCrop(), Flip(), ColourJitter(), Blur(), Noise()], ids=repr
)
def test_an_augmentation_is_drawn_for_each_image(change, channels):
    torch.manual_seed(0)
    alike = torch.randint(256, (1, 16, 16, channels), dtype=torch.uint8).repeat(12, 1, 1, 1)
    assert len(augmented(alike, [change], channels).unique(dim=0)) > 1
    assert augmented(alike, [replace(change, probability=0)], channels).equal(alike)


def test_the_settings_of_a_torchvision_transform_enter_the_id(data):
    def described(*transforms):
        return str(describe(replace(TINY, augment=transforms), data))

    narrow, wide, same = (
        v2.RandomApply([v2.RandomRotation(degrees)], 0.5) for degrees in (5, 50, 5)
    )
    assert described(narrow) == described(same) != described(wide)
    assert described(v2.RandomApply([v2.RandomRotation(5)], 0.9)) != described(narrow)


@pytest.mark.parametrize("method", [Mixup(), CutMix(), AugMix(), APR(), Star(Mixup())], ids=repr)
def test_smoothing_and_augment_combine_with_any_method(data, method):
    model = ThreeHeads(MLP(1, 8)) if isinstance(method, Star) else MLP(1, 8)
    config = replace(TINY, epochs=1, model=model, method=method, augment=(v2.RandomRotation(9),))
    (smoothed := replace(config, label_smoothing=0.3)).check(data)
    assert (
        0 < trained(smoothed, data).history[1]["loss"] != trained(config, data).history[1]["loss"]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"warmup": 5}, "warmup must be from 0 to under 1"),
        ({"ema": 1.0}, "ema must be"),
        ({"label_smoothing": -0.1}, "label_smoothing must be"),
        ({"augment": (v2.RandomCrop(20),)}, r"of the shape \(1, 28, 28\)"),
        ({"augment": (v2.Normalize([0.5], [0.5]),)}, "augment does not run"),
        ({"augment": (RandomCrop(0),)}, "least_area"),
        ({"model": ThreeHeads(TINY.model, features=True)}, "ResNet's last stage"),
    ],
)
def test_a_bad_recipe_is_refused_before_training(data, change, message):
    with pytest.raises(Mistake, match=message):
        replace(TINY, **change).check(data)


def test_stars_feature_variant_trains_a_stage_for_each_head_and_then_only_gate_and_classifier(data):

    heads = replace(TINY, epochs=1, model=ThreeHeads(SmallResNet(), True), method=Star())
    first = trained(heads, data)
    gate = replace(heads, method=StarGate(), start=Stage("heads", train, heads))
    before, after = kept(first), kept(trained(gate, data, start=first.weights))
    copies = [before[f"trunk.inner.layer4.{head}.0.conv2.weight"] for head in range(3)]
    assert len(torch.stack(copies).unique(dim=0)) == 3
    moved = {name.partition(".")[0] for name in after if not after[name].equal(before[name])}
    assert moved == {"gate", "classifier", "joined"}


OWN_LOOP = """
import torch
from trainables import MLP, Accuracy, MlxtendDigits, Model, Part, View, load_images

@dataclass(frozen=True)
class Config:
    data: tuple[Part, ...] = (Part(MlxtendDigits(), 500),)
    model: Model = MLP(1)
    rate: float = 0.01

def train(config, trial):
    called("trained")
    images = load_images(config.data, "train", trial)
    network = config.model.build(images.shape, 10)
    optimiser = torch.optim.Adam(network.parameters(), config.rate)
    for pixels, labels in images.batches(20, torch.randperm(len(images))):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(pixels), labels).backward()
        optimiser.step()
    trial.report(1, {"done": 1}, weights=network.state_dict())

space = Space(
    train, Config(), grid(rate=[0.01]), seeds=1,
    evaluations={"accuracy": Accuracy(View(Part(MlxtendDigits())))},
)
"""


def test_a_users_own_loop_has_the_bundled_data_models_and_probes(lab):
    lab.write("own.py", OWN_LOOP)
    lab.run("own.py")
    assert lab.selected("own", "accuracy")[0][-1] > 0.6


def test_a_probe_that_cannot_build_the_network_is_refused_in_the_plan(lab):
    lab.write("own.py", OWN_LOOP.replace("model", "kind"))
    with pytest.raises(Mistake, match="Give Config such a field"):
        lab.run("own.py")
    assert lab.calls() == []
