"""What the store says of one point."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from study.errors import Mistake, unknown
from study.planning.needs import assess
from study.planning.tasks import PlannedTrial
from study.search import Search
from study.searching.proposals import Objectives
from study.selection import Curve, curve_of
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.manifest import Cell


@dataclass(frozen=True)
class PointOutcome:
    objectives: Objectives
    """Each one's mean over the seeds."""
    curve: Curve
    """The first objective at each epoch of the first seed."""


def read_outcome(
    files: Files, search: Search, cell: Cell, trials: Mapping[str, PlannedTrial]
) -> PointOutcome | None:
    """None while one of its trials is left to run."""
    first = Catalog(files, cell.trials[0])
    record = first.shown(cell.trials[0], trials[cell.trials[0]].selection, cell.stopped)
    curve = curve_of(first.history(record), next(iter(search.objectives))) if record else []
    if cell.stopped:
        return PointOutcome(None, curve)
    if any(_left_to_run(files, trials[key], trials) for key in cell.trials):
        return None
    by_seed = [_objectives(files, search, cell, trials[key]) for key in cell.trials]
    if None in by_seed:
        return PointOutcome(None, curve)
    means = [statistics.fmean(own) for own in zip(*filter(None, by_seed), strict=True)]
    return PointOutcome(means, curve)


def _left_to_run(files: Files, trial: PlannedTrial, trials: Mapping[str, PlannedTrial]) -> bool:
    """A trial whose stage failed or diverged will never run."""
    if (job := assess(trial, Catalog(files, trial.id), set(), False).job) is None:
        return False
    while job.train and trial.start:
        trial = trials[trial.start.trial]
        stage = assess(trial, Catalog(files, trial.id), set(), False)
        if stage.diverged or None in stage.failures:
            return False
    return True


def _objectives(files: Files, search: Search, cell: Cell, trial: PlannedTrial) -> Objectives:
    catalog = Catalog(files, trial.id)
    need = assess(trial, catalog, set(), False)
    if need.record is None or need.state != "done":
        return None
    epoch = catalog.selected_epoch(need.record, trial.selection)
    metrics = {} if epoch is None else catalog.history(need.record)[epoch]
    metrics |= catalog.scores(need.record, cell.evaluations, trial.selection)
    for name in search.objectives:
        if name not in metrics:
            raise Mistake(
                f"{trial.label} lacks the search's objective. {unknown('metric', name, metrics)}"
            )
    values = [metrics[name] for name in search.objectives]
    return values if all(map(math.isfinite, values)) else None
