"""The live display on a terminal, and plain lines anywhere else."""

import time
from types import TracebackType

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from study.cli import output
from study.cli.failures import FailureLog
from study.planning.needs import Need
from study.planning.tasks import PlannedTrial
from study.running.tracker import Running, Tracker
from study.spec.wording import duration

RUNNING_SHOWN = 8
BAR_WIDTH = 24
SECONDS_BETWEEN_LINES = 2
SECONDS_BETWEEN_IDLE_LINES = 30


class Progress:
    def __init__(self) -> None:
        self.failures = FailureLog()
        on_terminal = output.console.is_terminal and not output.console.is_dumb_terminal
        self._live = Live(console=output.console, auto_refresh=False) if on_terminal else None
        self._last_line = (-1, 0.0)

    def __enter__(self) -> None:
        if self._live:
            self._live.start()

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._live:
            self._live.stop()

    def show(self, tracker: Tracker) -> None:
        ended = len(tracker.ended)
        if self._live:
            self._live.update(_display(tracker), refresh=True)
            return
        shown, at = self._last_line
        pause = SECONDS_BETWEEN_IDLE_LINES if ended == shown else SECONDS_BETWEEN_LINES
        if shown < 0 or time.monotonic() - at >= pause or shown < ended == tracker.total:
            output.say(f"{ended:,}/{tracker.total:,} trials, {_times(tracker)}")
            self._last_line = (ended, time.monotonic())

    def ended(self, trial: PlannedTrial, need: Need) -> None:
        self.failures.add(trial, need)

    def note(self, text: str) -> None:
        output.say(text, style="yellow")


def _display(tracker: Tracker) -> Table:
    rows = Table.grid(padding=(0, 2))
    for _ in range(3):
        rows.add_column(no_wrap=True)
    running = list(tracker.running.values())
    done = len(tracker.ended) + sum(trial.share_trained for trial in running)
    rows.add_row(
        Text(f"{len(tracker.ended):,}/{tracker.total:,} trials", "bold"),
        ProgressBar(tracker.total, done, width=BAR_WIDTH),
        Text(_times(tracker)),
    )
    for trial in running[:RUNNING_SHOWN]:
        rows.add_row(
            Text(trial.job.trial.label, "dim"),
            ProgressBar(1, trial.share_trained, width=BAR_WIDTH),
            Text(_phase(trial), "dim"),
        )
    if len(running) > RUNNING_SHOWN:
        rows.add_row(Text(f"and {len(running) - RUNNING_SHOWN} more", "dim"))
    return rows


def _phase(trial: Running) -> str:
    if trial.job.evaluations and (not trial.job.train or trial.share_trained == 1):
        return "scoring"
    if trial.epoch is None:
        return "started"
    epochs = trial.job.trial.training.cost.epochs
    return f"epoch {trial.epoch}" + (f"/{epochs}" if epochs else "")


def _times(tracker: Tracker) -> str:
    parts = [f"{tracker.failed:,} failed"] if tracker.failed else []
    parts.append(f"{duration(tracker.elapsed)} spent")
    if len(tracker.ended) < tracker.total:
        left = tracker.seconds_left()
        parts.append("time left not yet known" if left is None else f"{duration(left)} left")
    return ", ".join(parts)
