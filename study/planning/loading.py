"""Finding and importing a space file, and pointing at the line of any mistake in it."""

import dataclasses
import importlib
import inspect
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from study.planning.settings import arguments_for
from study.planning.snapshot import BUNDLED_TRAINABLES, INSTALLED_AT, Snapshot
from study.spec.errors import Mistake, unknown
from study.spec.paths import expanded
from study.spec.space import Space

BUNDLED_SPACES = INSTALLED_AT / "spaces"


def find_space(given: str) -> Path:
    path = expanded(given)
    bundled = {file.stem: file for file in sorted(BUNDLED_SPACES.glob("[!_]*.py"))}
    if path.is_file():
        if path.suffix.lower() != ".py":
            raise Mistake(f"{given} is not a space file: its name must end in .py.")
        return path.resolve()
    if given in bundled:
        return bundled[given]
    beside = [str(file) for file in sorted(path.parent.glob("*.py")) if file.stem[0] != "_"]
    raise Mistake(f"There is no space file {given}. {unknown('space', given, [*beside, *bundled])}")


def load_space(path: Path, settings: Mapping[str, str]) -> tuple[Space, Snapshot, dict[str, Any]]:
    """With the values of its arguments, if `space` is a function that --set gives them to."""
    try:
        snapshot = Snapshot(path)
    except OSError as error:
        raise Mistake(f"Cannot read {error.filename}: {error.strerror}.") from None
    snapshot.install()
    with blamed_on(snapshot):
        space = getattr(importlib.import_module(snapshot.space_module), "space", None)
        arguments = arguments_for(space, settings) if inspect.isfunction(space) else {}
        made = space(**arguments) if inspect.isfunction(space) else space
    if space is None:
        raise Mistake(f"{path} defines no `space`. End it with: space = Space(train, config, grid)")
    if not isinstance(made, Space):
        raise Mistake(
            f"`space` in {path} must be a study.Space, or a function that returns one, "
            f"not {type(made).__name__}."
        )
    return made, snapshot, arguments


@contextmanager
def blamed_on(snapshot: Snapshot) -> Iterator[None]:
    """Turn what the user's code raises into one message that names the file and the line."""
    try:
        yield
    except SyntaxError as error:
        place = error.filename or snapshot.paths[snapshot.space_module]
        place += f", line {error.lineno}" if error.lineno else ""
        raise Mistake(f"{place}: {type(error).__name__}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        bundled = INSTALLED_AT / BUNDLED_TRAINABLES
        frames = [
            (frame, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in snapshot.sources
            and not Path(frame.f_code.co_filename).is_relative_to(bundled)
        ]
        if not frames and isinstance(error, Mistake):
            raise
        place, names = snapshot.paths[snapshot.space_module], {}
        if frames:
            frame, line = frames[-1]
            place, names = f"{frame.f_code.co_filename}, line {line}", frame.f_globals
        raise Mistake(f"{place}: {_explain(error, names)}") from None


def _explain(error: BaseException, names: dict[str, object]) -> str:
    if isinstance(error, Mistake):
        return str(error)
    keyword = re.fullmatch(
        r"(\w+)\.__init__\(\) got an unexpected keyword argument '(\w+)'.*", str(error)
    )
    if keyword and dataclasses.is_dataclass(owner := names.get(keyword[1])):
        fields = [field.name for field in dataclasses.fields(owner)]
        return str(unknown(f"{keyword[1]} field", keyword[2], fields))
    return f"{type(error).__name__}: {error}"
