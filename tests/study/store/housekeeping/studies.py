"""What the housekeeping tests share: two studies, the commands in this process, and a kill."""

import contextlib
import importlib
import io
import itertools
import threading
from unittest import mock

import analysis
from study.cli import output
from study.store.files import Files

BASE = """
@dataclass(frozen=True)
class Config:
    gain: int = 1
    start: Stage | None = None

def train(config, trial):
    called(config.gain, trial.seed)
    total = (trial.start_weights() or 0) + float(dict(os.environ).get("DRIFT", 0))
    for epoch in (1, 2):
        total += config.gain + trial.seed
        trial.report(epoch, {"total": total}, weights=total)

def doubled(config, trial):
    trial.attach("seen", {"gain": [config.gain]})
    return 2 * trial.start_weights()

warm = Stage("warm", train, Config(gain=100))
cells = grid(start=[None, warm], gain=[1])
space = Space(train, Config(), cells, seeds=2, evaluations={"doubled": doubled})
"""
# It shares base's stage, and its claim compares with base.
READER = """
from base import *
theirs = Score("total", {"start": "warm", "gain": 1}, study="base")
claim = Claim("C", "More", [Score("total") > theirs])
space = Space(train, Config(start=warm), grid(gain=[5]), seeds=2, claims=[claim])
"""


def launched(lab, **flags):
    for name, source in (("base", BASE), ("reader", READER)):
        lab.write(f"{name}.py", source)
        lab.run(f"{name}.py", **flags)
    lab.calls()
    return lab


def command(name, *arguments, results, **flags):
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            output.attach()
            main = importlib.import_module(f"study.{name}").main
            main(*arguments, results=str(results), **flags)
    finally:
        output.attach()
    return printed.getvalue()


def exported(lab, *studies, **flags):
    path = str(lab.folder / "export.zip")
    command("export", list(studies), path, **{"results": lab.results, **flags})
    return path


def numbers(study, results):
    return analysis.load(study, results).drop("trial").rows()


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(step):
    """From that change to a file on, none happens. Gives a list that is empty if none was hit."""
    steps, struck = itertools.count(), []

    def dying(method):
        def change(*arguments):
            # A heartbeat's thread would make the steps differ from run to run.
            if threading.current_thread() is threading.main_thread() and next(steps) >= step:
                struck.append(step)
                raise Killed
            return method(*arguments)

        return change

    changes = {name: dying(getattr(Files, name)) for name in ("write", "delete", "delete_folder")}
    with mock.patch.multiple(Files, **changes), contextlib.suppress(Killed):
        yield struck
