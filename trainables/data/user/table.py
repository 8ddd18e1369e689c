"""What every reader of the user's pictures returns: a table with a row for each picture."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from study import Mistake
from study.store.text import tidy
from trainables.data.pictures import Stored

IMAGE_COLUMNS = (
    *("image", "img", "path", "file_path", "image_path", "img_path"),
    *("file_name", "file", "image_name", "image_file", "picture"),
)
LABEL_COLUMNS = (
    *("label", "labels", "class", "class_name", "category", "target", "fine_label"),
    *("label_name", "class_id", "label_id", "category_id"),
)
NO_LABEL = ("", "-1", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")
SIGNS = ("-1", "1")
IN_ASCII = {0xFF0D + n: char for n, char in enumerate("-./0123456789")} | dict.fromkeys(
    (*range(0x2010, 0x2014), 0x2212), "-"
)
"""Full-width digits, and the dashes and the minus sign."""
UNLABELLED = "without a label, or with NA or -1"


class Options(NamedTuple):
    """What the user has said of a set. See `OwnImages`."""

    image_column: str | None = None
    label_column: str | None = None
    layout: str | None = None
    tables: str | None = None
    attributes: Sequence[str] = ()
    splits: Mapping[str, str | None] = {}
    """By the value in lower case. None leaves its pictures out."""
    classes: Collection[str] = ()
    """Those of the set that this one tests."""

    @property
    def image_headings(self) -> Sequence[str]:
        return (self.image_column,) if self.image_column else IMAGE_COLUMNS

    @property
    def label_headings(self) -> Sequence[str]:
        return (self.label_column,) if self.label_column else LABEL_COLUMNS


class NoLabels(Mistake):
    """A file gives no picture a label, which is a fault only if it was meant to."""


class Picture(NamedTuple):
    name: str
    """Its path as the set spells it, or its row."""
    label: str
    split: str
    stored: Stored
    attributes: Mapping[str, str] = {}
    """Those that were asked for."""


@dataclass
class PictureTable:
    rows: Iterable[Picture]
    """In the order that the fingerprint takes. A reader of pixels yields them, to save memory."""
    splits: set[str]
    """Those that have labelled pictures."""
    files: list[Path] = field(default_factory=list)
    """All that is read, so that a change is noticed."""
    classes: Sequence[str] = ()
    """In the order of their labels, if the data declares one."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by name. A reader may add to it while it yields."""
    notes: list[str] = field(default_factory=list)
    split_names: dict[str, str | None] = field(default_factory=dict)
    """What each value of a split column, or of `{split}`, was taken to mean."""
    probed: Mapping[str, bool] = field(default_factory=dict)
    """Whether each path at which a picture was sought has a file."""
    searched: Sequence[Path] | None = None
    """The pictures below a table that was given as the set, if they had to be listed."""

    @property
    def by_file(self) -> dict[Path, Picture]:
        return {row.stored: row for row in self.rows if isinstance(row.stored, Path)}

    @property
    def labels(self) -> set[str]:
        return {row.label for row in self.rows}


def table_of_files(pictures: Mapping[Path, Picture]) -> PictureTable:
    """Sorted by path, so that sorting a label file makes no new data set."""
    paths = sorted(pictures, key=lambda path: path.parts)
    return PictureTable([pictures[p] for p in paths], {p.split for p in pictures.values()}, paths)


def declared_classes(names: Iterable[object]) -> list[str]:
    """ImageNet has two classes called crane, which must stay two."""
    texts = [tidy(str(name)) for name in names]
    times = Counter(texts)
    return [text if times[text] == 1 else f"{text} ({n})" for n, text in enumerate(texts)]


def plain_value(cell: object) -> str:
    """A table with gaps turns 1 into 1.0."""
    return plain_number(_as_spelled(cell))


def plain_number(text: str) -> str:
    """A number in other characters, in ASCII. Any other text stays."""
    plain = "" if text.isascii() else text.translate(IN_ASCII)
    return _as_spelled(plain) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", plain) else text


def _as_spelled(cell: object) -> str:
    return "" if cell is None else re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(str(cell)))


def are_signs(labels: Iterable[object]) -> bool:
    """Whether -1 and 1 are the only numbers, so that -1 is a class, as in CelebA."""
    return {text for text in map(plain_value, labels) if text.lstrip("-").isdecimal()} == {*SIGNS}


def class_named(label: object, declared: Sequence[str] = (), signed: bool = False) -> str:
    """Empty for a picture without a label."""
    if (text := plain_value(label)) in NO_LABEL and not (signed and text in SIGNS):
        return ""
    if not declared or isinstance(label, str):
        return _as_spelled(label)
    if not text.isdecimal() or int(text) >= len(declared):
        raise Mistake(
            f"it declares {len(declared)} classes, counted from 0, but has the label {text}."
        )
    return declared[int(text)]
