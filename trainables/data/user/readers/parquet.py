"""Parquet files with an image and a label column, as Hugging Face stores them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from study import Mistake
from trainables.data.user.readers.shards import Shard, column_of
from trainables.data.user.table import Options, declared_classes

ROWS_AT_ONCE = 256


def holds_pictures(path: Path) -> bool:
    """Otherwise it is a table like any other, of paths and labels."""
    with opened(path) as file:
        return any("binary" in str(kind) for kind in file.schema_arrow.types)


def parquet_shard(path: Path, split: str, options: Options) -> Shard:
    with opened(path) as file:
        columns = file.schema_arrow.names
        about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features") or {}
    features = {name: kind for name, kind in features.items() if type(kind) is dict}

    def column(wanted: Sequence[str], kind: str, option: str) -> str:
        """By its heading, or else the one column that is declared to be of that kind."""
        declared = [name for name in features if features[name].get("_type") == kind]
        if len(declared) == 1 and not getattr(options, option):
            wanted = [*wanted, *declared]
        return column_of(str(path), columns, wanted, option)

    def values(name: str) -> list[Any]:
        with opened(path) as file:
            return file.read([name])[0].to_pylist()

    def pictures(name: str) -> Iterator[bytes | None]:
        with opened(path) as file:
            for batch in file.iter_batches(ROWS_AT_ONCE, columns=[name]):
                for cell in batch[0].to_pylist():
                    content = cell.get("bytes") if isinstance(cell, dict) else cell
                    yield content if isinstance(content, bytes) else None

    image = column(options.image_headings, "Image", "image_column")
    label = column(options.label_headings, "ClassLabel", "label_column")
    classes = declared_classes(features.get(label, {}).get("names", ()))
    name = f"{path.parent.name}/{path.name}"
    return Shard(name, split, columns, image, label, values, pictures, classes)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise Mistake(f"{path} cannot be read as Parquet: {error}") from None
