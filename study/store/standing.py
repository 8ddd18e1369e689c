"""Where each trial of a stored study stands, read without its space file."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from study.store.catalog import Catalog
from study.store.manifest import Cell, Manifest

State = Literal["done", "diverged", "stopped", "running", "failed", "waiting"]


@dataclass(frozen=True)
class Standing:
    label: str
    state: State
    why: str = ""


def standings(manifest: Manifest, catalog: Catalog, running: list[str]) -> dict[str, Standing]:
    rules = manifest.trials
    catalog.prefetch(rules)
    evaluations: dict[str, set[str]] = defaultdict(set)
    for cell in manifest.cells:
        for trial in cell.trials:
            evaluations[trial].update(cell.evaluations.values())

    def standing(trial: str, label: str, stage: tuple[str, Standing] | None) -> Standing:
        if trial in running:
            return Standing(label, "running")
        record = catalog.result(trial, rules[trial])
        if record and record.status == "diverged":
            return Standing(label, "diverged")
        unfinished = [trial]
        if record:
            unscored = [e for e in evaluations[trial] if not catalog.score(record, e, rules[trial])]
            unfinished = [f"{trial}/{evaluation}" for evaluation in sorted(unscored)]
        for key in unfinished:
            if failure := catalog.failure(key):
                return Standing(label, "failed", failure.summary)
        if not record and stage and stage[1].state in ("failed", "diverged"):
            return Standing(label, "failed", f"its stage {stage[0]!r} {stage[1].state}")
        return Standing(label, "waiting" if unfinished else "done")

    found: dict[str, Standing] = {}
    for cell in manifest.cells:
        for seed, trial in zip(cell.seeds, cell.trials, strict=True):
            before = None
            for stage in reversed(cell.stages):
                key = cell.trial(seed, stage)
                found.setdefault(key, standing(key, f"stage {stage.name} seed={seed}", before))
                before = (stage.name, found[key])
            label = cell.trial_name(seed)
            own = Standing(label, "stopped") if cell.stopped else standing(trial, label, before)
            found.setdefault(trial, own)
    return found


def point_state(
    cell: Cell, manifest: Manifest, catalog: Catalog, trials: dict[str, Standing]
) -> State | Literal["without a value"]:
    """A search's point is done only if all its seeds are, each with finite objectives."""
    assert manifest.search
    worst_first: list[State] = ["stopped", "failed", "diverged", "running", "waiting", "done"]
    state = min((trials[trial].state for trial in cell.trials), key=worst_first.index)
    if state != "done":
        return state
    rule = manifest.rule(cell)
    for record in filter(None, (catalog.result(trial, rule) for trial in cell.trials)):
        metrics = catalog.at_selected_epoch(record, cell.evaluations, rule)
        if not all(math.isfinite(metrics.get(n, math.nan)) for n in manifest.search.objectives):
            return "without a value"
    return "done" if len(cell.trials) == manifest.seeds else "waiting"
