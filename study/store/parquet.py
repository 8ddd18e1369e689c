"""The one long schema in which every trial's numbers are stored."""

import pyarrow as pa
import pyarrow.parquet as pq

from study.spec.selection import History

METRICS_SCHEMA = pa.schema({"epoch": pa.int64(), "metric": pa.string(), "value": pa.float64()})


def history_to_table(history: History) -> pa.Table:
    rows = [(epoch, *item) for epoch in sorted(history) for item in history[epoch].items()]
    columns = list(zip(*rows, strict=True)) or [(), (), ()]
    return pa.table(columns, schema=METRICS_SCHEMA)


def table_to_history(table: pa.Table) -> History:
    history: History = {}
    for epoch, metric, value in zip(*table.to_pydict().values(), strict=True):
        history.setdefault(epoch, {})[metric] = value
    return history


def table_to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, store_schema=False)
    return sink.getvalue().to_pybytes()


def table_from_bytes(stored: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(stored), pre_buffer=False).read(use_threads=False)
