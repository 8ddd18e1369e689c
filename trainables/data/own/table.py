"""A CSV file of paths and labels."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from study import Mistake
from trainables.data.own.contents import (
    UNLABELLED,
    Contents,
    Picture,
    class_named,
)
from trainables.data.own.splits import SPLIT_COLUMNS, split_called, split_column
from trainables.data.text import read_rows

SUFFIXES = (".csv", ".tsv", ".txt")


def read_table(table: Path, images: Sequence[str], labels: Sequence[str]) -> Contents:
    headings = {"image": images, "label": labels, **{name: [name] for name in SPLIT_COLUMNS}}
    rows = read_rows(table, headings, optional=SPLIT_COLUMNS)
    columns = {name: [row[name] for _, row in rows if name in row] for name in SPLIT_COLUMNS}
    pictures: dict[Path, Picture] = {}
    skipped = {}
    for (line, row), given in zip(
        rows, split_column(columns) or ["train"] * len(rows), strict=True
    ):
        name, label, where = row["image"], class_named(row["label"]), f"{table}, line {line}"
        if not name or not label:
            skipped[name or f"line {line}"] = UNLABELLED if name else "without a path"
        elif (path := _found(table.parent, name)) is None:
            skipped[name] = "not found"
        else:
            picture = Picture(name, split_called(given, where), label, path)
            if pictures.setdefault(path, picture)._replace(name=name) != picture:
                raise Mistake(f"{where}: {name} is listed before, with another label or split.")
    if not pictures:
        cause = next((f" The first, {name}, is {why}." for name, why in skipped.items()), "")
        raise Mistake(f"{table} lists no usable picture.{cause} Paths start at {table.parent}.")
    # By path, so that sorting the sheet makes no new data set.
    paths = sorted(pictures)
    splits = {picture.split for picture in pictures.values()}
    return Contents([pictures[path] for path in paths], splits, [table, *paths], skipped=skipped)


def _found(folder: Path, name: str) -> Path | None:
    """The sheet may come from a system that spells separators or accents in another way."""
    spellings = (name, unicodedata.normalize("NFD", name))
    paths = (folder / spelling.replace("\\", "/") for spelling in spellings)
    return next((path for path in paths if path.is_file()), None)
