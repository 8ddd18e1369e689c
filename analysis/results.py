"""One stored study at one scale, as the statistics and the figures read it."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from analysis.papers import paper_of
from analysis.released import upgraded
from study.claims.reader import Levels, Reader
from study.claims.winners import confirmed
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import is_held, read_heartbeat
from study.store.housekeeping.privacy import without_folders
from study.store.manifest import MANIFEST_JSON, Cell, Manifest
from study.store.records import Record, attachment_suffix
from study.store.states import States
from study.store.table import StudyTable

NOT_RUN = "not run"
HUGE = 1e300
"""Past it, the padding of an axis overflows."""


class Results(Reader):
    """With its table, which has every epoch, and its attachments."""

    def __init__(self, manifest: Manifest, catalog: Catalog, table: pl.DataFrame) -> None:
        heartbeat = read_heartbeat(catalog.files, manifest)
        running = heartbeat.running if heartbeat else []
        super().__init__(manifest, States(catalog.of(manifest), running))
        self.table, self.paper = table, paper_of(manifest.paper)

    @cached_property
    def confirmed(self) -> "Results":
        """What claims and effects read: of a search, only the winners on their fresh seeds."""
        manifest, table = confirmed(self.manifest, self.table)
        same = manifest is self.manifest
        return self if same else Results(manifest, self.catalog, table)

    @property
    def origin(self) -> str:
        manifest = self.manifest
        parts = [] if manifest.only_scale else [f"{manifest.scale.capitalize()} scale"]
        # What was set as a factor's levels, such as models, stands in the figure itself.
        settings, factors = manifest.overrides, manifest.factors
        levels = [level for name in settings for level in factors.get(name, ())]
        names = (manifest.collections.get(n, n) for n in manifest.data if n not in levels)
        if data := dict.fromkeys(names):
            parts.append(f"{'data' if parts else 'Data'}: {', '.join(data)}")
        parts += [f"{name} set to {to}" for name, to in settings.items() if name not in factors]
        return " ".join(["; ".join(parts) + "."] * bool(parts) + manifest.caveats)

    @property
    def finished(self) -> bool:
        return all(state.name == "done" for state in self.standings.values())

    @cached_property
    def cells_not_run(self) -> list[Cell]:
        """Those that were never begun, as after --only, once all others have ended."""
        waiting = {trial for trial, state in self.standings.items() if state.name == "waiting"}
        unbegun = waiting - set(self.table["trial"].unique())
        cells = [cell for cell in self.manifest.cells if unbegun.issuperset(cell.trials)]
        theirs = replace(self.manifest, cells=cells).trials
        is_over = waiting <= theirs.keys() and len(cells) < len(self.manifest.cells)
        return cells if is_over and not is_held(self.catalog.files, self.manifest) else []

    def state_name(self, trial: str) -> str:
        name = self.standings[trial].name
        return NOT_RUN if name == "waiting" and self.cells_not_run else name

    @property
    def complete(self) -> bool:
        return set(map(self.state_name, self.standings)) <= {"done", "stopped", NOT_RUN}

    def lost(self, cells: Sequence[Cell], values: Container[int] = ()) -> set[int]:
        """The seeds that have no place among `values` because they diverged in one of the cells."""
        absent = ((cell, seed) for cell in cells for seed in cell.seeds if seed not in values)
        return {seed for cell, seed in absent if self.diverged(cell, seed)}

    def curves(self, cells: Sequence[Cell]) -> pl.DataFrame:
        """The rows of cells that share no trial, with `cell`, its place among them.

        Epochs count on from the last of the stage before. A run that diverged or ended on NaN
        has its last epoch in `until`.
        """
        trials = {trial: place for place, cell in enumerate(cells) for trial in cell.trials}
        owners = pl.DataFrame(
            list(trials.items()), {"trial": pl.String, "cell": pl.Int64}, orient="row"
        )
        # Cells that share a trial repeat its rows, each with its row evaluations.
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
        rows = rows.with_columns(epoch + pl.col("before"))
        diverged = [cell.trial(seed) for cell in cells for seed in self.lost([cell])]
        is_last = epoch == epoch.max().over("trial", "metric")
        ends = is_last & (pl.col("trial").is_in(diverged) | ~pl.col("value").is_finite())
        return rows.with_columns(until=pl.when(ends).then(epoch)).drop("trial", "before")

    def in_percent(self, metric: str) -> bool:
        """If one claim or figure shows it so, all do."""
        return metric in self._declared_shares or bool(re.fullmatch(self.paper.shares, metric))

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
            record = self.records(cell, cell.first_seed).get(evaluation)
            if record and (frame := self.attachment(record, name)) is not None:
                return frame.to_dicts()
        return []

    @cached_property
    def _huge(self) -> set[str]:
        value = pl.col("value")
        return set(self.table.filter(value.is_finite() & (value.abs() > HUGE))["metric"])

    @cached_property
    def _declared_shares(self) -> set[str]:
        return self.manifest.shares


def read_results(files: Files, manifest: Manifest, masked: bool = False) -> Results:
    """If `masked`, its levels and texts name no folder, as in an export."""
    stored = StudyTable(files, manifest)
    table = stored.load()
    if masked:
        given = MANIFEST_JSON.dump_json(manifest)
        manifest = MANIFEST_JSON.validate_json(without_folders(given, {*table["metric"].unique()}))
        if MANIFEST_JSON.dump_json(manifest) != given:
            table = StudyTable(files, manifest, stored.catalog).load()
    return Results(upgraded(manifest, stored.catalog), stored.catalog, table)
