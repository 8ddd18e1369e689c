"""Does bfloat16 change an answer? The demo of Figure 7, in both precisions and with paired seeds.

python -m benchmarks.precision [--device cuda] [--seeds 8] [--processes 2]
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import stats

from spaces.negatives_count import config
from study import Trial
from trainables import DIGIT_SELECTION, DIGITS, train

SETUP, PAIRS, PRECISIONS = DIGITS["demo"], (0, 10, 100, 1000, 4000), ("float32", "bfloat16")


@cache
def prepared() -> Any:
    torch.set_num_threads(1)
    return {source: source.prepare(Path()) for source in (SETUP.digits.source, SETUP.letters)}


def accuracy_and_seconds(device: str, case: tuple[int, int, str]) -> tuple[float, float]:
    pairs, seed, precision = case
    training = replace(config({"negatives": pairs}, "demo"), precision=precision)
    trial, began = Trial(seed, device, prepared(), selection=DIGIT_SELECTION), time.perf_counter()
    train(training, trial)
    seconds, kept = (
        time.perf_counter() - began,
        Trial(seed, device, prepared(), start=trial.output.weights),
    )
    return 100 * float(SETUP.evaluations()["negative_accuracy"](training, kept)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--processes", type=int, default=2)
    given = parser.parse_args()
    prepared()
    cases = product(PAIRS, range(given.seeds), PRECISIONS)
    with ProcessPoolExecutor(given.processes, multiprocessing.get_context("spawn")) as pool:
        results = np.array(list(pool.map(partial(accuracy_and_seconds, given.device), cases)))
    print(f"On {given.device}: pairs | float32 | bfloat16 | difference [95%] | seconds a trial")
    for pairs, rows in zip(PAIRS, results.reshape(len(PAIRS), given.seeds, 2, 2), strict=True):
        (full, halved), seconds = rows[..., 0].T, np.median(rows[..., 1], axis=0).round(1)
        low, high = stats.ttest_rel(halved, full).confidence_interval()
        difference = f"{(halved - full).mean():.1f} [{low:.1f}, {high:.1f}]"
        print(pairs, f"{full.mean():.1f}", f"{halved.mean():.1f}", difference, seconds, sep=" | ")


if __name__ == "__main__":
    main()
