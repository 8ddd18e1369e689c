"""Balancing, GroupDRO and the groups' accuracies, each against a few plain lines."""

import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch
from torch.nn import functional

from study import Mistake, Overlap, Trial
from study.spec import torch_state
from study.spec.folds import FOLDS, folds_of
from tests.trainables.data.test_attributes import Birds
from tests.trainables.small import trained
from tests.trainables.test_devices import HostTensors
from trainables import (
    MLP,
    ByGroup,
    Flip,
    GroupDRO,
    MeanAccuracy,
    Mixup,
    Part,
    Softmax,
    Star,
    ThreeHeads,
    Training,
    View,
    WorstGroup,
    load_images,
    retrain_last_layer,
    train,
)
from trainables.data import loading
from trainables.data.groups import balanced_draw
from trainables.loop import epoch_order
from trainables.models.network import network_of
from trainables.step import Stepper

BIRDS, BY = Birds(("land", "water", "water", "water", "water")), ("label", "place")
PLAIN = Training((Part(BIRDS),), Softmax(), 3, 10, 0.01, weight_decay=0, schedule="constant")
ROBUST = replace(PLAIN, balance=BY, method=GroupDRO(BY, step_size=0.5))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return {BIRDS: BIRDS.prepare(tmp_path_factory.mktemp("data"))}


def test_a_loop_of_ones_own_gets_the_attributes(data):
    parts = [Part(BIRDS, 30), Part(BIRDS, 20, label_offset=2)]
    images = load_images(parts, "train", Trial(1, data=data))
    assert images.attributes["site"].tolist() == (images.rows % 5).tolist()
    assert images.attributes["label"].tolist() == images.labels.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_balanced_epoch_draws_groups_and_their_pictures_evenly(seed):
    random = np.random.default_rng(seed)
    groups = np.unique(random.geometric(0.5, random.integers(1, 200)), return_inverse=True)[1]
    order = balanced_draw(groups, random)
    assert len(order) == len(groups)
    assert np.ptp(np.bincount(groups[order], minlength=groups.max() + 1)) <= 1
    times = np.bincount(order, minlength=len(groups))
    assert all(np.ptp(times[groups == group]) <= 1 for group in set(groups))


@pytest.mark.parametrize("balance", [(), BY])
def test_group_dro_is_the_papers_update(data, balance):
    config, trial = replace(ROBUST, balance=balance), Trial(data=data)
    images = load_images(config.data, "train", trial)
    groups = 2 * images.labels + torch.from_numpy(images.attributes["place"] == "water")
    torch.manual_seed(0)
    network, weights, expected = config.network(trial), torch.ones(4) / 4, []
    optimiser = torch.optim.SGD(network.parameters(), 0.01, momentum=0.9)
    for epoch in (1, 2, 3):
        total, order = 0, epoch_order(96, 10, 0, epoch, groups.numpy() if balance else None)
        for rows, (pixels, labels) in zip(order.split(10), images.batches(10, order), strict=True):
            each = functional.cross_entropy(network(pixels), labels, reduction="none")
            losses = torch.stack([each[groups[rows] == g].mean().nan_to_num() for g in range(4)])
            weights = weights * (0.5 * losses.detach()).exp()
            weights /= weights.sum()
            optimiser.zero_grad()
            (loss := weights @ losses).backward()
            optimiser.step()
            total += loss.item() * len(rows)
        expected.append(total / 96)
    found = [metrics["loss"] for metrics in trained(config, data).history.values()]
    assert found == pytest.approx(expected, rel=1e-4)
    assert weights.max() > 0.3


@pytest.mark.parametrize(
    "change", [{}, {"augment": (Flip(),), "label_smoothing": 0.1}, {"method": Mixup()}]
)
def test_streamed_and_resumed_trainings_give_the_same_numbers(data, monkeypatch, change):
    config, saved = replace(ROBUST, **change), []
    whole, resumed = Trial(data=data), Trial(data=data)
    whole.checkpoint = lambda state: saved.append(
        torch_state.to_bytes([state, torch_state.generator_states()])
    )
    train(config, whole)
    resumed.resume = lambda: saved[0]
    train(config, resumed)
    assert resumed.output.history == {epoch: whole.output.history[epoch] for epoch in (2, 3)}
    monkeypatch.setattr(loading, "RESIDENT_BYTES", 0)
    assert trained(config, data).history == whole.output.history


def test_group_dro_compiles_to_the_same_losses(data):
    with torch.compiler.set_stance(force_backend="aot_eager"):
        compiled = trained(replace(ROBUST, compiled=True), data).history
    assert compiled[3] == pytest.approx(trained(ROBUST, data).history[3], rel=1e-4)


def test_a_step_of_group_dro_stays_on_the_device():
    step = Stepper(Softmax().build((3, 8, 8), 2).to("meta"), ROBUST, 2, "meta", 4)
    pixels, labels = torch.zeros(5, 3, 8, 8).to("meta"), torch.zeros(5).long().to("meta")
    with HostTensors() as copies:
        step(pixels, labels, 0.1, groups=labels)
    assert copies.seen == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"balance": "plaice"}, "Did you mean 'place'"),
        ({"balance": True}, "names of attributes"),
        ({"method": GroupDRO("colour")}, "Unknown attribute 'colour'"),
        ({"method": Star(GroupDRO(BY)), "model": ThreeHeads(MLP())}, "cannot share"),
    ],
)
def test_what_cannot_be_grouped_is_refused(data, change, message):
    with pytest.raises(Mistake, match=message):
        replace(PLAIN, **change).check(data)


def answers(config, trial, view):
    images = load_images([view.part], view.side, trial)
    pixels, _ = next(images.batches(len(images)))
    return images, network_of(config, trial)(pixels).argmax(1).numpy()


def test_the_groups_scores_and_their_folds_are_numpys(data):
    trial, view = Trial(data=data, start=trained(PLAIN, data).weights), View(Part(BIRDS, 90))
    images, answered = answers(PLAIN, trial, view)
    right, groups = answered == images.rows % 2, images.rows % 2 * 2 + (images.rows % 5 > 0)
    rows = Part(BIRDS).draw("train", 0, data)
    training = np.bincount(rows % 2 * 2 + (rows % 5 > 0))

    def expected(kept):
        each = np.array([right[kept & (groups == group)].mean() for group in range(4)])
        return {"worst": each.min(), "mean": each.mean(), "weighted": each @ training / 96}

    found = ByGroup(view, BY)(PLAIN, trial)
    assert found == pytest.approx(expected(True))
    assert len(set(found.values())) == 3
    for fold in range(FOLDS):
        without = {name: value.without[fold] for name, value in found.items()}
        assert without == pytest.approx(expected(folds_of(images.rows) != fold))
    assert WorstGroup(view, BY)(PLAIN, trial) == found["worst"]
    table = pl.read_parquet(io.BytesIO(trial.output.attachments["groups"]))
    assert table["group"][1] == "label=0, place=water"
    assert table["size"].to_list() == np.bincount(groups).tolist()
    assert table["training_size"].to_list() == training.tolist()


def test_a_group_without_pictures_is_named_and_leaves_no_weighted_mean(data):
    trial = Trial(data=data, start=trained(PLAIN, data).weights)
    scores = ByGroup(View(Part(BIRDS, 9)), ("place", "site"))
    said = scores.scored_on(data)[""].detail
    assert np.isfinite(scores(PLAIN, trial)["mean"].without).all()
    table = pl.read_parquet(io.BytesIO(trial.output.attachments["groups"]))
    empty = table.filter(size=0)
    assert (len(table), empty["accuracy"].null_count()) == (10, len(empty))
    assert "none is in ({}), ({}), ({}) or".format(*empty["group"]) in said
    on_water = ByGroup(View(Part(BIRDS, where={"place": "water"})), BY)
    assert np.isnan(on_water(PLAIN, trial)["weighted"])


def test_retraining_changes_the_last_layer_on_pictures_that_were_not_trained_on(data):
    follow = {"worst": WorstGroup(View(Part(BIRDS), "validation"), BY)}
    first = replace(PLAIN, model=MLP(1, 8), follow=follow)
    second, before = retrain_last_layer(first, BY), trained(first, data).weights
    after = trained(second, data, start=before).weights
    old, new = (torch_state.from_bytes(kept)["state"] for kept in (before, after))
    assert [name for name in old if not old[name].equal(new[name])] == ["4.weight", "4.bias"]
    views = View(first.data[0], "train"), View(second.data[0], "train"), second.follow["worst"].view
    drawn = [row for view in views for row in view.part.draw(view.side, 0, data)]
    assert sorted(drawn) == list(range(120))


def test_retraining_follows_no_view_of_the_pictures_that_it_trains_on(data):
    views = {"validation": View(Part(BIRDS), "validation"), "test": View(Part(BIRDS))}
    second = retrain_last_layer(replace(PLAIN, follow={"both": MeanAccuracy(views)}), BY)
    assert second.overlap("both/mean", [], data) == Overlap(0, "test pictures of " + BIRDS.name)
    assert second.follow["both"].views["test"] == views["test"]
