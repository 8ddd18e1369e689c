"""What every reader of the user's pictures gives."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from study import Mistake
from study.spec.wording import count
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
NO_LABEL = ("", "-1", "NA", "N/A", "#N/A", "NaN", "nan", "NULL")
UNLABELLED = "without a label, or with NA or -1"


class Columns(NamedTuple):
    """The headings that the user has named."""

    image: str | None = None
    label: str | None = None

    @property
    def images(self) -> Sequence[str]:
        return (self.image,) if self.image else IMAGE_COLUMNS

    @property
    def labels(self) -> Sequence[str]:
        return (self.label,) if self.label else LABEL_COLUMNS


class NoLabels(Mistake):
    """A table gives no picture a label, which is a fault only if nothing else does."""


class Picture(NamedTuple):
    name: str
    """What messages call it."""
    split: str
    label: str
    stored: Stored


@dataclass
class Contents:
    pictures: Iterable[Picture]
    splits: set[str]
    """Those that have labelled pictures."""
    files: list[Path] = field(default_factory=list)
    """All that is read, so that a change is noticed."""
    classes: Sequence[str] = ()
    """In the order of their labels, if the data declares one."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by name. A reader may add to it while it yields."""
    notes: list[str] = field(default_factory=list)


def not_taken(top: Path, pictures: Iterable[Path], why: str) -> list[str]:
    """A note, if there are any."""
    if not (paths := [*pictures]):
        return []
    first = min(paths).relative_to(top).as_posix()
    return [f"Left out, {why}: {count(len(paths), 'picture')}, such as {first}."]


def declared_classes(names: Iterable[object]) -> list[str]:
    """ImageNet has two classes called crane, which must stay two."""
    texts = [tidy(str(name)) for name in names]
    times = Counter(texts)
    return [text if times[text] == 1 else f"{text} ({n})" for n, text in enumerate(texts)]


def class_named(label: object, declared: Sequence[str] = ()) -> str:
    """Empty for a picture without a label. A table with gaps turns the label 1 into 1.0."""
    text = re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(str(label)))
    if label is None or text in NO_LABEL:
        return ""
    if not declared or isinstance(label, str):
        return text
    if not text.isdecimal() or int(text) >= len(declared):
        raise Mistake(
            f"it declares {len(declared)} classes, counted from 0, but has the label {text}."
        )
    return declared[int(text)]
