"""What a launch says and asks when an edit has outdated stored results."""

import sys

from rich.prompt import Confirm

from study.cli import output
from study.planning.plan import Plan
from study.planning.versions.project import in_words
from study.spec.errors import Mistake
from study.spec.wording import count, duration, some
from study.store.records import Record

ASKS_OVER_SECONDS = 600
FILES_SHOWN = 12
REPEATS_FOR_A_HINT = 2


def show_edit(plan: Plan) -> None:
    outdated, manifest = plan.outdated, plan.manifest
    output.item("Changed", some(in_words(outdated.changes), FILES_SHOWN, "\n"), style="yellow")
    if plan.is_in_doubt:
        output.item("Note", _doubt(plan), style="yellow")
    elif outdated.records:
        output.item("Redoing", f"{_redone(plan)}. The earlier results stay stored.")
    output.item("Kept", *manifest.kept[len(plan.last.kept) if plan.last else 0 :])


def keeps_old_results(plan: Plan, keep: str, rerun: str) -> bool:
    """`keep` and `rerun` are how to say either with no terminal."""
    if not _can_ask():
        raise Mistake(f"{_doubt(plan)}\nIf they have not: {keep}\nIf they may have: {rerun}")
    output.say(_doubt(plan))
    return _ask("Keep them? If not, they are redone")


def confirm_redoing(plan: Plan, keep: str) -> None:
    is_costly = plan.outdated.changes and plan.outdated.seconds > ASKS_OVER_SECONDS
    if is_costly and not plan.request.rerun and _can_ask() and not _ask("Redo them?"):
        raise Mistake(f"Nothing was changed. If the edit changes no number: {keep}")


class Repeats:
    """Tells when the first results that are redone come out as they were."""

    def __init__(self, plan: Plan, keep: str) -> None:
        self._plan, self._keep = plan, keep
        self._trials = {key.trial for key in plan.outdated.records}
        self._wanted = min(REPEATS_FOR_A_HINT, len(self._trials))
        self._left = self._wanted if plan.outdated.changes and not plan.request.rerun else 0

    def hear(self, records: list[Record]) -> None:
        earlier, history = self._plan.outdated.records, self._plan.states.catalog.history
        if not (self._left and (redone := [r for r in records if r.key in earlier])):
            return
        # As text, so that NaN equals NaN.
        if any(r.failure or repr(history(r)) != repr(history(earlier[r.key])) for r in redone):
            self._left = 0
            return
        self._left -= 1
        if not self._left:
            output.say(
                f"The first {count(self._wanted, 'redone trial')} gave the stored numbers exactly, "
                f"so the edit may be harmless. If it is, stop and keep the rest: {self._keep}",
                style="yellow",
            )


def _redone(plan: Plan) -> str:
    keys = plan.outdated.records
    trained = {key.trial for key in keys if key.trains}
    scored = {key.trial for key in keys} - trained
    parts = [count(len(trained), "trial")] if trained else []
    parts += [f"the scoring of {count(len(scored), 'trial')}"] if scored else []
    return f"{' and '.join(parts)}, which took {duration(plan.outdated.seconds)} in all"


def _doubt(plan: Plan) -> str:
    return (
        f"An earlier release stored {_redone(plan)}. It did not record enough to tell whether "
        "your code and files have changed since."
    )


def _can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and output.console.is_terminal)


def _ask(question: str) -> bool:
    try:
        return Confirm.ask(question, console=output.console)
    except EOFError:
        raise Mistake("The question got no answer, so nothing was changed.") from None
