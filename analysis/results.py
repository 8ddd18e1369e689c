"""One stored study at one scale, as the statistics and the figures read it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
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

HUGE = 1e300
"""Past it, the padding of an axis overflows."""


class Results(Evidence):
    """It reads the study's table, which is faster than each trial's own file."""

    def __init__(
        self, manifest: Manifest, catalog: Catalog, table: pl.DataFrame, shares: str = "(?!)"
    ) -> None:
        """`shares` is a pattern for metrics to show in per cent."""
        heartbeat = read_heartbeat(catalog.files, manifest)
        super().__init__(manifest, States(catalog, heartbeat.running if heartbeat else []))
        self.table, self._shares = table, shares
        self._resamples: dict[tuple[Label, ...], dict[str, tuple[str, list[float]]]] = {}

    @cached_property
    def confirmed(self) -> "Results":
        """What claims and effects read: of a search, only the winners on their fresh seeds."""
        manifest, table = confirmed(self.manifest, self.table)
        same = manifest is self.manifest
        return self if same else Results(manifest, self.catalog, table, self._shares)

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

    def curves(self, cells: Sequence[Cell]) -> pl.DataFrame:
        """The rows of cells that share no trial, with `cell`, its place among them.

        Epochs count on from the last of the stage before.
        """
        trials = {trial: place for place, cell in enumerate(cells) for trial in cell.trials}
        owners = pl.DataFrame(
            list(trials.items()), {"trial": pl.String, "cell": pl.Int64}, orient="row"
        )
        # Cells that share a trial repeat its rows, each with its own evaluations.
        rows = self.table.select("trial", "seed", "stage", "metric", "epoch", "value")
        rows = rows.join(owners, "trial", maintain_order="left")
        if len({cell.trials[0] for cell in self.manifest.cells}) < len(self.manifest.cells):
            rows = rows.unique(["trial", "stage", "metric", "epoch"], maintain_order=True)
        epoch = pl.col("epoch")
        phases = rows.group_by("trial", "stage", maintain_order=True).agg(
            length=epoch.max() + (epoch.min() == 0)
        )
        before = (pl.col("length").cum_sum() - pl.col("length")).over("trial")
        starts = phases.select("trial", "stage", before=before)
        rows = rows.join(starts, ["trial", "stage"], nulls_equal=True, maintain_order="left")
        return rows.with_columns(epoch + pl.col("before")).drop("trial", "before")

    def in_percent(self, metric: str) -> bool:
        """If one claim or figure shows it so, all do."""
        return metric in self._declared_shares or bool(re.fullmatch(self._shares, metric))

    def with_unit(self, metric: str) -> tuple[str, float]:
        """What a page calls the metric, and what it multiplies its values by."""
        if metric in self._huge:
            return f"{metric} (in units of {HUGE:g})", 1 / HUGE
        return (f"{metric} (%)", 100) if self.in_percent(metric) else (metric, 1)

    def attachment(self, record: Record, name: str) -> pl.DataFrame | None:
        suffix = attachment_suffix(name)
        stored = self.catalog.read(record, suffix) if suffix in record.checksums else None
        return pl.read_parquet(stored) if stored else None

    def attached(
        self, name: str, evaluation: str | None, levels: Levels, only: Cell | None = None
    ) -> list[dict[str, Any]]:
        """An attachment's rows. Of the first seed, so that no picture is picked for its looks."""
        for cell in [only] if only else self.cells(levels):
            record = dict(self.records(cell, cell.first_seed)).get(evaluation)
            if record and (frame := self.attachment(record, name)) is not None:
                return frame.to_dicts()
        return []

    def resamples(self, cell: Cell) -> dict[str, tuple[str, list[float]]]:
        """By metric: what its stimuli were drawn from, and its value on each resample."""
        if (key := self._key(cell)) not in self._resamples:
            self._resamples[key] = {
                "/".join(filter(None, [name, own["part"]])): (own["drawn_from"], own["values"])
                for name in cell.evaluations
                for own in self.attached("resamples", name, cell.levels, cell)
                if own.keys() >= {"part", "drawn_from", "values"}
            }
        return self._resamples[key]

    @cached_property
    def _selected(self) -> dict[str, dict[tuple[Label, ...], BySeed]]:
        found: dict[str, dict[tuple[Label, ...], BySeed]] = defaultdict(lambda: defaultdict(dict))
        rows = self.table.filter("selected")
        columns = (rows[name] for name in ("metric", "seed", "value", *self.manifest.factors))
        for metric, seed, value, *levels in zip(*columns, strict=True):
            found[metric][tuple(levels)][seed] = value
        return found

    @cached_property
    def _huge(self) -> set[str]:
        value = pl.col("value")
        return set(self.table.filter(value.is_finite() & (value.abs() > HUGE))["metric"])

    @cached_property
    def _declared_shares(self) -> set[str]:
        return self.manifest.shares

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
