"""The one long schema in which every trial's numbers are stored."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from study.spec.selection import History

METRICS_SCHEMA = pa.schema({"epoch": pa.int64(), "metric": pa.string(), "value": pa.float64()})


def history_to_bytes(history: History) -> bytes:
    rows = [
        (epoch, name.encode(), value)
        for epoch in sorted(history)
        for name, value in history[epoch].items()
    ]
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
    columns = _opened(stored).read_all(use_threads=False).to_pydict()
    for epoch, metric, value in zip(*columns.values(), strict=True):
        history.setdefault(epoch, {})[metric] = value
    return history


def rows_in(stored: bytes) -> int:
    return _opened(stored).metadata.num_rows


def _opened(stored: bytes) -> pq.ParquetReader:
    """A bare reader. For a small file, ParquetFile's own Python takes as long as the reading."""
    reader = pq.ParquetReader()
    reader.open(pa.BufferReader(stored), pre_buffer=False)
    return reader
