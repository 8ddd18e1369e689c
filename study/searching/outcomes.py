"""What the store says of one point."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from study.design.proposals import Objectives
from study.planning.needs import Need, after_stage, assess
from study.planning.tasks import PlannedTrial
from study.spec.errors import Mistake, unknown
from study.spec.search import Search
from study.spec.selection import Curve, curve_of
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.manifest import Cell


@dataclass(frozen=True)
class PointOutcome:
    objectives: Objectives
    """Each one's mean over the seeds."""
    curve: Curve
    """The first objective at each epoch of the first seed."""
    failed: bool = False


def read_outcome(
    files: Files, search: Search, cell: Cell, trials: Mapping[str, PlannedTrial]
) -> PointOutcome | None:
    """None while one of its trials is left to run."""
    first = Catalog(files, cell.trials[0])
    record = first.shown(cell.trials[0], trials[cell.trials[0]].selection, cell.stopped)
    curve = curve_of(first.history(record), next(iter(search.objectives))) if record else []
    if cell.stopped:
        return PointOutcome(None, curve)
    needs = [_need(files, trials[key], trials) for key in cell.trials]
    if any(need.job for need in needs):
        return None
    if any(need.state != "done" for need in needs):
        return PointOutcome(None, curve, failed=any(need.failures for need in needs))
    by_seed = [_objectives(files, search, cell, trials[key]) for key in cell.trials]
    if None in by_seed:
        return PointOutcome(None, curve)
    means = [statistics.fmean(own) for own in zip(*filter(None, by_seed), strict=True)]
    return PointOutcome(means, curve)


def _need(files: Files, trial: PlannedTrial, trials: Mapping[str, PlannedTrial]) -> Need:
    catalog = Catalog(files, trial.id)
    if (need := assess(trial, catalog, set(), False)).job is None:
        return need
    # Every launch tries a lost trial again, but one that always crashes must not hold all up.
    for step in (None, *trial.evaluations):
        if (failure := catalog.failure(trial.key(step))) and failure.kind == "lost":
            return Need(failures={step: failure})
    if need.job.train and trial.start:
        return after_stage(trial.start, _need(files, trials[trial.start.trial], trials)) or need
    return need


def _objectives(files: Files, search: Search, cell: Cell, trial: PlannedTrial) -> Objectives:
    catalog = Catalog(files, trial.id)
    record = catalog.result(trial.id, trial.selection)
    assert record
    metrics = catalog.at_selected_epoch(record, cell.evaluations, trial.selection)
    for name in search.objectives:
        if name not in metrics:
            raise Mistake(
                f"{trial.label} lacks the search's objective. {unknown('metric', name, metrics)}"
            )
    values = [metrics[name] for name in search.objectives]
    return values if all(map(math.isfinite, values)) else None
