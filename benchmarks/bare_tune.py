"""Empty trials on Tune alone, with reused workers. benchmarks.waiting runs it, on loopback."""

import os
import sys
from pathlib import Path

import ray
from ray import tune


def trainable(config: dict) -> None:
    if marker := os.environ.get("FIRST_STEP"):
        Path(marker).touch()
    tune.report({"score": config["index"]})


if __name__ == "__main__":
    ray.init(address="local")
    tune.Tuner(
        trainable,
        param_space={"index": tune.grid_search(list(range(int(sys.argv[2]))))},
        tune_config=tune.TuneConfig(reuse_actors=True),
        run_config=tune.RunConfig(storage_path=sys.argv[1], verbose=0),
    ).fit()
