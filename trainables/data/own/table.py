"""A CSV file of paths and labels."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from study import Mistake
from study.errors import unknown
from trainables.data.own.listing import (
    SPLIT_COLUMNS,
    SPLITS,
    UNLABELLED,
    Listing,
    Picture,
    split_named,
)
from trainables.data.text import read_rows

SUFFIXES = (".csv", ".tsv", ".txt")


def list_table(table: Path, images: Sequence[str], labels: Sequence[str]) -> Listing:
    headings = {"image": images, "label": labels, "split": SPLIT_COLUMNS}
    pictures: dict[Path, Picture] = {}
    skipped = {}
    for line, row in read_rows(table, headings, optional=["split"]):
        name, where = row["image"], f"{table}, line {line}"
        if not name or not row["label"]:
            skipped[name or f"line {line}"] = UNLABELLED if name else "without a path"
        elif (path := _found(table.parent, name)) is None:
            skipped[name] = "not found"
        elif (split := split_named(row.get("split", "train"))) is None:
            raise Mistake(f"{where}: {unknown('split', row['split'], SPLITS)}")
        else:
            first = pictures.setdefault(path, Picture(name, split, row["label"], path))
            if (first.split, first.label) != (split, row["label"]):
                raise Mistake(f"{where}: {name} is listed before, with another label or split.")
    if not pictures:
        cause = next((f" The first, {name}, is {why}." for name, why in skipped.items()), "")
        raise Mistake(f"{table} lists no usable picture.{cause} Paths start at {table.parent}.")
    # By path, so that sorting the sheet makes no new data set.
    paths = sorted(pictures)
    splits = {picture.split for picture in pictures.values()}
    return Listing([pictures[path] for path in paths], splits, [table, *paths], skipped=skipped)


def _found(folder: Path, name: str) -> Path | None:
    """The sheet may come from a system that spells separators or accents in another way."""
    spellings = (name, unicodedata.normalize("NFD", name))
    paths = (folder / spelling.replace("\\", "/") for spelling in spellings)
    return next((path for path in paths if path.is_file()), None)
