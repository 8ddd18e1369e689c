"""Timing whole commands, from the shell's point of view."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from study.running.tune.environment import loopback_settings

SPACES = Path(__file__).parent / "spaces"


@dataclass(frozen=True)
class Timed:
    seconds: float
    printed: str
    peak_megabytes: float
    """Of the command, and of Tune's driver if it has one."""


def with_driver(launcher: psutil.Process) -> list[psutil.Process]:
    """The driver is the child of a guard."""
    return [
        launcher,
        *(process for guard in launcher.children() for process in (guard, *guard.children())),
    ]


def timed(*arguments: object, **variables: str) -> Timed:
    with tempfile.TemporaryFile("w+") as log:
        began, peak = time.perf_counter(), 0
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, env={**os.environ, **variables}, stdout=log, stderr=log)
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in with_driver(process)))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                status = process.wait(0.5)
                break
        seconds = time.perf_counter() - began
        log.seek(0)
        if status != 0:
            raise RuntimeError(log.read()[-4000:])
        return Timed(seconds, log.read(), peak / 1e6)


@contextmanager
def plain_ray() -> Iterator[dict[str, str]]:
    """Variables for a plain Ray script: Tune's defaults, but contacting no other address."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        settings = loopback_settings(Path(folder) / "home") | {"RAY_TMPDIR": folder}
        tuned = re.compile("TUNE|CHDIR|metrics")
        yield {name: value for name, value in settings.items() if not tuned.search(name)}


def timed_on_loopback(*arguments: object) -> Timed:
    with plain_ray() as settings:
        return timed(*arguments, **settings)
