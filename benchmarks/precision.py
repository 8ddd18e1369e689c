"""Does bfloat16 change an answer? The demo of Figure 7, in both precisions and with paired seeds.

python -m benchmarks.precision [--device cuda] [--seeds 8] [--processes 2] [--emulate]

A processor with no bfloat16 unit is many times slower at it. --emulate then gives AMX's arithmetic
at the speed of float32: products of bfloat16 values are summed in float32, and rounded once.
"""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import stats
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from spaces.negatives_count import config
from study import Trial
from trainables import DIGIT_SELECTION, DIGITS, train

SETUP, PAIRS, PRECISIONS = DIGITS["demo"], (0, 10, 100, 1000, 4000), ("float32", "bfloat16")
PRODUCTS = {"convolution", "convolution_backward", "mm", "addmm"}


class SummedInFloat32(TorchDispatchMode):
    def __torch_dispatch__(
        self, function: Any, types: Any, given: Any = (), named: Any = None
    ) -> Any:
        if function.overloadpacket.__name__ not in PRODUCTS or given[0].dtype != torch.bfloat16:
            return function(*given, **(named or {}))
        result = function(*tree_map_only(torch.Tensor, torch.Tensor.float, given), **(named or {}))
        return tree_map_only(torch.Tensor, torch.Tensor.bfloat16, result)


@cache
def prepared() -> Any:
    torch.set_num_threads(1)
    return {source: source.prepare(Path()) for source in (SETUP.digits.source, SETUP.letters)}


def accuracy_and_seconds(
    device: str, emulate: bool, case: tuple[int, int, str]
) -> tuple[float, float]:
    pairs, seed, precision = case
    training = replace(config({"negatives": pairs}, "demo"), precision=precision)
    trial, began = Trial(seed, device, prepared(), selection=DIGIT_SELECTION), time.perf_counter()
    with SummedInFloat32() if emulate and precision == "bfloat16" else nullcontext():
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
    parser.add_argument("--emulate", action="store_true")
    given = parser.parse_args()
    prepared()
    cases = product(PAIRS, range(given.seeds), PRECISIONS)
    with ProcessPoolExecutor(given.processes, multiprocessing.get_context("spawn")) as pool:
        results = np.array(
            list(pool.map(partial(accuracy_and_seconds, given.device, given.emulate), cases))
        )
    print(f"On {given.device}: pairs | float32 | bfloat16 | difference [95%] | seconds a trial")
    for pairs, rows in zip(PAIRS, results.reshape(len(PAIRS), given.seeds, 2, 2), strict=True):
        (full, halved), seconds = rows[..., 0].T, np.median(rows[..., 1], axis=0).round(1)
        low, high = stats.ttest_rel(halved, full).confidence_interval()
        difference = f"{(halved - full).mean():.1f} [{low:.1f}, {high:.1f}]"
        print(pairs, f"{full.mean():.1f}", f"{halved.mean():.1f}", difference, seconds, sep=" | ")


if __name__ == "__main__":
    main()
