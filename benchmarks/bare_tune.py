"""Empty trials on Tune alone, with reused workers. benchmarks.scaling runs it, on loopback."""

import sys

import ray
from ray import tune


def trainable(config: dict) -> None:
    tune.report({"score": config["index"]})


if __name__ == "__main__":
    ray.init(address="local")
    tune.Tuner(
        trainable,
        param_space={"index": tune.grid_search(list(range(int(sys.argv[2]))))},
        tune_config=tune.TuneConfig(reuse_actors=True),
        run_config=tune.RunConfig(storage_path=sys.argv[1], verbose=0),
    ).fit()
