"""The one long schema in which every trial's numbers are stored."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from study.spec.folds import Folded
from study.spec.selection import History

METRICS_SCHEMA = pa.schema({"epoch": pa.int64(), "metric": pa.string(), "value": pa.float64()})


def history_to_bytes(history: History) -> bytes:
    rows = [
        (epoch, name.encode(), value)
        for epoch in sorted(history)
        for name, value in history[epoch].items()
    ]
    return _to_bytes(rows)


def folds_to_bytes(history: History) -> bytes:
    """A row for each fold of each number that has folds. Empty if none has."""
    rows = [
        (epoch, name.encode(), without)
        for epoch, numbers in history.items()
        for name, value in numbers.items()
        if isinstance(value, Folded)
        for without in value.without
    ]
    return _to_bytes(rows) if rows else b""


def add_folds(history: History, stored: bytes | None) -> History:
    folds = defaultdict(list)
    for epoch, metric, without in _rows(stored) if stored else ():
        folds[epoch, metric].append(without)
    for (epoch, metric), values in folds.items():
        history[epoch][metric] = Folded(history[epoch][metric], np.array(values))
    return history


def add_resamples(numbers: dict[str, float], stored: bytes) -> None:
    """From a shape test's attachment."""
    for row in _opened(stored).read_all(use_threads=False).to_pylist():
        if row.keys() >= {"part", "drawn_from", "values"} and (part := row["part"]) in numbers:
            draws, seedless = np.array(row["values"], float), row.get("seedless", False)
            numbers[part] = Folded(numbers[part], draws, seedless, row["drawn_from"])


def _to_bytes(rows: list[tuple[int, bytes, float]]) -> bytes:
    epochs, names, values = zip(*rows, strict=True) if rows else ((), (), ())
    offsets = np.cumsum([0, *map(len, names)], dtype=np.int32)
    # From buffers, because pa.array() imports pandas, which takes a quarter of a second.
    buffers: list[list[Any]] = [
        [np.array(epochs, np.int64)],
        [offsets, b"".join(names)],
        [np.array(values, float)],
    ]
    columns = [
        pa.Array.from_buffers(kind, len(rows), [None, *map(pa.py_buffer, parts)])
        for kind, parts in zip(METRICS_SCHEMA.types, buffers, strict=True)
    ]
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_arrays(columns, schema=METRICS_SCHEMA), sink, store_schema=False)
    return sink.getvalue().to_pybytes()


def history_from_bytes(stored: bytes) -> History:
    history: History = {}
    for epoch, metric, value in _rows(stored):
        history.setdefault(epoch, {})[metric] = value
    return history


def rows_in(stored: bytes) -> int:
    return _opened(stored).metadata.num_rows


def _rows(stored: bytes) -> Iterator[tuple[int, str, float]]:
    return zip(*_opened(stored).read_all(use_threads=False).to_pydict().values(), strict=True)


def _opened(stored: bytes) -> pq.ParquetReader:
    """A bare reader. For a small file, ParquetFile's own Python takes as long as the reading."""
    reader = pq.ParquetReader()
    reader.open(pa.BufferReader(stored), pre_buffer=False)
    return reader
