"""A program under a guard: a parent process that ends all that the program starts.

The guard adopts orphans, so one that calls setsid() or forks twice stays within its reach. It acts
when the program ends, or when its own input closes, which even the caller's kill -9 brings about.
This file is run by its path, and imports nothing of ours, so that a guard starts quickly.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

PATIENCE_SECONDS = 5
PR_SET_CHILD_SUBREAPER = 36
SIGNALLED = 128
"""As in a shell, a program that a signal ended has this status, plus the signal's number."""


class Guarded(subprocess.Popen[bytes]):
    """`scratch` is a folder to remove if the caller dies. `device` is the program's input."""

    def __init__(
        self, words: Sequence[str], scratch: Path, device: str = os.devnull, **options: Any
    ) -> None:
        guard = [sys.executable, "-P", __file__, str(scratch), device, *words]
        super().__init__(guard, stdin=subprocess.PIPE, start_new_session=True, **options)

    def end(self) -> None:
        """When this returns, nothing of the program is left."""
        assert self.stdin
        with suppress(OSError):
            os.write(self.stdin.fileno(), b"!")
        self.stdin.close()
        if self.wait() < 0:
            _kill_family(self.pid)  # Somebody killed the guard itself.


def _guard(scratch: str, device: str, *words: str) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    try:
        stdin = os.open(device, os.O_RDWR | os.O_NOCTTY)
        program = subprocess.Popen(words, stdin=stdin, close_fds=False)
    except OSError as error:
        print(f"Cannot run {words[0]}: {error.strerror}", file=sys.stderr)
        return 127
    status = None
    while status is None and 0 not in select.select([0, signals], [], [])[0]:
        if signal.SIGTERM in os.read(signals, 1024):
            program.terminate()
        status = _reap().get(program.pid)
    _kill_family(os.getpid())
    _reap()
    if select.select([0], [], [], 0)[0] and not os.read(0, 1):
        shutil.rmtree(scratch, ignore_errors=True)
    return 1 if status is None else status


def _reap() -> dict[int, int]:
    """The statuses of the children that have ended, adopted ones included."""
    ended = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(child[1])
            ended[child[0]] = code if code >= 0 else SIGNALLED - code
    return ended


def _kill_family(leader: int) -> None:
    """Parents first, so that none sees a child fail. An inner guard gets time to tidy up."""
    began = time.monotonic()
    while (members := _members(leader)) and time.monotonic() < began + 2 * PATIENCE_SECONDS:
        for member in members:
            with suppress(psutil.Error):
                if __file__ not in member.cmdline() or time.monotonic() > began + PATIENCE_SECONDS:
                    member.kill()
        time.sleep(0.02)


def _members(leader: int) -> list[psutil.Process]:
    """The leader's descendants, and the processes of its session that it has not adopted."""
    found = []
    with suppress(psutil.Error):
        found += psutil.Process(leader).children(recursive=True)
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader and pid != leader:
                found.append(psutil.Process(pid))
    return list(filter(_is_alive, found))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    sys.exit(_guard(*sys.argv[1:]))
