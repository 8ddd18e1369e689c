"""How a GPU is best used: CUDA graphs, trials packed on one card, and seeds fused into one model.

    python -m benchmarks.card [recipes] [packed] [fused]

Every figure is thousands of training images a second, in batches of 64, over three rounds.
"""

import copy
import multiprocessing
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from multiprocessing.synchronize import Barrier
from typing import Any
from unittest.mock import patch

import torch
from torch.nn import functional
from torch.profiler import ProfilerActivity, profile

import trainables as t
from benchmarks.spread import spread
from trainables.cuda_graphs import Replayer
from trainables.data.resident import ImageSet
from trainables.loop import train_epoch
from trainables.models.network import build_network
from trainables.optimisers import Optimiser
from trainables.step import Stepper

BATCH, ROUNDS, SHARING = 64, 3, (1, 4, 8)
DIGIT, SMALL_PHOTO, PHOTO = (1, 28, 28), (3, 64, 64), (3, 224, 224)
SVGG = t.Training((), t.SVGG(), learning_rate=0.01)
RESNET = replace(SVGG, model=t.SmallResNet())
RESNET_50 = replace(SVGG, model=t.Architecture("torchvision/resnet50"))
ALL_FIVE = (t.RandomCrop(), t.Flip(), t.ColourJitter(), t.Blur(), t.Noise())
# By name: the config, the pictures' shape, and the steps in a round.
RECIPES = {
    "sVGG, 28 px": (SVGG, DIGIT, 200),
    "Small ResNet, 64 px": (RESNET, SMALL_PHOTO, 100),
    "The same, with all five augmentations": (replace(RESNET, augment=ALL_FIVE), SMALL_PHOTO, 100),
    "The same, with STAR": (
        replace(RESNET, model=t.ThreeHeads(RESNET.model), method=t.Star()),
        SMALL_PHOTO,
        50,
    ),
    "Small ViT, 64 px": (replace(SVGG, model=t.SmallViT()), SMALL_PHOTO, 100),
    "ResNet-50, 224 px": (RESNET_50, PHOTO, 15),
    "The same, in bfloat16": (replace(RESNET_50, precision="bfloat16"), PHOTO, 15),
}
Epoch = Callable[[], object]


def random_images(shape: tuple[int, int, int], steps: int, versions: int = 1) -> ImageSet:
    stored = (BATCH * steps, *shape[1:], shape[0] * versions)
    pixels = torch.randint(256, stored, dtype=torch.uint8, device="cuda")
    return ImageSet(pixels, torch.randint(10, stored[:1], device="cuda"))


def warm_epoch(config: Any, shape: tuple[int, int, int], steps: int, graphs: bool) -> Epoch:
    images = random_images(shape, steps, 1 + len(config.method.cues))
    with nullcontext() if graphs else patch("trainables.step.can_replay", lambda *_: False):
        step = Stepper(build_network(config.model, shape, 10, "cuda"), config, 10, "cuda")
    order = torch.randperm(len(images))
    train_epoch(step, images, order, config, 1)
    return lambda: train_epoch(step, images, order, config, 1)


def seconds(epoch: Epoch) -> float:
    torch.cuda.synchronize()
    began = time.perf_counter()
    epoch()
    torch.cuda.synchronize()
    return time.perf_counter() - began


def speed(images: int, times: list[float]) -> str:
    return spread([images / taken / 1000 for taken in times], 1)


def recipes() -> None:
    print("Recipe | step by step | as CUDA graphs | kernels a step | the card's busy share in each")
    made = {}
    for name, (config, shape, steps) in RECIPES.items():
        ways = (False, True) if config.model.small else (False,)
        epochs = [warm_epoch(config, shape, steps, graphs) for graphs in ways]
        made[name] = epochs, [[seconds(epoch) for _ in range(ROUNDS)] for epoch in epochs]
    # Last, since launches stay slower once the profiler has run.
    for name, (epochs, times) in made.items():
        with profile(activities=[ProfilerActivity.CUDA]) as profiler:
            seconds(epochs[0])
        kernels = [event for event in profiler.key_averages() if event.self_device_time_total]
        busy, steps = (
            sum(kernel.self_device_time_total for kernel in kernels) / 1e6,
            RECIPES[name][2],
        )
        speeds = " | ".join(speed(BATCH * steps, taken) for taken in times)
        shares = ", ".join(f"{busy / sorted(taken)[ROUNDS // 2]:.0%}" for taken in times)
        print(name, speeds, sum(kernel.count for kernel in kernels) // steps, shares, sep=" | ")


def packed_trial(place: int, together: Barrier) -> None:
    torch.set_num_threads(1)
    for graphs in (False, True):
        epoch = warm_epoch(*RECIPES["sVGG, 28 px"], graphs)
        for sharing in SHARING:
            times = []
            for _ in range(ROUNDS):
                together.wait(60)
                began = time.perf_counter()
                if place < sharing:
                    seconds(epoch)
                together.wait(60)
                times.append(time.perf_counter() - began)
            if place == 0:
                images = sharing * BATCH * RECIPES["sVGG, 28 px"][2]
                way = "as CUDA graphs" if graphs else "step by step"
                print(f"{sharing} sVGG trials on the card, {way} | {speed(images, times)}")


def packed() -> None:
    """A process for each trial, as Ray gives them."""
    together = multiprocessing.get_context("spawn").Barrier(max(SHARING))
    torch.multiprocessing.spawn(packed_trial, (together,), max(SHARING))


def fused_epoch(seeds: int, steps: int) -> Epoch:
    """Each seed has its own weights and batches. `vmap` makes grouped convolutions of them."""
    networks = [build_network(t.SVGG(), DIGIT, 10, "cuda") for _ in range(seeds)]
    weights, statistics = torch.func.stack_module_state(networks)
    shell, replay = copy.deepcopy(networks[0]).to("meta"), Replayer()
    optimiser = Optimiser(list(weights.values()), SVGG)
    images = random_images(DIGIT, steps * seeds)

    def logits_of(state: Any, pixels: torch.Tensor) -> torch.Tensor:
        return torch.func.functional_call(shell, state, (pixels,))

    def step(pixels: torch.Tensor, labels: torch.Tensor) -> None:
        logits = torch.vmap(logits_of)((weights, statistics), pixels.unflatten(0, (seeds, -1)))
        (seeds * functional.cross_entropy(logits.flatten(0, 1), labels)).backward()
        with torch.no_grad():
            optimiser.step(SVGG.learning_rate)

    return lambda: [replay(step, *batch) for batch in images.batches(seeds * BATCH)]


def fused() -> None:
    for seeds in SHARING[1:]:
        (epoch := fused_epoch(seeds, 100))()
        times = [seconds(epoch) for _ in range(ROUNDS)]
        print(
            f"{seeds} sVGG seeds in one model, as CUDA graphs | {speed(seeds * BATCH * 100, times)}"
        )


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit(print("Left out: this needs a GPU."))
    torch.set_num_threads(1)
    for part in (packed, fused, recipes):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
