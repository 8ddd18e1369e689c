"""The reports in the lines that a program prints."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from study.running.epochs import Epochs, Row
from study.spec.command import EPOCH
from study.spec.errors import Mistake
from study.spec.selection import History
from study.store.columns import flat
from study.store.numbers import number, unwrapped

COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


class PrintedReports:
    """Each row is noted in `notes` as it comes, so that it outlives a kill."""

    def __init__(self, pattern: str | None, notes: Path) -> None:
        self._pattern, self._notes = re.compile(pattern) if pattern else None, notes
        self.needs_order = bool(self._pattern and EPOCH in self._pattern.groupindex)
        self._epochs = Epochs(awaits_epoch=self.needs_order)
        self._prints_json = False

    def resume(self, state: bytes) -> bool:
        if not self._notes.exists():
            return True
        for line in self._notes.read_text().splitlines():
            with suppress(ValueError):  # A kill may cut the last line short.
                self._take(json.loads(line))
        self._note(None)
        return self._epochs.can_go_on

    def begin(self) -> bytes:
        return b""

    def hear(self, printed: str) -> None:
        line = COLOURS.sub("", printed).strip()
        if (found := _json_object(line)) is not None:
            row = {name: value for name, value in flat(found) if isinstance(value, int | float)}
            self._note((row, True))
        elif self._pattern:
            for match in self._pattern.finditer(line):
                texts = {name: text for name, text in match.groupdict().items() if text is not None}
                self._note(({name: _number(name, texts[name], line) for name in texts}, False))
        elif not self._prints_json and (row := dict(_python_dict(line))):
            self._note((row, False))

    def history(self, has_ended: bool) -> History:
        return self._epochs.settled(has_ended)

    def _note(self, report: tuple[Row, bool] | None) -> None:
        self._take(report)
        with self._notes.open("a") as notes:
            notes.write(f"\n{json.dumps(report)}")

    def _take(self, report: tuple[Row, bool] | None) -> None:
        if report is None:
            self._epochs.restart()
        else:
            row, is_json = report
            self._prints_json |= is_json and bool(row)
            self._epochs.add(row, is_whole=is_json)


def _number_in(text: str) -> float | None:
    plain = unwrapped(text)
    with suppress(ValueError):
        return float(plain)
    return None if "," in plain else number(plain, ".")


def _json_object(line: str) -> dict[str, Any] | None:
    try:
        return json.loads(line) if line.startswith("{") else None
    except ValueError:
        return None


def _python_dict(line: str, prefix: str = "") -> Iterator[tuple[str, float]]:
    """The numbers of a printed dict. Hugging Face's Trainer puts them in quotes."""
    try:
        tree = ast.parse(line, mode="eval").body if line.startswith("{") else None
    except (SyntaxError, ValueError):
        return
    if not isinstance(tree, ast.Dict):
        return
    for key, node in zip(tree.keys, tree.values, strict=True):
        if isinstance(key, ast.Constant):
            yield from _python_dict(text := ast.unparse(node), f"{prefix}{key.value!s}/")
            if (value := _number_in(text)) is not None:
                yield f"{prefix}{key.value!s}", value


def _number(name: str, text: str, line: str) -> float:
    if (value := _number_in(text)) is None:
        raise Mistake(f"The pattern's {name} is {text!r}, and no number, in: {line}")
    return value
