"""The live display on a terminal, and plain lines anywhere else."""

import time

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from study.cli import output
from study.running.tracker import Progress, Running
from study.spec.wording import duration

RUNNING_SHOWN = 8
BAR_WIDTH = 24
SECONDS_BETWEEN_LINES = 2
SECONDS_BETWEEN_IDLE_LINES = 30


class PlanningLines:
    """Says nothing of a plan that is made in a moment."""

    def __init__(self) -> None:
        self._due = 0.0

    def __call__(self, done: str, number: int, total: int) -> None:
        self._due = self._due or time.monotonic() + SECONDS_BETWEEN_LINES
        if time.monotonic() >= self._due:
            output.item("Planning", f"{number:,}/{total:,} {done}")
            self._due = 0.0


class Display:
    def __init__(self, inline: bool) -> None:
        # An inline trial shares the terminal, and may print or stop in a debugger.
        live = output.console.is_terminal and not output.console.is_dumb_terminal and not inline
        self._live = Live(console=output.console, auto_refresh=False) if live else None
        self._last_line = (-1, 0.0)
        self._named: dict[str, float] = {}

    def show(self, progress: Progress) -> None:
        for trial in progress.running:
            if trial.silent_for > 4 * self._named.get(trial.job.trial, 0.0):
                self._named[trial.job.trial] = trial.silent_for
                output.say(
                    f"Silent for {duration(trial.silent_for)}: "
                    f"{trial.job.training.label} (trial {trial.job.trial}). If it hangs, "
                    "--trial-timeout SECONDS ends such a trial.",
                    style="yellow",
                )
        if self._live:
            self._live.start()
            self._live.update(_display(progress), refresh=True)
            return self.close() if progress.last else None
        shown, at = self._last_line
        changed = progress.ended != shown
        pause = SECONDS_BETWEEN_LINES if changed else SECONDS_BETWEEN_IDLE_LINES
        if shown < 0 or progress.elapsed - at >= pause or (changed and progress.last):
            output.say(f"{progress.ended:,}/{progress.total:,} trials, {_times(progress)}")
            self._last_line = (progress.ended, progress.elapsed)
        return None

    def close(self) -> None:
        if self._live:
            self._live.stop()


def _display(progress: Progress) -> Table:
    rows = Table.grid(padding=(0, 2))
    for _ in range(3):
        rows.add_column(no_wrap=True)
    running = progress.running
    done = progress.ended + sum(trial.share_trained for trial in running)
    rows.add_row(
        Text(f"{progress.ended:,}/{progress.total:,} trials", "bold"),
        ProgressBar(progress.total, done, width=BAR_WIDTH),
        Text(_times(progress)),
    )
    for trial in running[:RUNNING_SHOWN]:
        rows.add_row(
            Text(trial.job.training.label, "dim"),
            ProgressBar(1, trial.share_trained, width=BAR_WIDTH),
            Text(_phase(trial), "dim"),
        )
    if len(running) > RUNNING_SHOWN:
        rows.add_row(Text(f"and {len(running) - RUNNING_SHOWN} more", "dim"))
    return rows


def _phase(trial: Running) -> str:
    if not trial.job.trains or (len(trial.job.steps) > 1 and trial.share_trained == 1):
        return "scoring"
    if trial.epoch is None:
        return "started"
    epochs = trial.job.cost.epochs
    return f"epoch {trial.epoch}" + (f"/{epochs}" if epochs else "")


def _times(progress: Progress) -> str:
    parts = [f"{progress.failed:,} failed"] if progress.failed else []
    parts.append(f"{duration(progress.elapsed)} spent")
    if progress.ended < progress.total and not progress.last:
        left = progress.seconds_left
        parts.append("time left not yet known" if left is None else f"{duration(left)} left")
    return ", ".join(parts)
