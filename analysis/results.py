"""One stored study at one scale, as the statistics and the figures read it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from study.design.confirmed import confirmed
from study.design.evidence import Evidence, Levels
from study.spec.selection import History
from study.stats.contrasts import BySeed
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import read_heartbeat
from study.store.manifest import Cell, Label, Manifest
from study.store.records import Record, attachment_suffix
from study.store.states import State, States
from study.store.table import StudyTable
from study.store.tasks import graph_of


class Results(Evidence):
    """It reads the study's table, which is faster than each trial's own file."""

    def __init__(self, manifest: Manifest, catalog: Catalog, table: pl.DataFrame) -> None:
        heartbeat = read_heartbeat(catalog.files, manifest)
        super().__init__(manifest, States(catalog, heartbeat.running if heartbeat else []))
        self.table = table

    @cached_property
    def confirmed(self) -> "Results":
        """What claims and effects read: of a search, only the winners on their fresh seeds."""
        manifest, table = confirmed(self.manifest, self.table)
        return self if manifest is self.manifest else Results(manifest, self.catalog, table)

    @property
    def origin(self) -> str:
        manifest = self.manifest
        parts = [f"{manifest.scale.capitalize()} scale"]
        if manifest.data:
            parts.append(f"data: {', '.join(manifest.data)}")
        parts += [f"{name} set to {value}" for name, value in manifest.overrides.items()]
        return " ".join(["; ".join(parts) + ".", *manifest.caveats])

    @cached_property
    def standings(self) -> dict[str, State]:
        return self.states.of_trials(graph_of(self.manifest.cells, self.manifest.selection))

    @cached_property
    def metrics(self) -> list[str]:
        """Those with a value at a selected epoch, the evaluations first."""
        return self.manifest.evaluations_first(self._selected)

    def values(self, cell: Cell, metric: str, stage: str | None = None) -> BySeed:
        """At the selected epoch of the cell's trials, or of the stage that they start from."""
        if stage is None:
            return self._selected.get(metric, {}).get(self._key(cell), {})
        picked = {seed: history[epoch] for seed, epoch, history in self._stage_picks(cell, stage)}
        return {seed: numbers[metric] for seed, numbers in picked.items() if metric in numbers}

    def rows(self, cell: Cell) -> pl.DataFrame:
        """The cell's seed, epoch, stage, metric and value."""
        rows = self.table.filter(pl.col("trial").is_in(cell.trials))
        for factor in self.manifest.factors:
            rows = rows.filter(rows[factor].eq_missing(cell.levels.get(factor)))
        return rows.select("seed", "epoch", "stage", "metric", "value")

    def why_absent(self, cell: Cell, seed: int, metric: str) -> str:
        if seed in self.values(cell, metric):
            return "NaN or infinite"
        state = self.standings[cell.trial(seed)].name
        return f"without {metric}" if state == "done" else state

    def attachment(self, record: Record, name: str) -> pl.DataFrame | None:
        suffix = attachment_suffix(name)
        stored = self.catalog.read(record, suffix) if suffix in record.checksums else None
        return pl.read_parquet(stored) if stored else None

    def attached(self, name: str, evaluation: str | None, levels: Levels) -> list[dict[str, Any]]:
        """An attachment's rows. Of the first seed, so that no picture is picked for its looks."""
        for cell in self.cells(levels):
            record = dict(self.records(cell, cell.first_seed)).get(evaluation)
            if record and (frame := self.attachment(record, name)) is not None:
                return frame.to_dicts()
        return []

    @cached_property
    def _selected(self) -> dict[str, dict[tuple[Label, ...], BySeed]]:
        found: dict[str, dict[tuple[Label, ...], BySeed]] = defaultdict(lambda: defaultdict(dict))
        rows = self.table.filter("selected")
        columns = (rows[name] for name in ("metric", "seed", "value", *self.manifest.factors))
        for metric, seed, value, *levels in zip(*columns, strict=True):
            found[metric][tuple(levels)][seed] = value
        return found

    def _key(self, cell: Cell) -> tuple[Label, ...]:
        return tuple(map(cell.levels.get, self.manifest.factors))

    def _stage_picks(self, cell: Cell, name: str) -> Iterator[tuple[int, int, History]]:
        for stage in (stage for stage in cell.stages if stage.name == name):
            histories: dict[int, History] = defaultdict(lambda: defaultdict(dict))
            for seed, epoch, _, metric, value in self.rows(cell).filter(stage=name).iter_rows():
                histories[seed][epoch][metric] = value
            for seed, history in histories.items():
                if (picked := stage.selection.pick(history)) is not None:
                    yield seed, picked, history


def read_results(files: Files, manifest: Manifest) -> Results:
    stored = StudyTable(files, manifest)
    return Results(manifest, stored.catalog, stored.load())
