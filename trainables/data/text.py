"""Text files and CSV tables, as editors and spreadsheets save them."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from study import Mistake
from study.store.text import decode_text

DELIMITERS = ",;\t|"
LINES_BEFORE_HEADER = 20

Row = tuple[int, dict[str, str]]
"""Its line, and its cells by role."""


def read_text(path: Path) -> str:
    return decode_text(path.read_bytes(), path)


def read_rows(
    path: Path, headings: Mapping[str, Sequence[str]], optional: Collection[str] = ()
) -> list[Row]:
    """`headings` lists what each role's column may be called, the likeliest first."""
    text = read_text(path)
    for delimiter in DELIMITERS:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for header in itertools.islice(reader, LINES_BEFORE_HEADER):
                places = {role: find_column(header, names) for role, names in headings.items()}
                columns = {role: place for role, place in places.items() if place is not None}
                if columns.keys() >= headings.keys() - set(optional):
                    return list(_rows(path, reader, header, columns))
    wanted = " and ".join(
        f"one of {', '.join(names)}" if len(names) > 1 else names[0]
        for role, names in headings.items()
        if role not in optional
    )
    first = text.strip().partition("\n")[0].strip()[:80]
    raise Mistake(f"{path} needs a header row with {wanted}. It starts with {first!r}.")


def find_column(header: Iterable[str], names: Sequence[str]) -> int | None:
    """Blind to letter case, spaces and punctuation."""

    def plain(heading: str) -> str:
        return re.sub(r"[\W_]", "", tidy(heading)).casefold()

    found = list(map(plain, header))
    return next((found.index(name) for name in map(plain, names) if name in found), None)


def tidy(text: str) -> str:
    """macOS spells an accent as a letter and a mark, and other systems as one character."""
    return unicodedata.normalize("NFC", text).strip()


def _rows(path: Path, reader: Any, header: list[str], columns: dict[str, int]) -> Iterator[Row]:
    try:
        for cells in reader:
            row = {role: tidy("".join(cells[at : at + 1])) for role, at in columns.items()}
            if any(map(str.strip, cells[len(header) :])) or "\n" in "".join(row.values()):
                raise csv.Error("it does not fit the header. Check its quotes and separators")
            if any(row.values()) and cells != header:
                yield reader.line_num, row
    except csv.Error as error:
        raise Mistake(f"{path}, line {reader.line_num}: {error}.") from None
