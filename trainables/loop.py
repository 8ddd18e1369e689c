"""The one training loop."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from study import Trial
from trainables import generators
from trainables.allocator import keep_freed_memory
from trainables.config import Training
from trainables.data.groups import balanced_draw, groups_of
from trainables.data.loading import Batches, load_images
from trainables.data.resident import ImageSet
from trainables.feed import epoch_batches
from trainables.models.network import logits_on, weights_to_keep
from trainables.probes.base import Scorer, accuracy
from trainables.probes.following import Follower
from trainables.step import Stepper


def train(config: Training, trial: Trial) -> None:
    """The bundled training loop, as a trainable. Its config is a `Training`."""
    keep_freed_memory()
    training = load_images(config.data, "train", trial, config.method.cues)
    balanced, grouped = (
        groups_of(training.attributes, by)[1] if by else None
        for by in (config.balance, config.method.grouped_by)
    )
    if config.works_on_host and isinstance(training, ImageSet):
        training = ImageSet(training.images.cpu(), training.labels.cpu())
    validation = load_images(config.data, "validation", trial)
    generators.seed_all(trial.seed)
    shape, outputs = config.shape(trial.data), config.outputs(trial.data)
    classes = config.classes(trial.data)
    group_count = 1 if grouped is None else grouped.max() + 1
    step = Stepper(config.network(trial), config, outputs, trial.device, group_count)
    follower = Follower(config, Scorer(step.result, trial))

    finished = 0
    if state := trial.restore():
        finished, follower.tables = state["epoch"], state.get("tables", [])
        step.restore(state)
        del state

    try:
        for epoch in range(finished + 1, config.epochs + 1):
            order = epoch_order(len(training), config.batch_size, trial.seed, epoch, balanced)
            train_epoch(step, training, order, config, epoch, trial.seed, grouped)
            loss, correct = step.take_sums()
            kept = weights_to_keep(step.result, shape, outputs, classes)
            metrics = {
                "loss": loss / len(order),
                "train_accuracy": correct / len(order),
                "val_accuracy": accuracy(logits_on(step.result, validation), validation),
                **follower.measure(epoch, kept),
            }
            trial.report(epoch, metrics, weights=kept)
            if epoch < config.epochs:
                trial.checkpoint({"epoch": epoch, "tables": follower.tables, **step.state()})
    finally:  # A trial that diverges or is stopped ends in `report`.
        follower.attach()


def train_epoch(
    step: Stepper,
    images: Batches,
    order: Tensor,
    config: Training,
    epoch: int,
    seed: int = 0,
    groups: np.ndarray | None = None,
) -> None:
    """Nothing in here reads a value from the device."""
    step.begin_epoch()
    steps = math.ceil(len(order) / config.batch_size)
    batches = epoch_batches(images, order, config, step.device, (seed, epoch))
    by_batch: Sequence[Tensor | None] = [None] * steps
    if groups is not None:
        by_batch = torch.from_numpy(groups)[order].to(step.device).split(config.batch_size)
    for index, (pixels, labels, versions) in enumerate(batches):
        rate = learning_rate(config, ((epoch - 1) * steps + index) / (config.epochs * steps))
        step(pixels, labels, rate, versions, by_batch[index])


def epoch_order(
    count: int, batch_size: int, seed: int, epoch: int, groups: np.ndarray | None = None
) -> Tensor:
    """Drawn afresh from seed and epoch, so that a resumed trial has no state to put back."""
    generator = np.random.default_rng([seed, epoch])
    order = generator.permutation(count) if groups is None else balanced_draw(groups, generator)
    # Batch normalisation cannot train on a last batch of one.
    return torch.from_numpy(order[:-1] if count % batch_size == 1 else order)


def learning_rate(config: Training, share_done: float) -> float:
    drops = sum(share_done >= share for share in config.drops)
    rate = config.learning_rate * config.drop_factor**drops
    if share_done < config.warmup:
        return rate * share_done / config.warmup
    since = (share_done - config.warmup) / (1 - config.warmup)
    return rate if config.schedule == "constant" else rate * (1 + math.cos(math.pi * since)) / 2
