"""Parquet files with an image and a label column, as Hugging Face stores them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from study import Mistake
from study.store.text import find_column
from trainables.data.user.splits import split_called, split_column
from trainables.data.user.table import (
    UNLABELLED,
    Options,
    Picture,
    PictureTable,
    class_named,
    declared_classes,
)

ROWS_AT_ONCE = 256


def holds_pictures(path: Path) -> bool:
    """Otherwise it is a table like any other, of paths and labels."""
    with opened(path) as file:
        return any("binary" in str(kind) for kind in file.schema_arrow.types)


def read_parquet(top: Path, splits: Mapping[Path, str], options: Options) -> PictureTable:
    """`splits` has each file's, for the rows that name none."""
    shards = [_Shard(path, split, options) for path, split in splits.items()]
    if len({tuple(shard.classes) for shard in shards}) > 1:
        raise Mistake(f"The files in {top} declare different classes. Give one set's folder.")
    first, skipped = shards[0], dict[str, str]()
    return PictureTable(
        (picture for shard in shards for picture in shard.pictures(skipped)),
        {split for shard in shards for label, split in shard.rows if label},
        classes=first.classes,
        skipped=skipped,
        notes=[f"Pictures are in the column {first.image!r}, and labels in {first.label!r}."],
    )


class _Shard:
    """One file. Its labels are read at once, and its pictures a few at a time."""

    def __init__(self, path: Path, split: str, options: Options):
        with opened(path) as file:
            self._path, self._names = path, file.schema_arrow.names
            about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            features = about.get("info", {}).get("features") or {}
            self._features = {name: kind for name, kind in features.items() if type(kind) is dict}
            self.image = self._column(options.image_headings, "Image", options.image_column)
            self.label = self._column(options.label_headings, "ClassLabel", options.label_column)

            def values(place: int) -> list[Any]:
                return file.read([self._names[place]])[0].to_pylist()

            labels, place = values(self._names.index(self.label)), split_column(self._names, values)
            splits = [split] * len(labels) if place is None else values(place)
            used = self.image, self.label, None if place is None else self._names[place]
            plain = (c for c in file.schema_arrow if re.match("bool|u?int|.*string$", str(c.type)))
            self._others = [column.name for column in plain if column.name not in used]
        self.classes = declared_classes(self._features.get(self.label, {}).get("names", ()))
        if any(isinstance(label, list | dict) for label in labels):
            raise Mistake(f"In {path}, {self.label!r} must hold one label for each picture.")
        self.rows = [
            (class_named(label, self.classes), split_called(name, str(path)))
            for label, name in zip(labels, splits, strict=True)
        ]

    def pictures(self, skipped: dict[str, str]) -> Iterator[Picture]:
        with opened(self._path) as file:
            batches = file.iter_batches(ROWS_AT_ONCE, columns=[self.image, *self._others])
            records = (record for batch in batches for record in batch.to_pylist())
            for row, (record, (label, split)) in enumerate(zip(records, self.rows, strict=True)):
                name = f"{self._path.parent.name}/{self._path.name} row {row}"
                cell = record.pop(self.image)
                content = cell.get("bytes") if isinstance(cell, dict) else cell
                attributes = {k: "" if v is None else str(v) for k, v in record.items()}
                if label and isinstance(content, bytes):
                    yield Picture(name, label, split, content, attributes)
                else:
                    skipped[name] = "without a picture's bytes" if label else UNLABELLED

    def _column(self, wanted: Sequence[str], kind: str, named: str | None) -> str:
        """By its heading, or else the one column that is declared to be of that kind."""
        declared = [name for name, about in self._features.items() if about.get("_type") == kind]
        names = [*wanted, *declared] if len(declared) == 1 and not named else wanted
        if (place := find_column(self._names, names)) is None:
            raise Mistake(
                f"{self._path} has no column {wanted[0]!r}, only {', '.join(self._names)}. "
                "Name yours with image_column= or label_column=."
            )
        return self._names[place]


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise Mistake(f"{path} cannot be read as Parquet: {error}") from None
