"""What every reader of the user's pictures gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trainables.data.pictures import Stored
from trainables.data.text import tidy

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
IMAGE_COLUMNS = (
    *("image", "img", "path", "file_path", "image_path", "img_path"),
    *("file_name", "file", "image_name", "image_file", "picture"),
)
LABEL_COLUMNS = ("label", "labels", "class", "class_name", "category", "target", "fine_label")
SPLIT_COLUMNS = ("split",)
UNLABELLED = "without a label"


class Picture(NamedTuple):
    name: str
    """What messages call it."""
    split: str
    label: str
    stored: Stored


@dataclass
class Listing:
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


def split_named(name: object) -> str | None:
    return SPLITS.get(str(name).strip().lower())


def declared_classes(names: Iterable[object]) -> list[str]:
    """ImageNet has two classes called crane, which must stay two."""
    texts = [tidy(str(name)) for name in names]
    times = Counter(texts)
    return [text if times[text] == 1 else f"{text} ({n})" for n, text in enumerate(texts)]


def class_named(label: object, declared: Sequence[str]) -> str:
    """Empty for what marks a picture as unlabelled: nothing, or -1."""
    if isinstance(label, int) and 0 <= label < len(declared):
        return declared[label]
    return "" if label is None or (declared and label == -1) else tidy(str(label))
