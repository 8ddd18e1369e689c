"""A user's folder, with space files in it and the commands run from it."""

import functools
import itertools
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import polars as pl
import psutil

from study.cli import output
from study.cli.plan import show_plan
from study.planning.history import manifest_to_store
from study.planning.plan import make_plan
from study.planning.request import Request
from study.planning.work import find_work, remember_rerun
from study.running.growth import jobs_after
from study.running.queue import Queue
from study.running.worker import Worker
from study.spec.selection import curve_of
from study.store.layout import make_writable, open_results
from study.store.table import StudyTable

HEADER = """\
import os, sys, time
from dataclasses import dataclass, field, replace
from pathlib import Path
from study import *

HERE = Path(__file__).parent

def called(*words):
    with open(HERE / "calls.txt", "a") as log:
        print(*words, file=log)

def wait_for(name):
    while not (HERE / name).exists():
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


class Workspace:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.results = self.folder / "results"
        self.environment = {}
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()

    def write(self, name, source, header=HEADER):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(header + textwrap.dedent(source))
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
        return pl.read_parquet(
            self.results / "studies" / study / "demo/results.parquet", glob=False
        )

    def selected(self, study, metric, *columns):
        rows = self.table(study).filter("selected", pl.col("metric") == metric)
        return rows.select(*columns, "seed", "value").rows()

    def start(self, module, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=self.folder,
            env={
                name: value for name, value in {**os.environ, **self.environment}.items() if value
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._started.append(process)
        return process

    def command(self, module, *arguments, status=0):
        return finish(self.start(module, *arguments), status)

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

    def request(self, **flags):
        defaults = {"scale": "demo", "results": str(self.results), "data": self.folder / "data"}
        for given, field in (("only", "only"), ("set", "settings")):
            flags[field] = tuple(f"{key}={value}" for key, value in flags.pop(given, {}).items())
        flags["stand_ins"] = flags.pop("stand_in", ())
        flags["data_typed"] = flags.get("data")
        flags["data"] = flags["data_typed"] or defaults["data"]
        return Request(**{**defaults, **flags})

    def plan(self, space, **flags):
        path = self.folder / space
        return make_plan(str(path) if path.suffix else space, self.request(**flags))

    def work(self, space):
        return find_work(self.plan(space), open_results(self.results), self.request())

    def run(self, space, most_jobs=None, **flags):
        """A launch's steps in this process, where Ray has no part. Returns the plan's text."""
        request, plan = self.request(**flags), self.plan(space, **flags)
        files = open_results(request.results)
        make_writable(files)
        work = find_work(plan, files, request)
        plan.manifest = manifest_to_store(plan, work.catalog)
        with output.console.capture() as printed:
            show_plan(plan, work, request)
        plan.store(files)
        if request.rerun:
            remember_rerun(files, plan, work)
        self.needs = dict(work.needs)

        def on_end(trial, need):
            self.needs[trial.id] = need
            queue.add(jobs_after(trial, need, plan, work, queue.unfinished))

        queue = Queue(work, on_end)
        self.warnings = []
        for job in itertools.islice(iter(queue.take, None), most_jobs):
            contest = plan.search and plan.search.contest(job.trial.id)
            goes_on = contest and functools.partial(self._goes_on, job.trial.id, contest)
            outcome = Worker(files, "cpu", 1, None, goes_on).run(job)
            self.warnings += outcome.warnings
            queue.finish(job.trial.id, outcome)
        StudyTable(files, plan.manifest).update()
        return printed.get()

    def _goes_on(self, trial, contest, history):
        from study.running.tune.stopping import Referee

        return not Referee().stops(trial, curve_of(history, contest.metric), contest)

    @property
    def failures(self):
        return [failure for need in self.needs.values() for failure in need.failures.values()]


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
