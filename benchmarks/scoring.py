"""The shape tests of one model, against a plain batched forward pass over the same stimuli.

python -m benchmarks.scoring DATA [MODEL]
"""

import time
from pathlib import Path

import numpy as np
import torch
import typer
from PIL import Image

from benchmarks.spread import ratios, spread
from study import Trial
from trainables import EdgeAccuracy, Pretrained, ShapeBias, SilhouetteAccuracy, Tested
from trainables.allocator import keep_freed_memory

ROUNDS, BATCH = 3, 32


def main(data: Path, model: str = "timm/resnet18.a1_in1k") -> None:
    torch.set_num_threads(1)
    keep_freed_memory()  # For both sides, since it cannot be undone.
    config, tests = Tested(Pretrained(model)), [ShapeBias(), EdgeAccuracy(), SilhouetteAccuracy()]
    needed = [config.model, *(own for test in tests for own in (test.stimuli, test.people))]
    ready = {own: own.prepare(data) for own in needed}
    paths = [path for test in tests for path in test.stimuli.paths(ready[test.stimuli])]
    pixels = torch.from_numpy(np.stack([Image.open(own).convert("RGB") for own in paths]))
    network = config.model.network((3, 224, 224), 1000, ready).eval()
    plain, ours = [], []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        with torch.inference_mode():
            for batch in pixels.split(BATCH):
                network(batch.permute(0, 3, 1, 2) / 255)
        plain.append(time.perf_counter() - began)
        began = time.perf_counter()
        for test in tests:
            test(config, Trial(0, "cpu", ready))
        ours.append(time.perf_counter() - began)
    print(f"{len(paths):,} stimuli: plain {spread(plain)} s, ours {spread(ours)} s")
    print(f"ours / plain: {ratios(ours, plain)}")


if __name__ == "__main__":
    typer.run(main)
