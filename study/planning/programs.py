"""A command as the plan finds it: where its paths start, and what it reads."""

import dataclasses
import glob
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from study.planning.invocation import Invocation, is_small
from study.spec.command import Command
from study.spec.errors import Mistake

ANY_SEED = 918273645
"""A number that stands for the seed in a file's name."""


@dataclass(frozen=True)
class Program:
    """A command, with what the plan found of its files. It goes to the worker."""

    command: Command
    home: Path
    """The folder from which the command's relative paths start."""
    inputs: tuple[Path, ...]
    """What the line and `uses` name, without `writes` and the interpreter."""
    copied: tuple[str, ...]
    linked: tuple[str, ...]

    @property
    def name(self) -> str:
        """The command's name, which enters the trials' ids."""
        options = {"pattern": self.command.pattern, "metrics_file": self.command.metrics_file}
        given = "".join(f" {option}={value}" for option, value in options.items() if value)
        return f"study.Command({shlex.join(self.command.words)}{given})"


class Programs:
    def __init__(self, space_file: Path | None) -> None:
        homes = [*([space_file.parent] if space_file else []), Path.cwd()]
        self._homes = [home.resolve() for home in homes]
        self._unused: dict[tuple[str, str], Any] = {}
        self._is_small = cache(is_small)

    def of(self, command: Command, config: Any) -> Program:
        self._require_use_of_factors(command, config)
        tried = [Invocation(command, config, ANY_SEED, home) for home in self._homes]
        any_seed = next(filter(_names_a_file, tried), tried[0])
        home, program = any_seed.home, any_seed.words[any_seed.start]
        sets_path = any(word.startswith("PATH=") for word in any_seed.words[: any_seed.start])
        found = shutil.which(home / program if "/" in program else program, path=search_path())
        if not (found or sets_path):
            raise Mistake(f"There is no program {program}, or it may not be run.")
        brought: dict[str, Path] = {}
        in_place: dict[str, Path] = {}
        try:
            for seed in sorted({0, *_seeds_with_files(any_seed)}):
                invocation = Invocation(command, config, seed, home).settle()
                brought |= invocation.brought
                in_place |= invocation.in_place
            copied = tuple(name for name, path in brought.items() if self._is_small(path))
        except OSError as error:
            raise Mistake(f"Cannot read {error.filename}: {error.strerror}.") from None
        inputs = tuple(dict.fromkeys([*in_place.values(), *brought.values()]))
        linked = tuple(name for name in brought if name not in copied)
        return Program(command, home, inputs, copied, linked)

    def _require_use_of_factors(self, command: Command, config: Any) -> None:
        heard = command.fields() - {"seed"}
        for name in {field.name for field in dataclasses.fields(config)} - heard:
            value = getattr(config, name)
            if self._unused.setdefault((command.line, name), value) != value:
                advice = (
                    "Use seeds= for that" if name == "seed" else f"Put {{{name}}} in the command"
                )
                raise Mistake(
                    f"The cells differ in {name}, but the program would never hear of it. {advice}."
                )


def search_path() -> str:
    """`python` then means the Python that runs the study."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])


def _names_a_file(invocation: Invocation) -> bool:
    words = invocation.words[invocation.start :]
    names = [*words, *(word.partition("=")[2] for word in words)]
    files = (invocation.home / name for name in names if not Path(name).is_absolute())
    return any(map(os.path.isfile, files)) or any(map(invocation.module, words[2:3]))


def _seeds_with_files(any_seed: Invocation) -> Iterator[int]:
    """A cell's seeds share one plan, so `splits/{seed}.json` stands for every such file."""
    for word in [*any_seed.words, *any_seed.uses]:
        for name in {word, word.partition("=")[2]}:
            if str(ANY_SEED) in name and name != str(ANY_SEED):
                parts = str(any_seed.path(name)).split(str(ANY_SEED))
                numbered = re.compile(r"(\d+)".join(map(re.escape, parts)))
                paths = glob.glob("*".join(map(glob.escape, parts)))  # noqa: PTH207
                yield from (int(found[1]) for found in map(numbered.fullmatch, paths) if found)
