"""All that a GPU has to show, in under 8 minutes: its tests, a small study, and its speeds.

    python -m benchmarks.gpu

It needs no Ray, no Polars and no network. Without a GPU it runs on the CPU.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import Mock, patch

import pyarrow.parquet as pq
import torch

ROOT = Path(__file__).parents[1]
LEAST_ACCURACY = 0.8
TESTS = " ".join(
    f"tests/trainables/test_{name}.py" for name in ("devices", "card", "augmentations")
)
# By name: the most seconds that it may take, and its arguments to Python.
PARTS = {
    "GPU tests": (150, f"-m pytest -q -rs --tb=short -p no:cacheprovider -n 8 {TESTS}"),
    "A small study, inline": (40, "-m benchmarks.gpu study"),
    "Training speed": (100, "-m benchmarks.training --rounds 1"),
    "Input speed": (60, "-m benchmarks.input --rounds 1 --brief"),
}


def small_study() -> None:
    from study.planning.planner import make_plans
    from study.planning.request import Request
    from study.running.inline import Inline
    from study.running.launcher import launch

    # The study's table and the terminal need Polars, which is too large to take to some machines.
    without_table = patch("study.store.table.StudyTable.update")
    with tempfile.TemporaryDirectory() as results, without_table:
        request = Request(results=results, inline=True)
        listener = Mock(failed=lambda task, failure: print(failure.summary, failure.traceback))
        plans = make_plans([ROOT / "benchmarks/spaces/small.py"], request)
        finished = launch(plans, listener, Inline())
        records = [json.loads(path.read_text()) for path in Path(results).glob("trials/*/*.json")]
        files = Path(results).glob("trials/*/*/*.parquet")
        scores = [pq.read_table(path)["value"][0].as_py() for path in files]
    devices = {record["device"] for record in records}
    print(f"{len(records)} trials on {', '.join(devices)}; accuracies {scores}")
    placed = all(name.startswith("cuda") == torch.cuda.is_available() for name in devices)
    sys.exit(0 if finished and placed and min(scores) > LEAST_ACCURACY else 1)


def main() -> None:
    where = torch.cuda.get_device_name() if torch.cuda.is_available() else "the CPU: no GPU found"
    print(f"torch {torch.__version__} on {where}", flush=True)
    outcomes, environment = {}, {**os.environ, "HF_HUB_OFFLINE": "1", "PYTHONUNBUFFERED": "1"}
    for name, (seconds, arguments) in PARTS.items():
        print(f"\n== {name}", flush=True)
        began, command = time.monotonic(), [sys.executable, *arguments.split()]
        try:
            status = subprocess.run(command, cwd=ROOT, env=environment, timeout=seconds).returncode
            word = "failed" if status else "passed"
        except subprocess.TimeoutExpired:
            word = "ran out of time"
        outcomes[name] = word, time.monotonic() - began
    print(
        "",
        *(f"{name}: {word}, {spent:.0f} s" for name, (word, spent) in outcomes.items()),
        sep="\n",
    )
    sys.exit(0 if all(word == "passed" for word, _ in outcomes.values()) else 1)


if __name__ == "__main__":
    small_study() if sys.argv[1:] == ["study"] else main()
