"""Showing each kind of failure once, in full, and its repeats as a count."""

import sys
import textwrap

from study.cli import output
from study.cli.command import command_line
from study.planning.needs import Need
from study.planning.tasks import PlannedTrial
from study.running.failures import group_of
from study.spec.wording import some
from study.store.records import Failure

NAMES_SHOWN = 4


class FailureLog:
    def __init__(self) -> None:
        self._groups: dict[tuple[str, ...], tuple[Failure, dict[str, str]]] = {}

    def add(self, trial: PlannedTrial, need: Need) -> None:
        for step, failure in need.failures.items():
            name = f"{trial.label} (scoring {trial.task(step).name})" if step else trial.label
            group = group_of(failure)
            if group not in self._groups and failure.kind != "stage":
                output.problem(f"Failed: {name} (trial {trial.id}): {failure.summary}")
                if failure.traceback:
                    output.problem(textwrap.indent(failure.traceback, "  "))
            self._groups.setdefault(group, (failure, {}))[1][name] = trial.id

    def summarise(self) -> None:
        for failure, trials in self._groups.values():
            output.problem(f"{len(trials):,} failed: {failure.summary}")
            output.problem(f"  {some(list(trials), NAMES_SHOWN, '; ')}")
        own_faults = [
            trials for failure, trials in self._groups.values() if failure.waits_for_retry
        ]
        if own_faults:
            same = [word for word in sys.argv[1:] if word not in ("--retry-failed", "--rerun")]
            first = next(iter(own_faults[0].values()))
            output.item("Debug", command_line("study.launch", *same, "--replay", first))
            output.item("Retry", command_line("study.launch", *same, "--retry-failed"))
        elif any(failure.kind != "stage" for failure, _ in self._groups.values()):
            output.item("Retry", "The same command tries these again.")
