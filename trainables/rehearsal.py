"""A few timed steps, for an estimate before any trial of a kind has run."""

import statistics
import time
from functools import cache
from pathlib import Path

import torch

from study import Rehearsal
from trainables.allocator import keep_freed_memory
from trainables.models.base import Shape
from trainables.models.network import build_network, freeze
from trainables.recipe import Recipe
from trainables.step import Stepper

WARM_UP_STEPS = 3
TIMED_STEPS = 10


@cache
def has_amx() -> bool:
    """Intel's matrix unit, which multiplies in bfloat16."""
    flags = Path("/proc/cpuinfo")
    return flags.exists() and "amx_bf16" in flags.read_text()


def rehearse(config: Recipe, shape: Shape, outputs: int) -> Rehearsal:
    keep_freed_memory()
    network, batch = build_network(config.model, shape, outputs, "cpu"), config.batch_size
    if config.frozen:
        freeze(network, shape)
    step = Stepper(network, config, outputs, "cpu")
    step.begin_epoch()
    pixels = torch.rand(batch, *shape).repeat(1, 1 + len(config.method.cues), 1, 1)
    pixels = pixels.to(memory_format=torch.channels_last)
    labels = torch.randint(outputs, (batch,))
    times = []
    for _ in range(WARM_UP_STEPS + TIMED_STEPS):
        began = time.perf_counter()
        step(pixels, labels, 0.0, groups=torch.zeros_like(labels))
        times.append(time.perf_counter() - began)
    kept = sum(tensor.nbytes for tensor in network.state_dict().values())
    units = batch * config.method.passes
    return Rehearsal(statistics.median(times[WARM_UP_STEPS:]) / units, kept)
