"""A user's folder, with space files in it and the commands run from it."""

import contextlib
import importlib.util
import io
import itertools
import os
import runpy
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest import mock

import psutil

import study
from study.cli import output
from study.planning.code.snapshot import uninstall_snapshots
from study.planning.planner import make_plans
from study.planning.request import Request
from study.running.signals import STOP_SIGNALS
from study.running.worker import Worker
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.listing import sound_manifests
from study.store.states import States
from study.store.tasks import graph_of

HEADER = """\
import os, posix, sys, time
from dataclasses import dataclass, field, replace
from pathlib import Path
from study import *

HERE = Path(__file__).parent

def called(*words):
    with open(HERE / "calls.txt", "a") as log:
        print(*words, file=log)

def signalled(name):
    # Unlike `exists`, this makes the test's signal no input of the trial.
    return posix.access(HERE / name, os.F_OK)

def wait_for(name):
    while not signalled(name):
        time.sleep(0.02)

"""

WIDTHS = """
@dataclass(frozen=True)
class Config:
    width: int = 8
    rate: float = 0.1

def train(config, trial):
    called(config.width, trial.seed)
    for epoch in (1, 2, 3):
        trial.report(epoch, {"score": config.width * epoch + trial.seed}, weights={"at": epoch})

space = Space(train, Config(), grid(width=[8, 16]), seeds=2)
"""
# With no weights a process never imports torch, which takes seconds.
BARE_WIDTHS = WIDTHS.replace(', weights={"at": epoch}', "")


class Workspace:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.results = self.folder / "results"
        self.environment = {}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        uninstall_snapshots()
        for process in self._started:
            process.kill()
            process.wait()

    def write(self, name, source, header=HEADER):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + (textwrap.dedent(source) if source[:1].isspace() else source))
        return path

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def calls(self):
        """The calls that trainables have logged since this was last asked."""
        log = self.folder / "calls.txt"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return sorted(lines)

    def table(self, study):
        import polars as pl  # The GPU tests run on machines without it.

        return pl.read_parquet(
            self.results / "studies" / study / "demo/results.parquet", glob=False
        )

    def selected(self, study, metric, *columns):
        rows = self.table(study).filter("selected", metric=metric)
        return rows.select(*columns, "seed", "value").rows()

    def start(self, module, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._started.append(process)
        return process

    def spawn(self, module, *arguments, status=0):
        """A command in a process of its own, for tests whose subject that is."""
        return finish(self.start(module, *arguments), status)

    def command(self, module, *arguments, status=0):
        """`python -m module`, in this process. Returns what it printed."""
        printed, ended = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), 0
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(printed),
            contextlib.redirect_stderr(printed),
            mock.patch.dict(os.environ, self._environment, clear=True),
            mock.patch.object(sys, "argv", [module, *map(str, arguments)]),
            mock.patch.object(sys, "path", [str(self.folder), *sys.path]),
            _handlers_restored(),
        ):
            output.attach()
            try:
                runpy.run_path(importlib.util.find_spec(module).origin, run_name="__main__")
            except SystemExit as stop:
                ended = stop.code or 0
        text = printed.buffer.getvalue().decode()
        assert ended == status, text
        return text

    def launch(self, *arguments, status=0):
        return self.command("study.launch", *arguments, status=status)

    def processes(self):
        """Those alive that a command of this lab started: they all work in its folder."""
        found = []
        for process in psutil.process_iter():
            try:
                if Path(process.cwd()) == self.folder and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
            except psutil.Error:
                continue
        return found

    def run(self, space, most_jobs=None, **flags):
        """`study.run` inline, with Ctrl-C after `most_jobs`. Returns what it printed."""
        jobs, run = itertools.count(), Worker.run

        def run_until_interrupted(worker, job):
            if next(jobs) == most_jobs:
                raise KeyboardInterrupt
            return run(worker, job)

        with (
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.redirect_stderr(printed),
            contextlib.suppress(*[KeyboardInterrupt] * (most_jobs is not None)),
            mock.patch.object(Worker, "run", run_until_interrupted),
        ):
            study.run(self._path(space), **{"inline": True, **self._folders, **flags})
        return printed.getvalue()

    def plan(self, space, only=None, **flags):
        only = {factor: [levels] for factor, levels in (only or {}).items()}
        flags = {**self._folders, **flags, "only": only}
        (plan,) = make_plans([self._path(space)], Request(**flags))
        plan.read_store()
        return plan

    @property
    def states(self):
        """Of the trials of every study in the results."""
        files = Files(self.results)
        return [
            state
            for manifest in sound_manifests(files)
            for state in States(Catalog(files).of(manifest))
            .of_trials(graph_of(manifest.cells, manifest.selection))
            .values()
        ]

    @property
    def failures(self):
        return [state.failure for state in self.states if state.failure]

    @property
    def _environment(self):
        return {name: value for name, value in (os.environ | self.environment).items() if value}

    @property
    def _folders(self):
        return {"results": str(self.results), "data": self.folder / "data"}

    def _path(self, space):
        return self.folder / space if isinstance(space, str) and Path(space).suffix else space


@contextlib.contextmanager
def _handlers_restored():
    """A command ends by ignoring signals, since its process is about to end too."""
    handlers = {stop: signal.getsignal(stop) for stop in STOP_SIGNALS}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


def proxied(address):
    """Variables that send every web request beyond this machine to a server of the test's."""
    names = {"http_proxy": address, "https_proxy": address, "no_proxy": "127.0.0.1,localhost"}
    return names | {name.upper(): value for name, value in names.items()}


def finish(process, status=0):
    printed, _ = process.communicate(timeout=240)
    assert process.returncode == status, printed
    return printed


def wait_until(condition, process=None, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process is None or process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result
