"""How a label file splits into cells, and which of its columns names the pictures."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from study import Mistake
from study.store import text
from study.store.text import Line, cell_at, find_column
from trainables.data.pictures import SUFFIXES as PICTURES
from trainables.data.user.finding import Finder
from trainables.data.user.readers import parquet
from trainables.data.user.readers.label_file import Sheet
from trainables.data.user.splits import SPLITS
from trainables.data.user.table import IMAGE_COLUMNS, NoLabels, Options

SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".parquet")
IDS = ("image_id", "img_id", "file_id", "id", "name")
LINES_SAMPLED = 1000
PATH_FIRST = re.compile(
    rf'(".+?"|.+?(?:{"|".join(map(re.escape, PICTURES))})|\S+)\s+(.+)', re.IGNORECASE
)

Knows = Callable[[str], bool]


def read_sheet(path: Path, options: Options, finder: Finder) -> Sheet:
    knows = cache(lambda name: finder.knows(name, path.parent))
    content, headed = "", True
    if path.suffix.lower() in (".jsonl", ".parquet"):
        header, lines = _from_records(path)
    elif found := text.under_header(
        path, content := text.read_text(path), (options.image_headings, options.label_headings)
    ):
        header, lines = found
    else:
        header, lines, headed = _by_content(path, content, knows, options)
    image = find_column(header, options.image_headings)
    if image is None and not options.image_column:
        image = _naming_pictures(path, header, lines, knows)
    if image is None and header:
        wanted = (
            f"called {options.image_column!r}"
            if options.image_column
            else f"that names pictures in {finder.top}"
        )
        raise NoLabels(f"{path} has no column {wanted}, only {', '.join(header)}.")
    if image is None:
        raise NoLabels(
            f"{path} names no picture in {finder.top}. It needs a header row with path and label, "
            f"or a picture and its label on each line. {text.opening(content)} If the pictures are "
            "elsewhere, give a folder that holds both."
        )
    return Sheet(path, header, [line for line in lines if line[1] != header], image, headed)


def _from_records(path: Path) -> tuple[list[str], list[Line]]:
    records: dict[int, dict[str, Any]] = {}
    if path.suffix.lower() == ".parquet":
        with parquet.opened(path) as file:
            records = dict(enumerate(file.read().to_pylist(), 1))
    else:
        for number, line in _numbered(text.read_text(path)):
            try:
                records[number] = {**json.loads(line)}
            except (ValueError, TypeError):
                raise Mistake(f"{path}, line {number}: it is no JSON object.") from None
    header = list(dict.fromkeys(key for record in records.values() for key in record))

    def cell(value: object) -> str:
        if isinstance(value, list):
            return "|".join(map(cell, value))
        if isinstance(value, dict) and "path" in value:
            return cell(value["path"])
        return "" if value is None else str(value)

    return header, [(n, [cell(row.get(key)) for key in header]) for n, row in records.items()]


def _numbered(content: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", content)), 1)
    return ((number, line) for number, line in lines if line and line[0] != "#")


def _by_content(
    path: Path, content: str, knows: Knows, options: Options
) -> tuple[list[str], list[Line], bool]:
    """Split by the delimiter that gives the most pictures. A header is above the first."""
    # CelebA's lists start with their length, which is also the name of their last picture.
    content, counted = re.subn(r"\A\s*\d+ *(?=[\r\n]+.*\S[ \t]+\S)", "", content)

    def split(delimiter: str) -> Iterator[Line]:
        if delimiter:
            return text.split_lines(path, content, delimiter)
        return _after_the_path(content, knows)

    hits = {
        delimiter: _hits(list(text.first_lines(split(delimiter), LINES_SAMPLED)), knows)
        for delimiter in (*text.DELIMITERS, "", " ")
    }
    delimiter = max(hits, key=lambda mark: max(hits[mark].values(), default=0))
    if not hits[delimiter]:
        return [], [], False
    [(image, _)] = hits[delimiter].most_common(1)
    lines = [(n, cells) for n, cells in split(delimiter) if any(map(str.strip, cells))]
    first = next(n for n, (_, cells) in enumerate(lines) if knows(cell_at(cells, image)))
    width = len(lines[first][1])
    # CelebA and R give the first column no heading.
    if first and len(above := lines[first - 1][1]) == width - 1:
        named = find_column(above, [*options.label_headings, *options.attributes])
        if counted or named is not None:
            return [options.image_headings[0], *above], lines[first:], True
    for place in reversed(range(min(first, text.LINES_BEFORE_HEADER))):
        if _is_header(lines[place][1], lines[place + 1 :][:LINES_SAMPLED], image, width):
            return lines[place][1], lines[place + 1 :], True
    return [f"{n + 1}" for n in range(width)], lines, False


def _after_the_path(content: str, knows: Knows) -> Iterator[Line]:
    """As in Caffe's lists, where a path ends at its suffix, since it may have spaces.

    The words after it are columns if each line has as many, and else one label, but for a split.
    """
    rows = [
        (number, [word.strip('"') for word in (found[1], *re.findall(r'".*?"|\S+', found[2]))])
        for number, line in _numbered(content)
        if (found := PATH_FIRST.fullmatch(line)) or (found := re.fullmatch("(.*)()", line))
    ]
    sample = [cells for _, cells in rows[:LINES_SAMPLED] if knows(cells[0])]
    is_even = len({len(cells) for cells in sample}) < 2
    has_split = all(cells[-1].lower() in SPLITS for cells in sample)
    for number, (name, *words) in rows:
        last = len(words) - has_split
        yield number, [name, *(words if is_even else [" ".join(words[:last]), *words[last:]])]


def _is_header(cells: list[str], below: Sequence[Line], image: int, width: int) -> bool:
    """Unlike a title, or a row whose picture is missing."""
    name = cell_at(cells, image)
    if len(cells) >= width and find_column([name], (*IMAGE_COLUMNS, *IDS)) is not None:
        return True
    if not name or name.lower().endswith(PICTURES) or name.isdecimal():
        return False
    others = [place for place in range(len(cells)) if place != image and cell_at(cells, place)]
    recurs = [
        any(cell_at(row, place) == cell_at(cells, place) for _, row in below if row != cells)
        for place in others
    ]
    return len(cells) >= width and (width == 1 or not all(recurs))


def _hits(lines: Sequence[Line], knows: Knows) -> Counter[int]:
    """How many different pictures each column names."""
    cells = {(place, text.tidy(cell)) for _, row in lines for place, cell in enumerate(row)}
    return Counter(sorted(place for place, cell in cells if cell and knows(cell)))


def _naming_pictures(path: Path, header: list[str], lines: list[Line], knows: Knows) -> int | None:
    hits = _hits(lines[:LINES_SAMPLED], knows)
    # Where pictures are called 1.png and so on, any column of numbers names some.
    likely = [n for n in hits if hits[n] > max(hits.values()) / 2 and cell_at(header, n)]
    whole = [
        n for n in likely if any(cell_at(row, n).lower().endswith(PICTURES) for _, row in lines[:9])
    ]
    if len(likely := whole or likely) < 2:
        return likely[0] if likely else None
    if (place := find_column([header[n] for n in likely], IDS)) is None:
        names = " and ".join(repr(header[n]) for n in likely)
        raise Mistake(f"In {path}, {names} name pictures. Choose with image_column=.")
    return likely[place]
