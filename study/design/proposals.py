"""Optuna, rebuilt from our records for each question, so that it holds no state to lose."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from study.spec.search import Range, Search
from study.store.searches import Values

RANDOM_RESULTS = 5
TRIES_BY_MODEL = 10
DIGITS_KEPT = 4

Objectives = Sequence[float] | None
"""None for a point that was stopped, diverged or failed."""

optuna.logging.set_verbosity(optuna.logging.ERROR)


def results_needed(search: Search, number: int) -> int:
    """How many of the first points must have ended before the one at this index is proposed.

    It sees these and no others, so neither timing nor an interruption changes the proposal.
    """
    known = number - search.parallel + 1
    return known if known >= RANDOM_RESULTS else 0


def propose(search: Search, points: list[Values], results: list[Objectives]) -> Values:
    """A point that differs from all these, of which the first ones have these results."""
    study = rebuilt(search, zip(points, results, strict=False))
    for running in points[len(results) :]:
        study.add_trial(_trial(search, running, state=TrialState.RUNNING))
    # One seed for the whole search would propose the first point again after each rebuilding.
    study.sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_RESULTS, seed=len(points))
    while True:
        # Among few distinct points, the model may keep returning to those that it knows.
        if len(study.get_trials(deepcopy=False)) == len(points) + TRIES_BY_MODEL:
            study.sampler = optuna.samplers.RandomSampler(seed=len(points))
        drawn = study.ask(_distributions(search)).params
        rounded = {name: _rounded(drawn[name], given) for name, given in search.ranges.items()}
        for values in (rounded, drawn):
            if values not in points:
                return values


def rebuilt(search: Search, ended: Iterable[tuple[Values, Objectives]]) -> optuna.Study:
    directions: Any = [
        "maximize" if sign > 0 else "minimize" for sign in search.objectives.values()
    ]
    study = optuna.create_study(directions=directions)
    for values, objectives in ended:
        state = TrialState.PRUNED if objectives is None else TrialState.COMPLETE
        study.add_trial(_trial(search, values, state=state, values=objectives))
    return study


def distinct_points(search: Search) -> float:
    def size(given: Range | list[Any]) -> float:
        if isinstance(given, list):
            return len(given)
        return given.high - given.low + 1 if given.integer else math.inf

    return math.prod(map(size, search.ranges.values()))


def _trial(search: Search, point: Values, **outcome: Any) -> optuna.trial.FrozenTrial:
    return optuna.trial.create_trial(params=point, distributions=_distributions(search), **outcome)


def _distributions(search: Search) -> dict[str, BaseDistribution]:
    def distribution(given: Range | list[Any]) -> BaseDistribution:
        if isinstance(given, list):
            return CategoricalDistribution(given)
        if given.integer:
            return IntDistribution(int(given.low), int(given.high), given.log)
        return FloatDistribution(given.low, given.high, given.log)

    return {factor: distribution(given) for factor, given in search.ranges.items()}


def _rounded(value: Any, given: Range | list[Any]) -> Any:
    """So that a level can be read, and typed into a grid that then reuses the trials."""
    if isinstance(given, list) or given.integer:
        return value
    width = min(value if given.log else math.inf, given.high - given.low)
    rounded = round(value, DIGITS_KEPT - 1 - math.floor(math.log10(width)))
    return float(min(max(rounded, given.low), given.high))
