"""A stored study's effects."""

from analysis.results import Results
from analysis.statistics.effects import Effects, Run, effects_of
from study.spec.errors import Mistake, unknown

SEQUENTIAL = (
    "The results chose each cell's number of seeds (--until-decided). An effect uses the "
    "seeds that all of its cells have, and its interval is not adjusted for that choice."
)


def study_effects(results: Results, metric: str) -> Effects:
    manifest = results.manifest
    if not results.metrics:
        what = "winner's confirmation" if manifest.search else "trial"
        raise Mistake(f"No {what} of {manifest.study} has finished yet.")
    if metric not in results.metrics:
        raise unknown("metric", metric, results.metrics)
    runs: list[Run] = []
    for cell in manifest.cells:
        values = results.values(cell, metric)
        for seed, trial in zip(cell.seeds, cell.trials, strict=True):
            state = results.standings[trial].name
            lacking = f"without {metric}" if state == "done" else state
            why = "NaN or infinite" if seed in values else lacking
            runs.append((cell.levels, seed, values.get(seed), why))

    notes = [SEQUENTIAL] if manifest.sequential else []
    one_runs = {n for n, cell in enumerate(manifest.cells) if results.is_one_run(cell, metric)}
    return effects_of(manifest.factors, runs, notes, one_runs)
