"""One stored study at one scale, as the statistics and the figures read it."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from study.design.confirmed import confirmed
from study.spec.claims import Score
from study.spec.selection import History
from study.stats.contrasts import BySeed
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import read_heartbeat
from study.store.manifest import Cell, Label, Manifest, has_levels
from study.store.records import Record, attachment_suffix
from study.store.states import State, States
from study.store.table import StudyTable
from study.store.tasks import graph_of, training_of

Levels = Mapping[str, Any]


class Results:
    def __init__(self, manifest: Manifest, catalog: Catalog, table: pl.DataFrame) -> None:
        self.manifest, self.catalog, self.table = manifest, catalog, table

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
    def states(self) -> States:
        heartbeat = read_heartbeat(self.catalog.files, self.manifest)
        return States(self.catalog, heartbeat.running if heartbeat else [])

    @cached_property
    def standings(self) -> dict[str, State]:
        return self.states.of_trials(graph_of(self.manifest.cells, self.manifest.selection))

    @cached_property
    def metrics(self) -> list[str]:
        """Those with a value at a selected epoch, the evaluations first."""
        return self.manifest.evaluations_first(self._selected)

    def cells(self, levels: Levels) -> list[Cell]:
        return [cell for cell in self.manifest.cells if has_levels(cell.levels, levels)]

    def values(self, cell: Cell, metric: str, stage: str | None = None) -> BySeed:
        """At the selected epoch of the cell's trials, or of the stage that they start from."""
        if stage is None:
            return self._selected.get(metric, {}).get(self._key(cell), {})
        picked = {seed: history[epoch] for seed, epoch, history in self._stage_picks(cell, stage)}
        return {seed: numbers[metric] for seed, numbers in picked.items() if metric in numbers}

    def by_seed(self, metric: str, levels: Levels, stage: str | None = None) -> BySeed:
        """The mean over the cells with these levels, for each seed that has a value in all."""
        found = [finite(self.values(cell, metric, stage)) for cell in self.cells(levels)]
        seeds = set.intersection(*map(set, found)) if found else set()
        return {seed: statistics.fmean(values[seed] for values in found) for seed in sorted(seeds)}

    def score(self, score: Score) -> BySeed:
        """NaN for a seed whose reference is 0."""
        parts = [self.by_seed(part.metric, part.levels, part.stage) for part in score.parts]
        seeds = sorted(set.intersection(*map(set, parts)))
        if score.relative_to is not None:
            parts = [
                {seed: own[seed] / (reference[seed] or math.nan) for seed in seeds}
                for own, reference in zip(parts[::2], parts[1::2], strict=True)
            ]
        return {seed: statistics.fmean(values[seed] for values in parts) for seed in seeds}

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

    def records(self, cell: Cell, seed: int) -> Iterator[tuple[str | None, Record]]:
        """The trial's record under None, then each of its evaluations' by name."""
        rule = self.manifest.rule(cell)
        if trained := self.states.stored(training_of(cell, seed, rule)):
            yield None, trained
            for name, evaluation in cell.evaluations.items():
                if score := self.catalog.score(trained, evaluation, rule):
                    yield name, score

    def stage_records(self, cell: Cell, seed: int) -> list[Record]:
        found = (
            self.catalog.result(cell.trial(seed, stage), stage.selection) for stage in cell.stages
        )
        return [record for record in found if record]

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


def finite(values: BySeed) -> BySeed:
    return {seed: value for seed, value in values.items() if math.isfinite(value)}
