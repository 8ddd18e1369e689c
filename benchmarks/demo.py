"""The demo's launch from a cold cache: its share of time inside trials, and the estimates.

python -m benchmarks.demo
"""

import json
import re
import tempfile
from pathlib import Path

from benchmarks.timing import timed
from study.running.cpus import usable_cpus


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        launch = ["-m", "study.launch", "negatives_count", "--results", folder / "results"]

        def estimate(*flags: object) -> str:
            return re.findall(r"about (.*?) at", timed(*launch, "--dry-run", *flags).printed)[0]

        rehearsed = estimate()
        first = timed(*launch, XDG_CACHE_HOME=str(folder / "cache"))
        records = [json.loads(path.read_text()) for path in folder.glob("results/trials/**/*.json")]
        inside = sum(record["seconds"] for record in records) / (first.seconds * usable_cpus())
        print(f"Launch: {first.seconds:.0f} s, {inside:.0%} of core time inside trials")
        print(f"  estimated from timed steps: {rehearsed}")

        other = ["--name", "shorter", "--set", "epochs=4"]
        learnt = estimate(*other)
        print(f"With 4 epochs: {timed(*launch, *other).seconds:.0f} s")
        print(f"  estimated from the first launch's trials: {learnt}")


if __name__ == "__main__":
    main()
