"""The shape tests of one model, against a plain batched forward pass over the same stimuli.
Before that, what folds add to the scoring of 1,000 digits by sVGG.

python -m benchmarks.scoring DATA [MODEL]
"""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import typer
from PIL import Image

from benchmarks.spread import ratios, spread
from study import Trial
from study.store.parquet import folds_to_bytes
from trainables import (
    Accuracy,
    EdgeAccuracy,
    MlxtendDigits,
    NegativeKL,
    Part,
    Pretrained,
    Probe,
    ShapeBias,
    SilhouetteAccuracy,
    Tested,
    Training,
    View,
)
from trainables.allocator import keep_freed_memory
from trainables.probes.base import Scorer, measured

ROUNDS, BATCH = 3, 32


@dataclass(frozen=True)
class Confidence(Probe):
    """A user's, which is measured again without each fold."""

    def measure(self, scorer: Scorer) -> float:
        return scorer.logits(self.view).softmax(1).amax(1).mean().item()


def folds() -> None:
    """An upper bound: all that a probe does once the outputs are there, and making its file."""
    part = Part(digits := MlxtendDigits())
    trial = Trial(0, "cpu", {digits: digits.prepare(Path())})
    scorer = Scorer(Training((part,)).network(trial), trial)
    for probe in (kind(View(part)) for kind in (Accuracy, NegativeKL, Confidence)):
        shares = []
        for _ in range(3 * ROUNDS):
            scorer.weights_changed()
            began = time.perf_counter()
            probe.measure(scorer)
            scored = time.perf_counter()
            stored = folds_to_bytes({1: {"score": measured(probe, scorer)}})
            shares.append(100 * (time.perf_counter() - scored) / (scored - began))
        print(f"{type(probe).__name__}: folds add {spread(shares)}%, and {len(stored):,} bytes")


def main(data: Path, model: str = "timm/resnet18.a1_in1k") -> None:
    torch.set_num_threads(1)
    keep_freed_memory()  # For both sides, since it cannot be undone.
    folds()
    config, tests = Tested(Pretrained(model)), [ShapeBias(), EdgeAccuracy(), SilhouetteAccuracy()]
    needed = [config.model, *(source for test in tests for source in (test.stimuli, test.people))]
    ready = {source: source.prepare(data) for source in needed}
    paths = [path for test in tests for path in test.stimuli.paths(ready[test.stimuli])]
    pixels = torch.from_numpy(np.stack([Image.open(path).convert("RGB") for path in paths]))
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
