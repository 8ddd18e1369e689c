"""The columns of a table that was made elsewhere, as CSV or as JSON."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study.spec.errors import Mistake, require, unknown
from study.store import text
from study.store.manifest import Label
from study.store.numbers import MARKS, is_absent, marks_that_fit, number

TRUTHS = {"true": True, "false": False}
VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Columns:
    name: str
    headings: list[str]
    cells: list[list[Any]]
    """The cells of each column."""
    places: list[str]
    """What messages call each row."""
    decimal: str | None = None
    usual_mark: str | None = "."
    """The mark meant by numbers that fit both. None if the file may come from anywhere."""
    is_nested: bool = False
    """Whether it came from nested records, where `seed` also names `args/seed`."""

    def numbers(self, heading: str) -> list[float]:
        """A column's numbers, with NaN where there is none."""
        cells, numbers = self.column(heading), []
        texts = _texts(cells)
        if len(marks := self._marks(texts)) > 1:
            example = next(cell for cell in texts if number(cell, ".") != number(cell, ","))
            raise Mistake(
                f"In {self.name}, {heading} has {example}, whose mark may be a decimal one or "
                "group thousands. Name the decimal mark: --decimal . or --decimal ,"
            )
        likeliest = max(MARKS, key=lambda mark: sum(number(t, mark) is not None for t in texts))
        mark = marks[0] if marks else likeliest
        for place, cell in zip(self.places, cells, strict=True):
            if cell is None or (isinstance(cell, str) and is_absent(cell)):
                cell = math.nan
            value = number(cell, mark) if isinstance(cell, str) else cell
            where = f"{self.name}, {place}: {heading}"
            require(hasattr(value, "__float__"), where, "a number, written like the others", cell)
            numbers.append(float(value))  # type: ignore[arg-type]
        if len({cell.endswith("%") for cell in texts if not is_absent(cell)}) > 1:
            raise Mistake(f"In {self.name}, only some values of {heading} have a per cent sign.")
        return numbers

    def levels(self, heading: str) -> list[Label]:
        """A column's levels, with None where the factor does not apply."""
        cells = [None if cell == "" or cell != cell else cell for cell in self.column(heading)]
        marks = self._marks([*filter(is_number, _texts(cells))])

        def level(cell: Any) -> Label:
            if isinstance(cell, str):
                read = number(cell, marks[0]) if len(marks) == 1 else None
                cell = TRUTHS.get(cell.lower(), cell) if read is None or "%" in cell else read
            if isinstance(cell, float) and cell.is_integer():
                return int(cell)
            return cell if isinstance(cell, bool | int | float | None) else str(cell)

        return list(map(level, cells))

    def differing(self, rows: Sequence[int], but: Sequence[str]) -> list[str]:
        columns = zip(self.headings, self.cells, strict=True)
        varied = (name for name, cells in columns if len({str(cells[row]) for row in rows}) > 1)
        return [name for name in varied if name not in but]

    def find(self, *names: str) -> str | None:
        """The heading of the first of these that the table has."""
        found = (place for name in names for place in self._places_of(name))
        return next((self.headings[place] for place in found), None)

    def column(self, heading: str) -> list[Any]:
        if not (places := self._places_of(heading)):
            raise Mistake(f"In {self.name}: {unknown('column', heading, self.headings)}")
        if len(places) > 1:
            names = ", ".join(self.headings[place] for place in places)
            raise Mistake(f"{self.name} has {len(places)} columns called {heading!r}: {names}.")
        return self.cells[places[0]]

    def _places_of(self, name: str) -> list[int]:
        if name in self.headings:
            return [place for place, heading in enumerate(self.headings) if heading == name]
        leaves = [heading.rpartition("/")[2] for heading in self.headings if self.is_nested]
        for headings in (self.headings, leaves):
            if found := [n for n, h in enumerate(headings) if text.find_column([h], [name]) == 0]:
                return found
        return []

    def _marks(self, texts: list[str]) -> list[str]:
        marks = [self.decimal] if self.decimal else marks_that_fit(texts)
        if len(marks) > 1 and self.usual_mark and not any("," in cell for cell in texts):
            return [self.usual_mark]
        if len(marks) > 1:
            every = map(_texts, self.cells)
            marked = (cells for cells in every if any(mark in "".join(cells) for mark in MARKS))
            sure = {fitting[0] for fitting in map(marks_that_fit, marked) if len(fitting) == 1}
            return [*sure] if len(sure) == 1 else marks
        return marks


def columns_in(
    path: Path, content: str, wanted: Sequence[str], decimal: str | None = None
) -> Columns:
    """A CSV file's header is the first row with all of `wanted`, or else with one of them."""
    if content.lstrip().startswith("{") or path.suffix.lower() in (".json", ".jsonl"):
        return _of_json(path, content, decimal)
    tries: list[list[Sequence[str]]] = [[[name] for name in wanted], [wanted], []]
    found = next(filter(None, (text.under_header(path, content, names) for names in tries)), None)
    if not found:
        raise Mistake(f"{path} needs a header row. {text.opening(content)}")
    header, lines = found
    rows = {n: [*map(text.tidy, cells)] for n, cells in lines if cells != header}
    rows = {n: cells for n, cells in rows.items() if any(cells) and not cells[0].startswith("# ")}
    if long := [line for line, cells in rows.items() if any(cells[len(header) :])]:
        raise Mistake(
            f"{path}, line {long[0]}: it has more cells than the header. Check its commas."
        )
    cells = [[text.cell_at(row, n) for row in rows.values()] for n in range(len(header))]
    mark = None if ";" in content and ";".join(header[:2]) in content.replace('"', "") else "."
    places = [f"line {n}" for n in rows]
    return Columns(path.name, [*map(text.tidy, header)], cells, places, decimal, mark)


def flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}{name}/")
        else:
            yield prefix + name, value


def is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return any(number(cell, mark) is not None for mark in MARKS)
    return isinstance(cell, int | float)


def _of_json(path: Path, content: str, decimal: str | None) -> Columns:
    """Objects that follow one another, or a list of them."""
    records, end = [], 0
    while start := VISIBLE.search(content, end):
        try:
            found, end = json.JSONDecoder().raw_decode(content, start.start())
        except json.JSONDecodeError as error:
            raise Mistake(f"{path}, line {error.lineno}: it is no JSON. {error.msg}.") from None
        for record in found if isinstance(found, list) else [found]:
            require(isinstance(record, dict), f"Each record of {path}", "an object", record)
            records.append({k: text.tidy(v) if isinstance(v, str) else v for k, v in flat(record)})
    headings = list(dict.fromkeys(name for record in records for name in record))
    cells = [[record.get(name) for record in records] for name in headings]
    places = [f"record {n}" for n in range(1, len(records) + 1)]
    return Columns(path.name, headings, cells, places, decimal, is_nested=True)


def _texts(cells: Sequence[Any]) -> list[str]:
    return [cell for cell in cells if isinstance(cell, str)]
