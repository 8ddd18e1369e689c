"""A trainable that is a program of the user's, and how its printed lines become reports."""

import dataclasses
import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from string import Formatter
from typing import Any

from study.spec.errors import Mistake, require, unknown

COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
EPOCH = "epoch"


@dataclass(frozen=True)
class Command:
    """A training script as a trainable. Its printed lines become the trial's reports.

    Runs with no shell. The config's fields and `seed` fill the braces of `line`.
    """

    line: str
    _: KW_ONLY
    pattern: str | None = None
    """A regular expression whose named groups are metrics, or the `epoch`."""
    uses: Sequence[str] = ()
    """Files and folders that the program opens by a relative path and `line` does not name."""

    def __post_init__(self) -> None:
        require(isinstance(self.line, str), "A command", "one line of text", self.line)
        listed = isinstance(self.uses, list | tuple) and all(type(own) is str for own in self.uses)
        require(listed, "uses", 'a list of paths, such as ["data"]', self.uses)
        try:
            require(bool(self.words), "A command", "a program and its arguments", self.line)
            self.fields()
        except Mistake:
            raise
        except ValueError as error:
            raise Mistake(f"The command {self.line!r} cannot be read: {error}.") from None
        if operators := [own for own in self.words if re.fullmatch(r"[|&;<>]+|2>&?1?", own)]:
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

    def fields(self) -> set[str]:
        braces = (own[1] for word in self.words for own in Formatter().parse(word))
        return {re.split(r"[.\[]", name)[0] for name in braces if name is not None}

    def filled(self, config: Any, seed: int) -> list[str]:
        values = {own.name: getattr(config, own.name) for own in dataclasses.fields(config)}
        values["seed"] = seed
        for name in sorted(self.fields() - values.keys()):
            raise Mistake(
                f"In the command: {unknown('field', name, values)} For a brace, write two."
            )
        try:
            return [word.format_map(values) for word in self.words]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise Mistake(f"The command's braces cannot be filled: {error}.") from None


class Reader:
    """Finds the reports in a program's lines."""

    def __init__(self, pattern: str | None) -> None:
        self._pattern = re.compile(pattern) if pattern else None
        self._epoch: int | None = None
        self._named: set[str] = set()

    def reports(self, printed: str) -> Iterator[tuple[int, dict[str, float]]]:
        line = COLOURS.sub("", printed).strip()
        if (found := _json_object(line)) is not None:
            yield from self._report(dict(_numbers(found)), goes_on=False)
        elif self._pattern:
            for match in self._pattern.finditer(line):
                texts = {name: own for name, own in match.groupdict().items() if own is not None}
                numbers = {name: _number(name, own, line) for name, own in texts.items()}
                yield from self._report(numbers, goes_on=self._named.isdisjoint(numbers))

    def _report(
        self, numbers: dict[str, float], goes_on: bool
    ) -> Iterator[tuple[int, dict[str, float]]]:
        """A pattern's metrics may come on separate lines, so its epoch lasts until one repeats."""
        epoch = numbers.pop(EPOCH, None)
        if epoch is None and not numbers:
            return
        if epoch is None:
            epoch = 1 if self._epoch is None else self._epoch + (not goes_on)
        require(float(epoch).is_integer(), "A printed epoch", "a whole number", epoch)
        self._named = {*numbers, *(self._named if epoch == self._epoch else ())}
        self._epoch = int(epoch)
        if numbers:
            yield self._epoch, numbers


def _json_object(line: str) -> dict[str, Any] | None:
    try:
        return json.loads(line) if line.startswith("{") else None
    except ValueError:
        return None


def _numbers(found: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in found.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}/")
        elif isinstance(value, int | float):
            yield prefix + name, value


def _number(name: str, text: str, line: str) -> float:
    try:
        return float(text.rstrip(".,;"))
    except ValueError:
        raise Mistake(f"The pattern's {name} is {text!r}, and no number, in: {line}") from None
