"""The user's own pictures as sources."""

import inspect
import os
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from study import Mistake, PreparedData, added
from study.spec.errors import require, unknown
from study.spec.paths import expanded
from study.spec.plannable import ONLY_A_NAME
from study.spec.wording import printable
from study.store import text
from trainables.data import imagenet
from trainables.data.cache import Decoded
from trainables.data.pictures import WHITE_OF_16_BITS
from trainables.data.source import Source
from trainables.data.user.decoding import decode_table
from trainables.data.user.layout.settling import settle
from trainables.data.user.readers.dataset import read_datasets
from trainables.data.user.readers.paths import check_pattern
from trainables.data.user.remembered import files_read
from trainables.data.user.splits import SPLITS
from trainables.data.user.table import Options, PictureTable, plain_value

LARGEST_SIDE = 2048
IN_THE_FINGERPRINT = {ONLY_A_NAME: True}
"""For options that act on the decoded data alone. Spelling out a guess then reruns nothing."""
Meanings = Mapping[Any, str | None] | tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class UserSource(Source):
    _: KW_ONLY
    side: int = 64
    grey: bool = False
    test_set_for: Source | None = None
    """All pictures are then test images, and take their labels from that source's classes."""
    only_test: bool = added(False, was=False)
    """For a model that was trained elsewhere: its test split, else validation, else everything."""
    white: int | None = field(default=None, metadata=IN_THE_FINGERPRINT)
    """The value that is white in its 16-bit pictures."""
    as_spelled: bool = field(default=False, metadata=IN_THE_FINGERPRINT)
    """Labels such as `a` and `A`, or `a b` beside `a` and `b`, are classes of their own."""

    def __post_init__(self) -> None:
        fits = type(self.side) is int and 1 <= self.side <= LARGEST_SIDE
        require(fits, "side", f"a whole number from 1 to {LARGEST_SIDE}", self.side)
        fits = self.white is None or (
            type(self.white) is int and 0 < self.white <= WHITE_OF_16_BITS
        )
        require(fits, "white", f"a whole number from 1 to {WHITE_OF_16_BITS}", self.white)

    @abstractmethod
    def table(self, root: Path) -> PictureTable: ...

    @property
    def classes(self) -> int:
        raise Mistake(f"The classes of {self.name} are not known until a launch has read it.")

    def class_names(self, data: PreparedData) -> tuple[str, ...]:
        return data[self].details.classes

    def version(self, root: Path) -> str:
        files = [
            *sorted(Path(__file__).parent.rglob("*.py")),
            *map(Path, map(inspect.getfile, (text, imagenet))),
        ]
        readers = (file.read_text("utf-8") for file in files)
        return "".join([super().version(root), *readers, str(self._borrowed_classes(root))])

    def decode(self, root: Path) -> Decoded:
        borrowed = self._borrowed_classes(root)

        def read() -> PictureTable:
            listed = self.table(root)
            if not (borrowed or self.only_test):
                return listed
            held_out = [name for name in ("test", "validation") if name in listed.splits]
            taken = held_out[:1] if held_out and self.only_test else listed.splits
            pictures = (p._replace(split="test") for p in listed.rows if p.split in taken)
            classes = borrowed or listed.classes
            return replace(listed, rows=pictures, splits={"test"}, classes=classes)

        decoded = decode_table(read, self.side, self.grey, self.white, self.as_spelled)
        if borrowed and decoded.classes != borrowed:
            raise unknown("class", decoded.classes[len(borrowed)], borrowed)
        if not (borrowed or self.only_test) and "train" not in decoded.splits:
            raise Mistake("it has no training pictures. To test on it alone, give test_set_for=.")
        if len(decoded.classes) < 2:
            raise Mistake(f"it needs two classes or more, and has only {decoded.classes[0]!r}.")
        return decoded

    def _borrowed_classes(self, root: Path) -> tuple[str, ...]:
        other = getattr(self.test_set_for, "unplanted", self.test_set_for)
        if other is None:
            return ()
        return other.class_names(
            {other: other.prepare(root)} if isinstance(other, UserSource) else {}
        )


@dataclass(frozen=True)
class OwnImages(UserSource):
    """Your own pictures, as a source.

    A folder as it was downloaded, a table of pictures and labels, Parquet files, or a `.npz` file.
    """

    path: Path | str
    image_column: str | None = field(default=None, kw_only=True)
    label_column: str | None = field(default=None, kw_only=True)
    layout: str | None = field(default=None, kw_only=True, metadata=IN_THE_FINGERPRINT)
    """Which pictures to take, and what their paths say, as in `{split}/*/{label}/*`."""
    tables: str | None = field(default=None, kw_only=True, metadata=IN_THE_FINGERPRINT)
    """The files in the folder that have the labels, as in `meta/*.txt`."""
    attributes: Sequence[str] = field(default=(), kw_only=True, metadata=IN_THE_FINGERPRINT)
    """Columns to keep beside the label. In a `layout`, any other name in braces is one too."""
    splits: Meanings = field(default=(), kw_only=True, metadata=IN_THE_FINGERPRINT)
    """What the values of the split column mean, as in `{0: "train", 1: "test", 2: None}`."""
    called: str | None = field(default=None, kw_only=True, metadata={ONLY_A_NAME: True})
    """Its name in results, if not the path's last part."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layout is not None:
            check_pattern(self.layout)
        require(isinstance(self.tables, str | None), "tables", 'text, such as "*.csv"', self.tables)
        names = [self.attributes] if isinstance(self.attributes, str) else self.attributes
        fits = isinstance(names, list | tuple) and all(
            type(n) is str and n != "label" for n in names
        )
        require(fits, "attributes", 'headings other than label, as in ["place"]', self.attributes)
        object.__setattr__(self, "attributes", tuple(dict.fromkeys(names)))
        object.__setattr__(self, "splits", _meanings(self.splits))
        # Absolute, because workers have other current folders. A link keeps its own name.
        path = expanded(self.path)
        object.__setattr__(self, "path", Path(os.path.abspath(path)) if path.exists() else path)  # noqa: PTH100

    @property
    def name(self) -> str:
        return printable(self.called or Path(self.path).name)

    def missing(self, root: Path) -> str | None:
        places = dict.fromkeys(map(str, [Path(self.path).absolute(), root / self.path]))
        return None if (root / self.path).exists() else f"there is no {' and no '.join(places)}."

    def files(self, root: Path) -> list[Path]:
        path = root / self.path
        return files_read(path, lambda: self.table(root), partial(self._stamp, root))

    def table(self, root: Path) -> PictureTable:
        given = self.image_column, self.label_column, self.layout, self.tables, self.attributes
        return settle(
            root / self.path, Options(*given, dict(self.splits), self._borrowed_classes(root))
        )


def _meanings(splits: Meanings) -> Meanings:
    """As pairs, because a source is looked up by its value."""
    are_pairs = isinstance(splits, tuple) and all(type(pair) is tuple for pair in splits)
    fits = are_pairs or isinstance(splits, Mapping)
    require(fits, "splits", 'a mapping, as in {0: "train", 1: "test"}', splits)
    meanings = {plain_value(value).lower(): name for value, name in dict(splits).items()}
    if strange := [name for name in meanings.values() if name not in (*SPLITS, None)]:
        raise unknown("split", strange[0], SPLITS)
    return tuple(sorted((value, name and SPLITS[name]) for value, name in meanings.items()))


@dataclass(frozen=True)
class OwnDataset(UserSource):
    """Your own torch Dataset, as a source.

    `make(root)` returns a torchvision-style Dataset, or a mapping of them by split.
    """

    # Nothing says which files a Dataset reads, so only reading it again shows a change.
    read_at_every_launch = True
    make: Callable[[Path], Any]

    @property
    def name(self) -> str:
        return self.make.__name__

    def version(self, root: Path) -> str:
        """Its repr holds an address, which would leave a new note in the cache at each launch."""
        return f"{self.make.__module__} {self.name} {self.side} {self.grey} {self.white}"

    def table(self, root: Path) -> PictureTable:
        return read_datasets(self.make(root))
