"""What the store says of one point of a search."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from study.spec.search import Search
from study.spec.selection import Selection
from study.store.manifest import Cell
from study.store.states import WORST_FIRST, States
from study.store.tasks import graph_of

WITHOUT_A_VALUE = "without a value"


@dataclass(frozen=True)
class PointOutcome:
    state: str
    """The worst seed's state, or `WITHOUT_A_VALUE` if an objective is NaN or infinite."""
    objectives: list[float] | None = None
    """Each objective's mean over the seeds that it has had."""
    metrics: Mapping[str, float] | None = None
    """The metrics of a seed that lacks an objective altogether."""


def outcome_of(
    cell: Cell, search: Search, rule: Selection, seeds: int, states: States
) -> PointOutcome:
    graph = graph_of([cell], rule)
    found = [states.of_trial(graph[trial]) for trial in cell.trials]
    names = [state.name for state in found]
    # A failed seed does not end a point while another is still to come.
    open_ = [name for name in names if name in ("running", "waiting")]
    if (worst := min(open_ or names, key=WORST_FIRST.index)) != "done":
        return PointOutcome(worst)
    by_seed = []
    for record in filter(None, (state.record for state in found)):
        metrics = states.catalog.at_selected_epoch(record, cell.evaluations, cell.selection or rule)
        if not metrics.keys() >= search.objectives.keys():
            return PointOutcome(WITHOUT_A_VALUE, metrics=metrics)
        by_seed.append([metrics[name] for name in search.objectives])
    if not all(math.isfinite(value) for values in by_seed for value in values):
        return PointOutcome(WITHOUT_A_VALUE)
    means = [statistics.fmean(values) for values in zip(*by_seed, strict=True)]
    return PointOutcome("done" if len(cell.trials) == seeds else "waiting", means)
