"""The one training loop."""

import math
import random

import numpy as np
import torch
from torch import Tensor

from study import Stage, Trial
from trainables.allocator import keep_freed_memory
from trainables.config import Training
from trainables.data.loading import Batches, load_side
from trainables.models.network import build_network, logits_on, start_from_kept, weights_to_keep
from trainables.probes.base import Scorer, accuracy
from trainables.probes.following import Follower
from trainables.step import Stepper


def train(config: Training, trial: Trial) -> None:
    keep_freed_memory()
    training = load_side(config.data, "train", trial, config.method.cues)
    validation = load_side(config.data, "validation", trial)
    for seed_generator in (torch.manual_seed, np.random.seed, random.seed):
        seed_generator(trial.seed)
    shape, outputs = config.shape(trial.data), config.outputs(trial.data)
    network = build_network(config.model, shape, outputs, trial.device)
    if isinstance(config.start, Stage):
        start_from_kept(network, outputs, trial.start_weights())
    elif config.start:
        config.start.load_into(network, shape, outputs, trial.data)
    step = Stepper(network, config, outputs, trial.device)
    follower = Follower(config.follow, Scorer(network, trial))

    finished = 0
    if state := trial.restore():
        finished, follower.tables = state["epoch"], state.get("tables", [])
        network.load_state_dict(state["network"])
        for velocity, saved in zip(step.velocities, state["velocities"], strict=True):
            velocity.copy_(saved)

    try:
        for epoch in range(finished + 1, config.epochs + 1):
            order = epoch_order(len(training), config.batch_size, trial.seed, epoch)
            train_epoch(step, training, order.to(trial.device), config, epoch)
            loss, correct = step.take_sums()
            metrics = {
                "loss": loss / len(order),
                "train_accuracy": correct / len(order),
                "val_accuracy": accuracy(logits_on(network, validation), validation.labels),
                **follower.measure(epoch),
            }
            trial.report(epoch, metrics, weights=weights_to_keep(network, shape, outputs))
            if epoch < config.epochs:
                state = {"network": network.state_dict(), "velocities": step.velocities}
                trial.checkpoint({"epoch": epoch, "tables": follower.tables, **state})
    finally:  # A trial that diverges or is stopped ends in `report`.
        follower.attach()


def train_epoch(
    step: Stepper, images: Batches, order: Tensor, config: Training, epoch: int
) -> None:
    """Nothing in here reads a value from the device."""
    config.method.begin_epoch(step.network)
    steps = math.ceil(len(order) / config.batch_size)
    for index, batch in enumerate(images.batches(config.batch_size, order), (epoch - 1) * steps):
        step(*batch, learning_rate(config, index / (config.epochs * steps)))


def epoch_order(count: int, batch_size: int, seed: int, epoch: int) -> Tensor:
    """Drawn afresh from seed and epoch, so that a resumed trial has no state to put back."""
    order = np.random.default_rng([seed, epoch]).permutation(count)
    # Batch normalisation cannot train on a last batch of one.
    return torch.from_numpy(order[:-1] if count % batch_size == 1 else order)


def learning_rate(config: Training, share_done: float) -> float:
    drops = sum(share_done >= share for share in config.drops)
    rate = config.learning_rate * config.drop_factor**drops
    return (
        rate if config.schedule == "constant" else rate * (1 + math.cos(math.pi * share_done)) / 2
    )
