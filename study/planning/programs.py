"""Where a command's files are, and which of them are its code."""

import dataclasses
import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study.planning.code.reach import texts_of_script
from study.spec.command import Command
from study.spec.errors import Mistake

SCRIPTS = (".py", ".sh", ".r", ".jl", ".m", ".js", ".lua")
SMALL_BYTES = 2**24
"""Up to this size, a named file is hashed, and copied into a trial's folder."""


@dataclass(frozen=True)
class Program:
    """A command, with what the plan found of its files. It goes to the worker."""

    command: Command
    home: Path
    """Where its relative paths start."""
    digests: dict[Path, str]
    text: str
    """Stands for its code, blind to comments and layout."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "text": ""}  # Each cell's call would carry it.

    @property
    def name(self) -> str:
        """It enters the trials' ids."""
        pattern = f" pattern={self.command.pattern}" if self.command.pattern else ""
        return f"study.Command({shlex.join(self.command.words)}{pattern})"


class Programs:
    def __init__(self, space_file: Path | None) -> None:
        self._homes = [*([space_file.parent] if space_file else []), Path.cwd()]
        self._found: dict[tuple[Any, ...], Program] = {}
        self._unused: dict[tuple[str, str], Any] = {}

    def of(self, command: Command, config: Any) -> Program:
        self._require_use_of_factors(command, config)
        words = command.filled(config, 0)
        home = next((own for own in self._homes if [*_files(words, own)]), self._homes[0])
        if not shutil.which(home / words[0] if "/" in words[0] else words[0], path=search_path()):
            raise Mistake(f"There is no program {words[0]}, or it may not be run.")
        needed = [*command.uses, *[own for own in words[1:2] if own.lower().endswith(SCRIPTS)]]
        for name in (name for name in needed if not (home / name).exists()):
            raise Mistake(f"The command needs {name}, which is not in {home}.")
        files = tuple(dict.fromkeys(_files([*words, *command.uses], home)))
        if (key := (command.line, command.pattern, *command.uses, home, files)) not in self._found:
            self._found[key] = _program(command, home, files)
        return self._found[key]

    def _require_use_of_factors(self, command: Command, config: Any) -> None:
        for name in {own.name for own in dataclasses.fields(config)} - (
            command.fields() - {"seed"}
        ):
            value = getattr(config, name)
            if self._unused.setdefault((command.line, name), value) != value:
                raise Mistake(
                    f"The cells differ in {name}, but the program would never hear of it. "
                    + (
                        "Use seeds= for that."
                        if name == "seed"
                        else f"Put {{{name}}} in the command."
                    )
                )


def search_path() -> str:
    """`python` then means the Python that runs the study."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])


def named_path(word: str, home: Path) -> str | None:
    """The part of an argument that names something there, as in `data` or `--data=data`."""
    parts = (word, word.partition("=")[2])
    return next((own for own in parts if own and os.path.exists(home / own)), None)  # noqa: PTH110


def digest_of(path: Path) -> str:
    if (status := path.stat()).st_size > SMALL_BYTES:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _files(words: Sequence[str], home: Path) -> Iterator[Path]:
    for before, word in zip(["", *words], words, strict=False):
        module = word.replace(".", "/")
        for own in [f"{module}.py", f"{module}/__main__.py"] if before == "-m" else [word]:
            name = named_path(own, home)
            # An interpreter is a library, and no code of the user's.
            if name and (home / name).is_file() and not (not before and Path(name).is_absolute()):
                yield home / name


def _program(command: Command, home: Path, files: Sequence[Path]) -> Program:
    texts: dict[Path, str | None] = dict.fromkeys(files)
    try:
        for script in (own for own in files if own.suffix == ".py"):
            texts |= texts_of_script(script, home)
        for script, text in [*texts.items()]:
            texts |= dict.fromkeys(_hydra_configs(script) if "hydra" in (text or "") else ())
        digests = {path: digest_of(path) for path in texts}
    except OSError as error:
        raise Mistake(f"Cannot read {error.filename}: {error.strerror}.") from None
    text = "\n".join(sorted(digests[path] if own is None else own for path, own in texts.items()))
    return Program(command, home, digests, text)


def _hydra_configs(script: Path) -> Iterator[Path]:
    for folder in re.findall(rb"""config_path\s*=\s*["'](.*?)["']""", script.read_bytes()):
        for path in (script.parent / os.fsdecode(folder)).rglob("*.y*ml"):
            # Each run leaves a copy of its config in a hidden folder.
            if ".hydra" not in path.parts and path.name not in ("hparams.yaml", "multirun.yaml"):
                yield path
