"""Ending the Ray process together with everything that it started."""

import os
import time
from contextlib import suppress

import psutil

PATIENCE_SECONDS = 5


def kill_family(leader: int) -> None:
    """Kill every process descended from a leader that called setsid(), orphans included."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (members := _members(leader)) and time.monotonic() < deadline:
        for member in members:
            with suppress(psutil.Error):
                member.kill()
        time.sleep(0.02)


def _members(leader: int) -> list[psutil.Process]:
    found = set()
    with suppress(psutil.Error):
        found.update(psutil.Process(leader).children(recursive=True))
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) == leader:
                found.add(psutil.Process(pid))
    return [member for member in found if member.pid != os.getpid() and _is_alive(member)]


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
