"""Running a command as a trial: in a folder of its own, under a guard, with its lines read."""

import os
import selectors
import shutil
import signal
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE
from typing import Any

from study.planning.programs import (
    SCRIPTS,
    SMALL_BYTES,
    Program,
    digest_of,
    named_path,
    search_path,
)
from study.running.failures import LAST_LINES, ProgramFailed
from study.running.guard import SIGNALLED, Guarded
from study.spec.command import Reader
from study.spec.errors import Mistake
from study.spec.trial import Trial

THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
SILENT = (
    'the program printed no report. Print a JSON object on a line, as in {"acc": 0.9}, or give '
    "the Command a pattern= that fits its lines"
)


def run_program(
    program: Program, config: Any, trial: Trial, threads: int, folder: Path | None
) -> None:
    """With no `folder`, the program gets a temporary one."""
    _require_unchanged(program)
    last: deque[str] = deque(maxlen=LAST_LINES)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="command-")))
        # Left there, an earlier attempt's checkpoint would make the program skip its first epochs.
        shutil.rmtree(folder := folder or scratch / "work", ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        words = program.command.filled(config, trial.seed)
        words = [_brought(own, program.home, folder, not n) for n, own in enumerate(words)]
        for own in program.command.uses:
            _brought(own, program.home, folder, False)
        settings = _environment(program.home, trial, threads)
        process = Guarded(words, scratch, cwd=folder, env=settings, stdout=PIPE, stderr=PIPE)
        stack.enter_context(process)
        stack.callback(process.end)
        reader = Reader(program.command.pattern)
        for line in _lines(process):
            print(line)
            last.extend([line] * bool(line.strip()))
            try:
                for epoch, numbers in reader.reports(line):
                    trial.report(epoch, numbers)
            except Mistake as mistake:
                raise ProgramFailed(str(mistake), last) from None
        status = process.wait()
    if status:
        raise ProgramFailed(_ending(status, last[-1] if last else ""), last)
    if not trial.output.history:
        raise ProgramFailed(SILENT, last)


def _require_unchanged(program: Program) -> None:
    """The program reads its files where they lie, and its result is stored under their hash."""
    for path, digest in program.digests.items():
        if not path.is_file():
            raise ProgramFailed(f"this node has no {path}", [])
        if digest_of(path) != digest:
            raise ProgramFailed(f"{path.name} was edited during the launch", [])


def _brought(word: str, home: Path, folder: Path, is_program: bool) -> str:
    """Puts what the argument names into the folder. Code stays where it finds its own files."""
    name = named_path(word, home)
    if not name or Path(name).is_absolute() or not Path(name).parts:
        return word
    if is_program and "/" not in name:
        return word
    source, target = home / name, folder / name
    if is_program or name.lower().endswith(SCRIPTS) or ".." in Path(name).parts:
        return word.removesuffix(name) + str(source)
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        is_small = source.is_file() and source.stat().st_size <= SMALL_BYTES
        shutil.copy(source, target) if is_small else target.symlink_to(source)
    return word


def _environment(home: Path, trial: Trial, threads: int) -> dict[str, str]:
    modules = os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")]))
    return {
        **os.environ,
        **dict.fromkeys(THREAD_SETTINGS, str(threads)),
        **({} if trial.device == "cuda" else {"CUDA_VISIBLE_DEVICES": ""}),
        "PATH": search_path(),
        "PYTHONPATH": modules,
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
    }


def _lines(process: Guarded) -> Iterator[str]:
    """Each stream is read apart, so that a progress bar on one cannot break a line of the other."""
    with selectors.DefaultSelector() as waiting:
        for stream in (process.stdout, process.stderr):
            assert stream
            waiting.register(stream, selectors.EVENT_READ, bytearray())
        while waiting.get_map():
            for key, _ in waiting.select():
                key.data.extend(chunk := os.read(key.fd, 2**16))
                end = max(map(key.data.rfind, b"\r\n")) + 1 if chunk else len(key.data)
                yield from (own.decode(errors="replace") for own in key.data[:end].splitlines())
                del key.data[:end]
                if not chunk:
                    waiting.unregister(key.fileobj)


def _ending(status: int, last: str) -> str:
    if (number := status - SIGNALLED) in set(signal.Signals):
        return f"the program was ended by {signal.Signals(number).name}"
    return f"the program ended with status {status}: {last.strip()[:200]}".removesuffix(": ")
