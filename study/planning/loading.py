"""Finding and importing a space file, and pointing at the line of any mistake in it."""

import dataclasses
import functools
import importlib
import inspect
import os
import pickle
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from study.planning.code.objects import MAIN, as_text, settings_in
from study.planning.code.snapshot import BUNDLED_TRAINABLES, INSTALLED_AT, Snapshot
from study.planning.overrides import arguments_for
from study.planning.versions.noting import noting_reads
from study.spec import torch_settings
from study.spec.errors import Mistake, require, unknown
from study.spec.paths import expanded
from study.spec.space import Space
from study.store.files import Item, Result

BUNDLED_SPACES = INSTALLED_AT / "spaces"

Given = str | Path | Space
Tell = Callable[[str, int, int], None]
"""Hears what has been done, as in "cells checked", to how many, of how many."""


def silent(done: str, number: int, total: int) -> None:
    pass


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


@dataclass
class Loaded:
    space: Space
    snapshot: Snapshot
    path: Path | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    """The arguments of `space`, if it is a function."""
    set_by_space: dict[str, str] = field(default_factory=dict)
    """The variables that calling it changed, with their values as text."""
    set_by_config: set[str] = field(default_factory=set)
    tell: Tell = silent
    _is_running: bool = False

    def activate(self) -> None:
        """Planning and running go on after another space of the launch has been loaded."""
        if self.path:
            self.snapshot.install()

    def running(self, imports_only: bool = False) -> AbstractContextManager[None]:
        return nullcontext() if self._is_running else self._running(imports_only)

    def map(self, function: Callable[[Item], Result], items: list[Item], done: str) -> list[Result]:
        """For each item, in one `running`, which takes as long to enter as a cell does to plan."""
        results = []
        with self.running():
            for item in items:
                results.append(function(item))
                self.tell(done, len(results), len(items))
        return results

    @contextmanager
    def _running(self, imports_only: bool) -> Iterator[None]:
        self.activate()
        settings, self._is_running = self.snapshot.settings, True
        try:
            with (
                blamed_on(self.snapshot),
                noting_reads(self.snapshot, imports_only),
                torch_settings.applied(settings) if settings else nullcontext(),
            ):
                yield
        finally:
            self._is_running = False

    @contextmanager
    def watching_settings(self) -> Iterator[None]:
        modules = self.snapshot.user_modules + ([] if self.path else [MAIN])
        before = settings_in(modules)
        yield
        after = settings_in(modules)
        self.set_by_config |= {path[1] for path in before if before[path] != after.get(path)}

    def space_call(self, words: frozenset[str]) -> bytes:
        """The call of `space` for a worker to repeat, if these words read a variable it set."""
        if read := sorted(words & self.set_by_config):
            raise Mistake(
                f"The config function sets {read[0]}, which the trial's code reads. A trial sees "
                "nothing of that function but its result, so put the value in the config."
            )
        if words.isdisjoint(self.set_by_space):
            return b""
        function = sys.modules[self.snapshot.space_module].space
        return pickle.dumps(functools.partial(function, **self.arguments))


def load_space(given: Given, settings: Mapping[str, Any]) -> Loaded:
    if isinstance(given, Space):
        snapshot = Snapshot(None)
        snapshot.settings = torch_settings.current()  # The caller is the top of this space.
        return Loaded(given, snapshot)
    require(isinstance(given, str | os.PathLike), "The space", "a path, a name or a Space", given)
    path = find_space(str(given))
    try:
        snapshot = Snapshot(path)
    except OSError as error:
        raise Mistake(f"Cannot read {error.filename}: {error.strerror}.") from None
    snapshot.install()
    arguments, changed = {}, {}
    with blamed_on(snapshot), noting_reads(snapshot), torch_settings.recorded() as made_at_top:
        made = space = getattr(importlib.import_module(snapshot.space_module), "space", None)
        snapshot.follow([snapshot.space_module])  # It may have added to sys.path.
        if inspect.isfunction(space):
            arguments = arguments_for(space, settings)
            modules = [name for name in snapshot.user_modules if name in sys.modules]
            before, environment = settings_in(modules), dict(os.environ)
            made = space(**arguments)
            for (module, name, *_), _ in settings_in(modules).items() ^ before.items():
                changed[name] = as_text(getattr(sys.modules[module], name, None))
            # An earlier launch in this process may have left the same value in the environment.
            texts, spelled = set(map(str, arguments.values())), space.__code__.co_consts
            for name, to in os.environ.items():
                if to in texts and (name in spelled or to != environment.get(name)):
                    changed[name] = to
    snapshot.settings = made_at_top
    if space is None:
        raise Mistake(f"{path} defines no `space`. End it with: space = Space(train, config, grid)")
    if not isinstance(made, Space):
        raise Mistake(
            f"`space` in {path} must be a study.Space, or a function that returns one, "
            f"not {type(made).__name__}."
        )
    return Loaded(made, snapshot, path, arguments, changed)


@contextmanager
def blamed_on(snapshot: Snapshot) -> Iterator[None]:
    """Turn what the user's code raises into one message that names the file and the line."""
    space_file = snapshot.paths.get(snapshot.space_module, "The space")
    try:
        yield
    except SyntaxError as error:
        place = error.filename or space_file
        place += f", line {error.lineno}" if error.lineno else ""
        raise Mistake(f"{place}: {type(error).__name__}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        bundled = INSTALLED_AT / BUNDLED_TRAINABLES
        frames = [
            (frame, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if (
                frame.f_code.co_filename in snapshot.sources
                or frame.f_globals.get("__name__") == MAIN
            )
            and not Path(frame.f_code.co_filename).is_relative_to(bundled)
        ]
        if not frames and isinstance(error, Mistake):
            raise
        place, names = space_file, {}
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
        fields = [setting.name for setting in dataclasses.fields(owner)]
        return str(unknown(f"{keyword[1]} field", keyword[2], fields))
    return f"{type(error).__name__}: {error}"
