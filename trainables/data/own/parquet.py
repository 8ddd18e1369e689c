"""Parquet files with an image and a label column, as Hugging Face stores them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from study import Mistake
from study.store.text import find_column
from trainables.data.own.contents import (
    IMAGE_COLUMNS,
    LABEL_COLUMNS,
    UNLABELLED,
    Columns,
    Contents,
    Picture,
    class_named,
    declared_classes,
)
from trainables.data.own.splits import (
    SPLIT_COLUMNS,
    left_out,
    one_name_a_split,
    split_called,
    split_column,
)

ROWS_AT_ONCE = 256
SHARD = re.compile(r"([-_/](part[-_]?)?\d+(-of-\d+(-[0-9a-f]+)?)?)?\.parquet$", re.IGNORECASE)


def holds_pictures(path: Path) -> bool:
    """Otherwise it is a table like any other, of paths and labels."""
    with opened(path) as file:
        return any("binary" in str(kind) for kind in file.schema_arrow.types)


def read_parquet(top: Path, every: list[Path], columns: Columns) -> Contents:
    splits = _splits_by_name(top, every)
    shards = [_Shard(file, split, columns) for file, split in splits.items()]
    if len({tuple(shard.classes) for shard in shards}) > 1:
        raise Mistake(f"The files in {top} declare different classes. Give one set's folder.")
    skipped: dict[str, str] = {}
    others = [file.name for file in every if file not in splits]
    return Contents(
        (picture for shard in shards for picture in shard.pictures(skipped)),
        {split for shard in shards for split, label in shard.rows if label},
        files=every,
        classes=shards[0].classes,
        skipped=skipped,
        notes=[shards[0].note, *left_out(others)],
    )


def _splits_by_name(top: Path, files: list[Path]) -> dict[Path, str]:
    """As in `data/train-00000-of-00002.parquet` and `default/train/0000.parquet`."""
    sets = {file: SHARD.sub("", file.relative_to(top).as_posix()) for file in files}
    splits = one_name_a_split(sets.values(), str(top))
    named = {file: splits[name] for file, name in sets.items() if name in splits}
    return named or dict.fromkeys(files, "train")


class _Shard:
    """One file. Its labels are read at once, and its pictures a few at a time."""

    def __init__(self, path: Path, split: str, columns: Columns):
        self._path = path
        with opened(self._path) as file:
            names, metadata = file.schema_arrow.names, file.schema_arrow.metadata or {}
            about = json.loads(metadata.get(b"huggingface", "{}")).get("info", {})
            features = {n: f for n, f in (about.get("features") or {}).items() if type(f) is dict}
            images = columns.images if columns.image else _or_the(IMAGE_COLUMNS, "Image", features)
            labels = (
                columns.labels if columns.label else _or_the(LABEL_COLUMNS, "ClassLabel", features)
            )
            self._image, label = (self._column(names, wanted) for wanted in (images, labels))
            given = file.read([label])[0].to_pylist()
            places = {heading: find_column(names, [heading]) for heading in SPLIT_COLUMNS}
            likely = {h: file.read([names[n]])[0] for h, n in places.items() if n is not None}
        own = split_column({h: list(map(str, column.to_pylist())) for h, column in likely.items()})
        self.classes = declared_classes(features.get(label, {}).get("names", ()))
        self.note = f"Pictures are in the column {self._image!r}, and labels in {label!r}."
        if any(isinstance(value, list | dict) for value in given):
            raise Mistake(f"In {path}, {label!r} must hold one label for each picture.")
        self.rows = [
            (split_called(name, str(path)), class_named(value, self.classes))
            for name, value in zip(own or [split] * len(given), given, strict=True)
        ]

    def pictures(self, skipped: dict[str, str]) -> Iterator[Picture]:
        with opened(self._path) as file:
            batches = file.iter_batches(ROWS_AT_ONCE, columns=[self._image])
            cells = (cell for batch in batches for cell in batch[0].to_pylist())
            for row, (cell, (split, label)) in enumerate(zip(cells, self.rows, strict=True)):
                name = f"{self._path.parent.name}/{self._path.name} row {row}"
                content = cell.get("bytes") if isinstance(cell, dict) else cell
                if label and isinstance(content, bytes):
                    yield Picture(name, split, label, content)
                else:
                    skipped[name] = "without a picture's bytes" if label else UNLABELLED

    def _column(self, names: list[str], wanted: Sequence[str]) -> str:
        if (place := find_column(names, wanted)) is None:
            raise Mistake(
                f"{self._path} has no column {wanted[0]!r}, only {', '.join(names)}. "
                "Name yours with image_column= or label_column=."
            )
        return names[place]


def _or_the(usual: Sequence[str], kind: str, features: dict[str, Any]) -> Sequence[str]:
    """The usual headings, and then the one column that is declared to be of that kind."""
    declared = [name for name, feature in features.items() if feature.get("_type") == kind]
    return [*usual, *declared] if len(declared) == 1 else usual


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise Mistake(f"{path} cannot be read as Parquet: {error}") from None
