"""The columns of a CSV file, a Parquet file or a data frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from analysis.numbers import MARKS, is_absent, marks_that_fit, number
from study.spec.errors import Mistake, require, unknown
from study.spec.paths import expanded
from study.store import text
from study.store.manifest import Label

TRUTHS = {"true": True, "false": False}


@dataclass(frozen=True)
class Columns:
    name: str
    headings: list[str]
    cells: list[list[Any]]
    """By column."""
    places: list[str]
    """What messages call each row."""
    decimal: str | None = None
    usual_mark: str | None = "."
    """For numbers that fit both decimal marks. None if the file may come from anywhere."""

    def numbers(self, heading: str) -> list[float]:
        """NaN where there is none."""
        cells, read = self._column(heading), []
        texts = [own for own in cells if isinstance(own, str)]
        if len(marks := self._marks(texts)) > 1:
            example = next(own for own in texts if number(own, ".") != number(own, ","))
            raise Mistake(
                f"In {self.name}, {heading} has {example}, whose mark may be a decimal one or "
                "group thousands. Name the decimal mark: --decimal . or --decimal ,"
            )
        likeliest = max(MARKS, key=lambda mark: sum(number(own, mark) is not None for own in texts))
        for place, own in zip(self.places, cells, strict=True):
            if own is None or (isinstance(own, str) and is_absent(own)):
                own = math.nan
            value = number(own, self.decimal or [*marks, likeliest][0]) if type(own) is str else own
            where = f"{self.name}, {place}: {heading}"
            require(hasattr(value, "__float__"), where, "a number, written like the others", own)
            read.append(float(value))  # type: ignore[arg-type]
        if len({own.endswith("%") for own in texts if not is_absent(own)}) > 1:
            raise Mistake(f"In {self.name}, only some values of {heading} have a per cent sign.")
        return read

    def levels(self, heading: str) -> list[Label]:
        """None where the factor does not apply."""
        cells = [None if own == "" or own != own else own for own in self._column(heading)]
        texts = [own for own in cells if isinstance(own, str)]
        marks = self._marks(
            [own for own in texts if any(number(own, m) is not None for m in MARKS)]
        )

        def level(own: Any) -> Label:
            if isinstance(own, str):
                read = number(own, marks[0]) if len(marks) == 1 else None
                own = TRUTHS.get(own.lower(), own) if read is None or "%" in own else read
            if isinstance(own, float) and own.is_integer():
                return int(own)
            return own if isinstance(own, bool | int | float | None) else str(own)

        return list(map(level, cells))

    def differing(self, rows: Sequence[int], but: Sequence[str]) -> list[str]:
        each = zip(self.headings, self.cells, strict=True)
        return [h for h, own in each if h not in but and len({str(own[row]) for row in rows}) > 1]

    def _column(self, heading: str) -> list[Any]:
        places = [n for n, own in enumerate(self.headings) if own == heading] or [
            n for n, own in enumerate(self.headings) if text.find_column([own], [heading]) == 0
        ]
        if not places:
            raise Mistake(f"In {self.name}: {unknown('column', heading, self.headings)}")
        if len(places) > 1:
            raise Mistake(f"{self.name} has {len(places)} columns called {heading!r}. Keep one.")
        return self.cells[places[0]]

    def _marks(self, texts: list[str]) -> list[str]:
        marks = [self.decimal] if self.decimal else marks_that_fit(texts)
        if len(marks) > 1 and self.usual_mark and not any("," in own for own in texts):
            return [self.usual_mark]
        if len(marks) > 1:
            every = ([own for own in column if isinstance(own, str)] for column in self.cells)
            marked = (own for own in every if any(mark in "".join(own) for mark in MARKS))
            sure = {fitting[0] for fitting in map(marks_that_fit, marked) if len(fitting) == 1}
            return [*sure] if len(sure) == 1 else marks
        return marks


def read_columns(given: Any, wanted: Sequence[str], decimal: str | None = None) -> Columns:
    require(decimal in (None, *MARKS), "The decimal mark", "a point or a comma", decimal)
    if not isinstance(given, str | Path):
        return _of_frame("the frame", given, decimal)
    if (path := expanded(given)).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise Mistake(f"{path.name} is a workbook. Save its sheet as CSV.")
    if path.suffix.lower() != ".parquet":
        return _of_text(path, wanted, decimal)
    try:
        return _of_frame(path.name, pl.read_parquet(path, glob=False), decimal)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise Mistake(f"{path} cannot be read as Parquet: {error}") from None


def _of_frame(name: str, frame: Any, decimal: str | None) -> Columns:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif hasattr(frame, "reset_index"):  # pandas
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        frame = frame.astype(object).where(frame.notna(), None)
    require(
        hasattr(frame, "columns"), "The runs", "a file, or a Polars or pandas frame", type(frame)
    )
    each = frame.get_columns() if isinstance(frame, pl.DataFrame) else dict(frame.items()).values()
    if len(each) < len(frame.columns):
        raise Mistake("Two columns of the frame have one name. Keep one.")
    places = [f"row {n}" for n in range(len(frame))]
    return Columns(
        name, [*map(str, frame.columns)], [own.to_list() for own in each], places, decimal
    )


def _of_text(path: Path, wanted: Sequence[str], decimal: str | None) -> Columns:
    content = text.read_text(path)
    # With a misspelt name, the header is still found, and the message can give the nearest.
    tries = [[[own] for own in wanted], *([[own]] for own in wanted)]
    found = next(filter(None, (text.under_header(path, content, own) for own in tries)), None)
    if not found:
        raise Mistake(
            f"{path} needs a header row with {', '.join(wanted)}. {text.opening(content)}"
        )
    header, lines = found
    rows = {n: [*map(text.tidy, cells)] for n, cells in lines if cells != header}
    rows = {n: cells for n, cells in rows.items() if any(cells) and not cells[0].startswith("# ")}
    for line in (n for n, cells in rows.items() if any(cells[len(header) :])):
        raise Mistake(f"{path}, line {line}: it has more cells than the header. Check its commas.")
    cells = [[text.cell_at(own, n) for own in rows.values()] for n in range(len(header))]
    mark = None if ";" in content and ";".join(header[:2]) in content.replace('"', "") else "."
    places = [f"line {n}" for n in rows]
    return Columns(path.name, [*map(text.tidy, header)], cells, places, decimal, mark)
