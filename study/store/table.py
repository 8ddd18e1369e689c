"""A study's table: derived from its trials' records, and stored compacted for fast loading."""

import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from study.store.catalog import Catalog
from study.store.files import Files
from study.store.live import LiveFile, list_live, live_history
from study.store.manifest import MANIFEST_JSON, Cell, Label, Manifest
from study.store.parquet import METRICS_SCHEMA, history_to_table
from study.store.records import RECORD, Record, checksum
from study.store.states import States
from study.store.tasks import training_of

TABLE = "results.parquet"
STAMP = "results.json"


@dataclass(frozen=True)
class _Rows:
    """A run of the table's rows that differ only in epoch, metric and value."""

    metrics: pa.Table
    stage: str | None = None
    selected_epoch: int | None = None


class StudyTable:
    """The table as of the moment that this object was made."""

    def __init__(self, files: Files, manifest: Manifest, earlier: Catalog | None = None) -> None:
        self.files, self.manifest = files, manifest
        # Listed in this order, a trial that finishes in between is still found in one of them.
        self._live: dict[str, list[LiveFile]] = list_live(files)
        self.catalog = Catalog(files, earlier=earlier)
        self.states = States(self.catalog)

    def load(self) -> pl.DataFrame:
        stored = self._stored_if_current()
        return self._build() if stored is None else pl.read_parquet(stored)

    def update(self) -> None:
        """Bring the stored table up to date."""
        if self._stored_if_current() is None:
            buffer = io.BytesIO()
            self._build().write_parquet(buffer)
            stored = buffer.getvalue()
            self.files.write(f"{self.manifest.folder}/{TABLE}", stored)
            self.files.write(f"{self.manifest.folder}/{STAMP}", self._stamp(stored))

    def _stored_if_current(self) -> bytes | None:
        try:
            stamp = self.files.read(f"{self.manifest.folder}/{STAMP}")
            stored = self.files.read(f"{self.manifest.folder}/{TABLE}")
        except FileNotFoundError:
            return None
        return stored if stamp == self._stamp(stored) else None

    def _stamp(self, stored: bytes) -> bytes:
        """Files are immutable, so their names say whether the table still reflects them."""
        trials = self.manifest.trials
        records = [path for path in self.catalog.sizes if path.endswith(f".{RECORD}")]
        sources = sorted(path for path in records if path.split("/")[1] in trials)
        sources += [file.path for trial in trials for file in self._live.get(trial, ())]
        digest = hashlib.sha256(MANIFEST_JSON.dump_json(self.manifest))
        digest.update("\n".join(sources).encode())
        return json.dumps({"sources": digest.hexdigest(), "table": checksum(stored)}).encode()

    def _build(self) -> pl.DataFrame:
        manifest = self.manifest
        self.catalog.prefetch(manifest.trials)
        runs = [
            (cell, seed, rows)
            for cell in manifest.cells
            for seed in cell.seeds
            for rows in self._rows_of(cell, seed)
        ]
        heads = pl.DataFrame(
            [
                pl.Series("trial", [cell.trial(seed) for cell, seed, _ in runs], pl.String),
                *(
                    pl.Series(name, [cell.levels.get(name) for cell, _, _ in runs], _dtype(levels))
                    for name, levels in manifest.factors.items()
                ),
                pl.Series("seed", [seed for _, seed, _ in runs], pl.Int64),
                pl.Series("stage", [rows.stage for _, _, rows in runs], pl.String),
                pl.Series("selected", [rows.selected_epoch for _, _, rows in runs], pl.Int64),
            ]
        )
        tables = [rows.metrics for _, _, rows in runs]
        numbers = pl.DataFrame(
            pa.concat_tables([METRICS_SCHEMA.empty_table(), *tables]).combine_chunks()
        )
        owners = np.repeat(np.arange(len(runs)), np.array([len(table) for table in tables], int))
        *leading, stage, selected_epoch = heads[owners].get_columns()
        epoch, metric, value = numbers.get_columns()
        selected = selected_epoch.eq_missing(epoch)
        return pl.DataFrame([*leading, epoch, stage, metric, value, selected])

    def _rows_of(self, cell: Cell, seed: int) -> Iterator[_Rows]:
        catalog, selection, trial = self.catalog, self.manifest.rule(cell), cell.trial(seed)
        record = self.states.of(training_of(cell, seed, selection)).record
        if record is None:
            if trial in self._live:
                yield from self._stage_rows(cell, seed, None)
                yield _Rows(history_to_table(live_history(self.files, self._live[trial])))
            return
        yield from self._stage_rows(cell, seed, record)
        epoch = catalog.selected_epoch(record, selection)
        yield _Rows(catalog.metrics(record), None, epoch)
        if epoch is not None and (scores := catalog.scores(record, cell.evaluations, selection)):
            yield _Rows(history_to_table({epoch: scores}), None, epoch)

    def _stage_rows(self, cell: Cell, seed: int, record: Record | None) -> list[_Rows]:
        """The history of the very attempts that the trial started from, the earliest first."""
        rows = []
        for stage in cell.stages:
            if record and record.start:
                record = self.catalog.record(cell.trial(seed, stage), record.start.attempt)
            else:
                record = None
            if record is None or self.catalog.metrics(record) is None:
                record = self.catalog.result(cell.trial(seed, stage), stage.selection)
            if record:
                rows.append(_Rows(self.catalog.metrics(record), stage.name))
        return rows[::-1]


def _dtype(levels: list[Label]) -> type[pl.DataType]:
    kind = next((type(level) for level in levels if level is not None), str)
    return {bool: pl.Boolean, int: pl.Int64, float: pl.Float64}.get(kind, pl.String)
