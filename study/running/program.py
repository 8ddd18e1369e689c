"""Running a command as a trial: in a folder of its own, under a guard, with its reports read."""

import os
import re
import selectors
import shutil
import signal
import socket
import tempfile
import termios
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

from study.planning.invocation import Invocation
from study.planning.programs import Program, search_path
from study.planning.versions.observer.sitecustomize import SCRATCH
from study.running.failures import LAST_LINES, ProgramFailed
from study.running.guard import SIGNALLED, Guarded
from study.running.metrics_file import FileReports
from study.running.printed import PrintedReports
from study.running.surroundings import NO_CARDS
from study.running.workdir import Workdir
from study.spec.errors import Mistake
from study.spec.selection import History
from study.spec.trial import Trial

THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
NOTES = ".reports"
"""The file in a trial's folder that holds what its attempts have reported."""
REFUSAL = re.compile(r"FileExistsError|File exists|already exists")
LOOK_SECONDS = 0.2
WORK_PER_LOOK = 20
"""Waiting this many times as long as a look at the reports takes keeps that to 5% of a trial."""
SILENT = (
    'the program printed no report. Print a JSON object on a line, as in {"acc": 0.9}, or give '
    "the Command a pattern= that fits its lines, or a metrics_file="
)

Reports = PrintedReports | FileReports


def run_program(
    program: Program, config: Any, trial: Trial, threads: int, folder: Path | None
) -> None:
    """The program runs in `folder`, or else in a temporary one."""
    last: deque[str] = deque(maxlen=LAST_LINES)
    with tempfile.TemporaryDirectory(prefix=SCRATCH) as scratch:
        folder = (folder or Path(scratch, "folders", "trial")).resolve()
        try:
            invocation = Invocation(program.command, config, trial.seed, program.home).settle()
            workdir = Workdir(invocation, folder)
            run = partial(_run, workdir, trial, threads, Path(scratch), last)
            reports, state = _reports(workdir), trial.resume()
            resumes = state is not None and folder.exists() and reports.resume(state)
            status = run(reports) if resumes else None
            # Some programs refuse to start where their output already is.
            if status is None or (status and last and REFUSAL.search(last[-1])):
                if folder.exists():
                    shutil.rmtree(folder)
                resumes, status = False, run(_reports(workdir))
        except Mistake as mistake:
            raise ProgramFailed(str(mistake), last) from None
        if status:
            advice = f". It went on in {folder}: delete that to start afresh" if resumes else ""
            raise ProgramFailed(_ending(status, last[-1] if last else "") + advice, last)
        if not trial.output.history:
            raise ProgramFailed(SILENT, last)
        workdir.tidy()


def _reports(workdir: Workdir) -> Reports:
    invocation = workdir.invocation
    if not (name := invocation.metrics_file):
        return PrintedReports(invocation.command.pattern, workdir.folder / NOTES)
    return FileReports(name, workdir.stand_in(invocation.path(name)), workdir.folder)


def _run(
    workdir: Workdir, trial: Trial, threads: int, scratch: Path, last: deque[str], reports: Reports
) -> int:
    workdir.fill()
    invocation, words, state = workdir.invocation, workdir.words(), reports.begin()
    trial.output.history.clear()
    trial.save_progress(state)
    with ExitStack() as stack:
        stack.callback(trial.save_progress, state)
        port, terminal = stack.enter_context(_port()), stack.enter_context(_terminal())
        settings = _environment(invocation, words[: invocation.start], trial, threads, port)
        # One pipe keeps an epoch's number in order with its metrics. Two keep a progress bar on
        # one stream from breaking a line of the other.
        streams: Any = {"stdout": PIPE, "stderr": STDOUT if reports.needs_order else PIPE}
        protected = [*workdir.protection(scratch), *words[invocation.start :]]
        process = Guarded(protected, scratch, terminal, cwd=workdir.cwd, env=settings, **streams)
        stack.enter_context(process)
        stack.callback(process.end)
        due = 0.0
        for lines in _lines(process):
            for line in lines:
                print(line)
                if line.strip():
                    last.append(line)
                reports.hear(line)
            if (began := time.monotonic()) >= due:
                _report(reports.history(has_ended=False), trial)
                trial.save_progress(state)
                due = began + WORK_PER_LOOK * (time.monotonic() - began)
        status = process.wait()
    try:
        _report(reports.history(has_ended=True), trial)
    except Mistake:
        if not status:  # Otherwise the program's own error says more.
            raise
    return status


def _report(history: History, trial: Trial) -> None:
    """Makes the trial's history this one."""
    reported = trial.output.history
    news = sorted(epoch for epoch in history if reported.get(epoch) != history[epoch])
    for epoch in (reported.keys() - history.keys()) | {*news}:
        reported.pop(epoch, None)
    for epoch in news:
        trial.report(epoch, history[epoch])


@contextmanager
def _port() -> Iterator[int]:
    """Bound and not listening, it is given to nobody else, and the program can still take it."""
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@contextmanager
def _terminal() -> Iterator[str]:
    """A terminal that has a size, for `stty size`, and gives the end of input at once."""
    ours, theirs = os.openpty()
    with os.fdopen(ours), os.fdopen(theirs):
        termios.tcsetwinsize(theirs, (24, 100))
        *_, modes, _, _, controls = settings = termios.tcgetattr(theirs)
        settings[3] = modes & ~termios.ICANON
        controls[termios.VMIN] = controls[termios.VTIME] = 0
        termios.tcsetattr(theirs, termios.TCSANOW, settings)
        yield os.ttyname(theirs)


def _environment(
    invocation: Invocation, assignments: list[str], trial: Trial, threads: int, port: int
) -> dict[str, str]:
    given = dict(word.split("=", 1) for word in assignments)
    modules = [*filter(None, given.pop("PYTHONPATH", "").split(os.pathsep)), "."]
    if invocation.script and invocation.script in invocation.brought.values():
        modules.insert(0, str(invocation.script.parent))
    inherited = filter(None, [os.environ.get("PYTHONPATH")])
    return {
        **os.environ,
        **dict.fromkeys(THREAD_SETTINGS, str(threads)),
        **({} if trial.device == "cuda" else NO_CARDS),
        # The second is torchrun's default for --master-port.
        **dict.fromkeys(("MASTER_PORT", "PET_MASTER_PORT"), str(port)),
        "PATH": search_path(),
        "PYTHONPATH": os.pathsep.join([*inherited, *map(str, map(invocation.path, modules))]),
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        **given,
    }


def _lines(process: Guarded) -> Iterator[list[str]]:
    """The lines that have come since each last look, which may be none."""
    with selectors.DefaultSelector() as waiting:
        for stream in filter(None, (process.stdout, process.stderr)):
            waiting.register(stream, selectors.EVENT_READ, bytearray())
        while waiting.get_map():
            lines = []
            for key, _ in waiting.select(LOOK_SECONDS):
                key.data.extend(chunk := os.read(key.fd, 2**16))
                end = max(map(key.data.rfind, b"\r\n")) + 1 if chunk else len(key.data)
                lines += [line.decode(errors="replace") for line in key.data[:end].splitlines()]
                del key.data[:end]
                if not chunk:
                    waiting.unregister(key.fileobj)
            yield lines


def _ending(status: int, last: str) -> str:
    if (number := status - SIGNALLED) in set(signal.Signals):
        return f"the program was ended by {signal.Signals(number).name}"
    return f"the program ended with status {status}: {last.strip()[:200]}".removesuffix(": ")
