"""Why a verdict is what it is, or is to be read with care: as codes, and as sentences."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from study.spec.claims import LOOKS
from study.spec.errors import unknown
from study.spec.wording import count, duration, some
from study.store.manifest import cell_name

FAULTS_NAMED = 3
STOPS = {
    "cap": "it has had the last look that its launch allowed",
    "budget": "the launch ran out of its hours",
    "blocked": "a model diverged, did not learn or has no score",
    "futile": "its chance of a decision by the last look allowed is under 10%",
    "pictures": "it needs more test pictures, and not more seeds",
    "one_run": "its seeds change nothing",
}
COST = ", for about {seconds} more in trials."
REASONS = {
    # What is missing.
    "not_launched": "Run: {launch}",
    "no_study": "{study} has no results at this scale. Run: {launch}",
    "left_out": "Its cells are left out: {reason}.",
    "no_cell": "{study} has no cell with {levels}.",
    "failed": "Some of its trials failed. Mend the cause, and run: {again} --retry-failed",
    "unfinished": "Some of its trials have not finished. Run: {again}",
    "no_stage": "Its cells have no {metric} in a stage called {stage!r}.",
    "no_metric": "The cell {levels} has no {metric}.",
    "unknown_metric": "{among}",
    "no_shared_seed": "No seed has finished in all of the cells that the rule compares.",
    # What blocks it.
    "faults": "A model that the rule needs did not learn, or has no score: {faults}.",
    "diverged": "{trial} diverged",
    "not_finite": "{trial} has {metric} {value}",
    "no_floor": "{trial} has no {metric}",
    "under_floor": "{trial} has {metric} {value:.3g}, under {floor:g}",
    "unlike_sides": "Its sides hold different mixes of {factor}, so it would measure that factor "
    "too. Name the same levels of {factor} in both scores.",
    # What limits it.
    "one_run": "Seeds change nothing in {cells}: each is one run, with no spread over seeds to "
    "judge by. If it trains a model, draw its randomness from trial.seed.",
    "stopped": "It was stopped, as {stop}.",
    "late_rule": "The study had been launched with {seen} before this rule was chosen.",
    "chosen_seeds": "Results chose the number of some of its seeds, which this interval ignores.",
    "provisional": "Provisional: {n} of {planned} seeds.",
    "one_seed": "One seed gives no interval.",
    "no_width": "An interval has no width: every seed gives the same value.",
    "undefined": "A contrast is undefined: a ratio's term is not over 0, a sum overflows, "
    "or a score hangs on a few pictures.",
    "late_claim": "The rule was written or changed after the study had results.",
    "other_seeds": "Its cells ran on different seeds, which are paired in order.",
    "spans_versions": "Its seeds were made by more than one version of the code.",
    "seeds_added": "Seeds were added after {study} had results ({first}, now {now}).",
    "seeds_dropped": "Seeds were dropped after {study} had results ({first}, now {now}).",
    "search_changed": "The search of {study} was changed after a winner had been confirmed.",
    "override": "{study} ran with {name} set to {value}.",
    "stand_in": "{name} stands in for {other}.",
    "other_data": "{name} differs between {other} and {study}.",
    "unlike": "{warning}",
    # What would decide it.
    "needs_pictures": "The luck of the test pictures alone keeps it open. It needs more test "
    "pictures, and not more seeds.",
    "no_seeds": "More seeds cannot decide it.",
    "needs_seeds": "It needs {seeds} seeds or more" + COST,
    "enough_seeds": "About {seeds} seeds should decide it" + COST,
    "too_many_seeds": "It may take about {seeds:,} seeds, "
    + f"more than the {LOOKS[-1]} that the rule can use{COST}",
    "other_work": "Without --only, a launch also runs {trials} of other cells.",
    "add_seeds": "Run: {grow}",
    "no_forecast": "Its values are too large for a forecast. To add seeds: {grow}",
    "never_decided": "If the means and spreads stay as they are, no number of seeds will decide "
    "it. To see whether they do: {grow}",
}


@dataclass(frozen=True)
class Reason:
    code: str
    """A key of `REASONS`."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What its sentence names."""


def notes(reasons: Iterable[Reason], commands: Any) -> list[str]:
    """`commands` spells what to type next, as `analysis.commands.Commands` does."""
    spellings: dict[str, Callable[[Any], str]] = {
        "launch": lambda study: commands.launch(*study),
        "again": commands.again,
        "grow": commands.until_decided,
        "among": lambda metrics: str(unknown("metric", *metrics)),
        "faults": lambda faults: some(notes(faults, commands), FAULTS_NAMED, "; "),
        "cells": lambda cells: some(
            [c or "its cell" for c in dict.fromkeys(cells)], FAULTS_NAMED, "; "
        ),
        "levels": cell_name,
        "seconds": duration,
        "seen": lambda seeds: count(seeds, "seed"),
        "stop": lambda stop: STOPS.get(stop, ""),
        "trials": lambda trials: count(trials, "trial"),
    }

    def sentence(reason: Reason) -> str:
        spelled = {
            name: spellings[name](reason.facts[name]) for name in spellings & reason.facts.keys()
        }
        return REASONS[reason.code].format_map({**reason.facts, **spelled})

    return list(dict.fromkeys(map(sentence, reasons)))
