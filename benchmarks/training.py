"""sVGG's training speed: our loop against a DataLoader loop, and each step in between.

    python -m benchmarks.training [--device cuda] [--steps] [--options]

It needs torch, torchvision and NumPy alone, so it runs from a checkout on a bare GPU machine.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import torch
from torch.utils.data import DataLoader

from benchmarks import plain
from benchmarks.spread import ratios, spread
from trainables import SVGG, Training
from trainables.allocator import keep_freed_memory
from trainables.data.resident import ImageSet
from trainables.loop import train_epoch
from trainables.models.network import build_network
from trainables.step import Stepper

# Each adds its change to all those before it.
STEPS = ["DataLoader", "resident", "channels-last", "pool first", "allocator", "fused SGD"]
OURS = {
    "ours": {},
    "ours, bfloat16": {"precision": "bfloat16"},
    "ours, compiled": {"compiled": True},
}


def plain_epoch(variant: str, images: ImageSet, device: str) -> Callable[[], object]:
    has = STEPS[: STEPS.index(variant) + 1]
    layout = torch.channels_last if "channels-last" in has else torch.contiguous_format
    if "allocator" in has:
        keep_freed_memory()
    network = plain.svgg("pool first" in has).to(device, memory_format=layout)
    optimiser = torch.optim.SGD(
        network.parameters(), 0.1, 0.9, weight_decay=0.002, fused="fused SGD" in has or None
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 10**6)
    on_host = plain.Images(images.images[..., 0].cpu(), images.labels.cpu())

    def epoch() -> object:
        batches = DataLoader(on_host, plain.BATCH, shuffle=True, pin_memory=device == "cuda")
        if "resident" in has:
            drawn = images.batches(plain.BATCH, torch.randperm(len(images), device=device))
            batches = ((pixels.clone(memory_format=layout), labels) for pixels, labels in drawn)
        return plain.train_epoch(network, batches, optimiser, schedule, device)

    return epoch


def our_epoch(variant: str, images: ImageSet, device: str) -> Callable[[], object]:
    keep_freed_memory()
    config = Training((), **OURS[variant])
    step = Stepper(build_network(SVGG(), (1, 28, 28), 10, device), config, 10, device)
    return partial(train_epoch, step, images, torch.randperm(len(images), device=device), config, 1)


def images_per_second(variant: str, device: str, count: int, threads: int) -> float:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    pixels = torch.randint(256, (count, 28, 28, 1), dtype=torch.uint8, device=device)
    images = ImageSet(pixels, torch.randint(10, (count,), device=device))
    epoch = (our_epoch if variant in OURS else plain_epoch)(variant, images, device)
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    epoch()
    wait()
    began = time.perf_counter()
    epoch()
    epoch()
    wait()
    return 2 * count / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--images", type=int, help="in an epoch")
    parser.add_argument("--steps", action="store_true", help="also time each step of the tuning")
    parser.add_argument("--options", action="store_true", help="also bfloat16, and compiled")
    parser.add_argument("--one", choices=[*STEPS, *OURS], help="print one variant's speed")
    given = parser.parse_args()
    count = given.images or (32_000 if given.device == "cuda" else 1280)
    if given.one:
        print(images_per_second(given.one, given.device, count, given.threads))
        return

    variants = [
        *STEPS[: None if given.steps else 1],
        *list(OURS)[: None if given.options or given.device == "cuda" else 1],
    ]
    speeds: dict[str, list[float]] = {variant: [] for variant in variants}
    for _ in range(given.rounds):
        for variant in variants:
            # A process each: the allocator's settings cannot be taken back.
            command = [sys.executable, "-m", "benchmarks.training", *sys.argv[1:], "--one", variant]
            speeds[variant].append(float(subprocess.check_output(command)))
    name = (
        torch.cuda.get_device_name() if given.device == "cuda" else f"{given.threads} CPU thread(s)"
    )
    print(
        f"torch {torch.__version__} on {name}; median (least to greatest) of {given.rounds} rounds"
    )
    for variant, measured in speeds.items():
        print(
            f"{variant:28} {spread(measured, 0)} images/s, {ratios(measured, speeds[STEPS[0]])} x"
        )


if __name__ == "__main__":
    main()
