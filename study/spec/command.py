"""A trainable that is a program of the user's."""

import dataclasses
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from string import Formatter
from typing import Any

from study.spec.errors import Mistake, require, unknown

EPOCH = "epoch"


@dataclass(frozen=True)
class Command:
    """A training script as a trainable. Its printed lines become the trial's reports.

    Runs with no shell. The config's fields and `seed` fill the braces of `line` and of the paths.
    """

    line: str
    _: KW_ONLY
    pattern: str | None = None
    """A regular expression whose named groups are metrics, or the `epoch`."""
    uses: Sequence[str] = ()
    """Files and folders that the program reads."""
    writes: Sequence[str] = ()
    """Files and folders that the program writes. Each trial has its own, and they start empty."""
    metrics_file: str | None = None
    """A CSV or JSON Lines file, or a folder of TensorBoard's, to read in place of the lines."""

    def __post_init__(self) -> None:
        require(isinstance(self.line, str), "A command", "one line of text", self.line)
        for option, paths in (("uses", self.uses), ("writes", self.writes)):
            listed = isinstance(paths, list | tuple) and all(type(path) is str for path in paths)
            require(listed and all(paths), option, 'a list of paths, such as ["data"]', paths)
        if self.metrics_file is not None:
            is_path = isinstance(self.metrics_file, str) and bool(self.metrics_file)
            require(is_path, "metrics_file", 'a path, such as "log.csv"', self.metrics_file)
        if self.metrics_file and self.pattern:
            raise Mistake("A Command reads its pattern or its metrics_file. Give only one.")
        try:
            require(bool(self.arguments), "A command", "a program and its arguments", self.line)
            self.fields()
        except Mistake:
            raise
        except ValueError as error:
            raise Mistake(f"The command {self.line!r} cannot be read: {error}.") from None
        if operators := [word for word in self.words if re.fullmatch(r"[|&;<>]+|2>&?1?", word)]:
            raise Mistake(f"A command runs with no shell, so it cannot use {operators[0]}.")
        try:
            groups = re.compile(self.pattern).groupindex.keys() if self.pattern else {"any"}
        except (re.error, TypeError) as error:
            raise Mistake(f"pattern is no regular expression: {error}.") from None
        example = r'a regular expression that names a metric, as r"acc: (?P<acc>\S+)" does'
        require(bool(groups - {EPOCH}), "pattern", example, self.pattern)

    @property
    def words(self) -> list[str]:
        return shlex.split(self.line)

    @property
    def arguments(self) -> list[str]:
        """The program and its arguments: the words after any leading `NAME=value`."""
        words = self.words
        while words and re.match(r"[A-Za-z_]\w*=", words[0]):
            del words[0]
        return words

    def fields(self) -> set[str]:
        return {name for word in self.words for name in _fields(word)}


def filled(words: Sequence[str], config: Any, seed: int) -> list[str]:
    """The words with their braces filled, less the optional flags that are off."""
    values = {field.name: getattr(config, field.name) for field in dataclasses.fields(config)}
    values["seed"] = seed
    try:
        texts = [_Braces().vformat(word, (), values) for word in words]
    except KeyError as error:
        unfilled = unknown("field", error.args[0], values)
        raise Mistake(f"In the command: {unfilled} For a brace, write two.") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Mistake(f"The command's braces cannot be filled: {error}.") from None
    return [text for word, text in zip(words, texts, strict=True) if text or ":?" not in word]


class _Braces(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if not format_spec.startswith("?"):
            return format(value, format_spec)
        if isinstance(value, str) and value.lower() in ("false", "no", "off", "0"):
            raise ValueError(f"the text {value!r} would turn {format_spec[1:]} on. Use False")
        return format_spec[1:] if value else ""


def _fields(word: str) -> Iterator[str]:
    for _, name, format_spec, _ in Formatter().parse(word):
        if name is not None:
            yield re.split(r"[.\[]", name)[0]
            yield from _fields(format_spec or "")
