"""A few timed steps, for an estimate before any trial of a kind has run."""

import statistics
import time
from dataclasses import replace

import torch

from study import PreparedData, Rehearsal
from trainables.allocator import keep_freed_memory
from trainables.config import Training
from trainables.models.network import build_network
from trainables.step import Stepper

WARM_UP_STEPS = 3
TIMED_STEPS = 10


def rehearse(config: Training, data: PreparedData) -> Rehearsal:
    keep_freed_memory()
    shape, outputs = config.shape(data), config.outputs(data)
    network = build_network(config.model, shape, outputs, "cpu")
    step = Stepper(network, replace(config, compiled=False), outputs, "cpu")
    config.method.begin_epoch(network)
    pixels = torch.rand(config.batch_size, *shape).repeat(1, 1 + len(config.method.cues), 1, 1)
    pixels = pixels.to(memory_format=torch.channels_last)
    labels = torch.randint(outputs, (config.batch_size,))
    times = []
    for _ in range(WARM_UP_STEPS + TIMED_STEPS):
        began = time.perf_counter()
        step(pixels, labels, 0.0)
        times.append(time.perf_counter() - began)
    kept = sum(tensor.nbytes for tensor in network.state_dict().values())
    units = config.batch_size * config.method.passes
    return Rehearsal(statistics.median(times[WARM_UP_STEPS:]) / units, kept)
