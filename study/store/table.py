"""A study's table: derived from its trials' records, and stored compacted for fast loading."""

import hashlib
import io
import itertools
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from study.store.catalog import Catalog
from study.store.files import Files
from study.store.live import LiveFile, list_live, live_history, reports
from study.store.manifest import MANIFEST_JSON, Cell, Label, Manifest
from study.store.parquet import METRICS_SCHEMA, history_to_bytes, rows_in
from study.store.records import RECORD, Record, checksum
from study.store.states import States
from study.store.tasks import training_of

if TYPE_CHECKING:
    import polars as pl

TABLE = "results.parquet"
STAMP = "results.json"
FILES_PER_BATCH = 500


class _Rows(NamedTuple):
    """A run of the table's rows that differ only in epoch, metric and value."""

    metrics: bytes
    stage: str | None = None
    selected_epoch: int | None = None


class StudyTable:
    """The table as of the moment that this object was made."""

    def __init__(self, files: Files, manifest: Manifest, earlier: Catalog | None = None) -> None:
        self.files, self.manifest = files, manifest
        # Listed in this order, a trial that finishes in between is still found in one of them.
        self._live: dict[str, list[LiveFile]] = list_live(files)
        self.catalog = (earlier.renewed() if earlier else Catalog(files)).of(manifest)
        self.states = States(self.catalog)

    def load(self) -> "pl.DataFrame":
        import polars as pl  # Running trials needs none, and a bare GPU machine may have none.

        stored = self._stored_if_current()
        return self._build() if stored is None else pl.read_parquet(stored)

    def update(self) -> None:
        """Bring the stored table up to date."""
        if self._stored_if_current() is None:
            self._build().write_parquet(buffer := io.BytesIO())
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
        records = [path for path in self.catalog.paths if path.endswith(f".{RECORD}")]
        sources = sorted(path for path in records if path.split("/")[1] in trials)
        sources += [file.path for trial in trials for file in self._live.get(trial, ())]
        digest = hashlib.sha256(MANIFEST_JSON.dump_json(self.manifest))
        digest.update("\n".join(sources).encode())
        return json.dumps({"sources": digest.hexdigest(), "table": checksum(stored)}).encode()

    def _build(self) -> "pl.DataFrame":
        import polars as pl

        manifest, runs, parsing = self.manifest, [], []
        self.catalog.prefetch(manifest.trials)
        schema = pl.Schema(METRICS_SCHEMA)
        left = (
            (c, seed, rows)
            for c in manifest.cells
            for seed in c.seeds
            for rows in self._rows_of(c, seed)
        )
        # Polars parses one batch of files on other cores, while the next is read on this one.
        with ThreadPoolExecutor(1) as parser:
            while batch := list(itertools.islice(left, FILES_PER_BATCH)):
                runs += batch
                files = [rows.metrics for _, _, rows in batch]
                scan = pl.scan_parquet(files, schema=schema, use_statistics=False)
                parsing.append(parser.submit(scan.collect, engine="in-memory"))
            lengths = np.array([rows_in(rows.metrics) for _, _, rows in runs], int)
        kinds = {bool: pl.Boolean, int: pl.Int64, float: pl.Float64}
        factors = {f: kinds.get(_type(levels), pl.String) for f, levels in manifest.factors.items()}
        heads = pl.DataFrame(
            [
                (c.trial(seed), *map(c.levels.get, factors), seed, rows.stage, rows.selected_epoch)
                for c, seed, rows in runs
            ],
            {"trial": str, **factors, "seed": int, "stage": str, "selected": int},
            orient="row",
        )
        owners = np.repeat(np.arange(len(runs), dtype=np.uint32), lengths)
        *leading, stage, selected_epoch = heads[owners].get_columns()
        numbers = pl.concat([schema.to_frame(), *(parsed.result() for parsed in parsing)])
        epoch, metric, value = numbers.get_columns()
        selected = selected_epoch.eq_missing(epoch)
        return pl.DataFrame([*leading, epoch, stage, metric, value, selected])

    def _rows_of(self, cell: Cell, seed: int) -> Iterator[_Rows]:
        catalog, selection, trial = self.catalog, self.manifest.rule(cell), cell.trial(seed)
        record = self.states.of(training_of(cell, seed, selection)).record
        if record is None or (stored := catalog.stored_metrics(record)) is None:
            live = [file for file in self._live.get(trial, ()) if file.code in ("", cell.code)]
            if reports(live):
                yield from self._stage_rows(cell, seed, None)
                yield _Rows(history_to_bytes(live_history(self.files, live)))
            return
        yield from self._stage_rows(cell, seed, record)
        epoch = catalog.selected_epoch(record, selection)
        yield _Rows(stored, None, epoch)
        if epoch is not None and (scores := catalog.scores(record, cell.evaluations, selection)):
            yield _Rows(history_to_bytes({epoch: scores}), None, epoch)

    def _stage_rows(self, cell: Cell, seed: int, record: Record | None) -> Iterator[_Rows]:
        for stage, attempt in reversed([*self.catalog.stages(cell, seed, record)]):
            yield _Rows(self.catalog.stored_metrics(attempt) or b"", stage.name)


def _type(levels: list[Label]) -> type:
    return next((type(level) for level in levels if level is not None), str)
