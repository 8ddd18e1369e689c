"""Showing each kind of failure once, in full, and its repeats as a count."""

import re
import textwrap

from study.cli import output
from study.cli.command import command_line
from study.spec.wording import some
from study.store.records import Failure
from study.store.tasks import Task

NAMES_SHOWN = 4
KINDS_SHOWN = 12


def again(words: list[str] | None, keyword: str, *flags: str) -> str:
    """The launch's own command, or its call, with another option."""
    if words is None:
        return f"The same call, with {keyword}"
    same = [word for word in words if word not in ("--retry-failed", "--rerun", "--keep-results")]
    return command_line("study.launch", *same, *flags)


class FailureLog:
    def __init__(self, words: list[str] | None) -> None:
        self._words = words
        self._groups: dict[tuple[str, ...], tuple[Failure, dict[str, str]]] = {}

    def add(self, task: Task, failure: Failure) -> None:
        """Failures repeat each other if they arose at the same lines and differ only in numbers."""
        places = "".join(re.findall(r"^  File .*", failure.traceback, re.MULTILINE))
        group = (re.sub(r"0x\w+|[\d.]+", "", failure.summary), places)
        is_new = group not in self._groups and failure.kind not in ("stage", "selection")
        if is_new and len(self._groups) < KINDS_SHOWN:
            output.problem(f"Failed: {task.label} (trial {task.trial}): {failure.summary}")
            if failure.traceback and not (places and any(places in seen for seen in self._groups)):
                output.problem(textwrap.indent(failure.traceback, "  "))
        self._groups.setdefault(group, (failure, {}))[1][task.label] = task.trial

    def summarise(self) -> None:
        groups = list(self._groups.values())
        for failure, trials in groups[:KINDS_SHOWN]:
            output.problem(f"{len(trials):,} failed: {failure.summary}")
            output.problem(f"  {some(list(trials), NAMES_SHOWN, '; ')}")
        if others := sum(len(trials) for _, trials in groups[KINDS_SHOWN:]):
            output.problem(f"{others:,} more failed in other ways, which study.status lists.")
        self._groups = {}  # The next study of the launch sums up its own.
        if at_fault := [trials for failure, trials in groups if failure.waits_for_retry]:
            first = next(iter(at_fault[0].values()))
            output.item("Debug", again(self._words, f"replay={first!r}", "--replay", first))
            output.item("Retry", again(self._words, "retry_failed=True", "--retry-failed"))
        elif any(failure.kind not in ("stage", "selection") for failure, _ in groups):
            output.item("Retry", "The same command tries these again.")
