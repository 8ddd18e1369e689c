"""From a row's levels to its config, its rule and its evaluations, checked, with their data."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from study.design.base import Row
from study.design.levels import Layout, pick_rows
from study.planning.configs import check_types
from study.planning.data import by_reason, prepare_data
from study.planning.loading import Loaded
from study.planning.overrides import parse_setting, with_values
from study.planning.request import Request
from study.spec.contents import stage_of, values_in
from study.spec.errors import Mistake, require_hashable
from study.spec.grids import Levels
from study.spec.plannable import Data, Plannable, Prepared
from study.spec.selection import Selection, refuse_test_metric
from study.spec.space import Evaluations, LeftOut, Stage, is_config
from study.store.manifest import LeftOutCell, cell_name


class Selector(NamedTuple):
    """A metric that chooses an epoch or a winner, and what may make it."""

    reader: str
    metric: str
    config: Any
    evaluations: list[Any]


@dataclass(frozen=True)
class Resolved:
    config: Any
    overrides: dict[str, Any]
    selection: Selection
    evaluations: Evaluations
    data: list[Data]
    objectives: Collection[str]
    stages: list[Stage]
    """The nearest first."""

    def evaluations_behind(self, metric: str) -> list[str]:
        return [name for name in self.evaluations if f"{metric}/".startswith(f"{name}/")]

    @property
    def selectors(self) -> Iterator[Selector]:
        config, rule = self.config, self.selection
        for reader, metrics in (
            ("The selection rule", rule.metrics),
            ("The search", self.objectives),
        ):
            for metric in metrics:
                behind = [self.evaluations[name] for name in self.evaluations_behind(metric)]
                yield Selector(reader, metric, config, behind)
        for stage in self.stages:
            config, reader = stage.config, f"The selection rule of the stage {stage.name!r}"
            yield from (Selector(reader, metric, config, []) for metric in stage.selection.metrics)


class Resolver:
    def __init__(
        self, loaded: Loaded, request: Request, scale: str, settings: Mapping[str, Any]
    ) -> None:
        self.data: dict[Data, Prepared] = {}
        self.missing: dict[Data, str] = {}
        self.awaited: set[Data] = set()
        """What a dry run plans with although it is missing."""
        self.unpicked: set[Data] = set()
        """What only the cells need that --only passes over. The launch does not fetch it."""
        self.loaded, self._request, self._scale, self._settings = loaded, request, scale, settings
        self._rows: dict[int, tuple[Levels, Resolved]] = {}

    def rows(
        self, layout: Layout, corners: list[dict[str, Any]]
    ) -> tuple[list[Row], list[LeftOutCell]]:
        """The rows that can run, given the scale, --only and the data, which is prepared here.

        A search's `corners` are tried in each row, so that a mistake shows before any trial.
        """
        request, found, left_out = self._request, [], []
        picks = pick_rows(layout, request.only)
        firsts = [Levels(row | corners[0]) if corners[0] else row for row, _ in layout.rows]
        points = self.loaded.map(self.resolve, firsts, "cells checked")
        rows_tried = zip(layout.rows, picks, firsts, points, strict=True)
        for (levels, labels), picked, first, resolved in rows_tried:
            others = (Levels(levels | corner) for corner in corners[1:])
            if isinstance(resolved, LeftOut):
                left_out.append(LeftOutCell(labels, str(resolved.reason)))
                continue
            self._rows[id(first)] = first, resolved
            sets = [data for point in [resolved, *map(self.point, others)] for data in point.data]
            found.append((levels, labels, picked, sets))
        if not (wanted := [sets for *_, picked, sets in found if picked]):
            raise Mistake(f"No cell is left to run at {self._scale} scale: {left_out[0].reason}.")
        needed = self._to_fetch(wanted)
        named = [data for *_, sets in found for data in sets]
        self.unpicked = set(named).difference(*wanted)
        self.prepare(named, needed)
        rows = []
        for place, (levels, labels, picked, sets) in enumerate(found):
            absent = [data for data in sets if data in self.missing]
            if absent and not (request.dry_run and needed.issuperset(absent)):
                blamed = max(absent, key=lambda data: data.optional)
                left_out.append(LeftOutCell(labels, f"they need {blamed.name}"))
            else:
                self.awaited.update(absent)
                rows.append(Row(levels, labels, picked, place, len(found)))
        return rows, left_out

    def point(self, levels: Levels) -> Resolved:
        if id(levels) in self._rows:
            return self._rows[id(levels)][1]
        if isinstance(resolved := self.resolve(levels), LeftOut):
            raise Mistake(
                f"A search can leave out a whole cell, but not the one point {cell_name(levels)}: "
                f"{resolved.reason}."
            )
        return resolved

    def resolve(self, levels: Levels) -> Resolved | LeftOut:
        space, scale = self.loaded.space, self._scale
        with self.loaded.running():
            if isinstance(config := self._config(levels), LeftOut):
                return config
            overrides = {f: parse_setting(config, f, text) for f, text in self._settings.items()}
            config = with_values(config, overrides, "field")
            evaluations = space.evaluations_at(levels, scale)
            data = [*_checked_data_sets(config), *_checked_data_sets(evaluations)]
            rule = space.selection_at(levels, scale)
            objectives = space.search.objectives if space.search else ()
            stages: list[Stage] = []
            while stage := stage_of(stages[-1].config if stages else config):
                stages.append(stage)
            resolved = Resolved(config, overrides, rule, evaluations, data, objectives, stages)
            self._check_what_selects(resolved)
            return resolved

    def prepare(self, sets: Collection[Data], needed: Collection[Data]) -> None:
        if unseen := {d: None for d in sets if d not in self.data and d not in self.missing}:
            needed = () if self._request.dry_run else needed
            with self.loaded.running(imports_only=True):  # Fingerprints stand for its other reads.
                ready, missing = prepare_data(unseen, self._request.data_root, needed=needed)
            self.data |= ready
            self.missing |= missing

    def _to_fetch(self, rows: list[list[Data]]) -> set[Data]:
        """The data of the rows that will run: those whose optional sets are there."""
        root = self._request.data_root
        optional = dict.fromkeys(data for sets in rows for data in sets if data.optional)
        absent = {data: why for data in optional if (why := data.missing(root))}
        able = [sets for sets in rows if not absent.keys() & sets]
        if not able and not self._request.dry_run:
            raise Mistake("\n".join(by_reason(absent)))
        return {data for sets in able or rows for data in sets}

    def _config(self, levels: Levels) -> Any:
        given = self.loaded.space.config
        if is_config(given):
            return with_values(given, levels, "factor")
        with self.loaded.watching_settings():
            config = given(levels, self._scale)
        if not is_config(config):
            raise Mistake(f"The config function must return a dataclass instance, not {config!r}.")
        return config

    def _check_what_selects(self, point: Resolved) -> None:
        search = self.loaded.space.search
        for reader, metric, config, evaluations in point.selectors:
            makers = [maker for maker in (config, *evaluations) if isinstance(maker, Plannable)]
            refuse_test_metric(reader, metric, any(m.reads_test_data(metric) for m in makers))
        judged = search.objectives if search and search.early_stopping else ()
        if metric := next(filter(point.evaluations_behind, judged), ""):
            raise Mistake(
                f"Early stopping needs {metric!r} at each epoch, and an evaluation comes last."
            )


def _checked_data_sets(value: Any) -> Iterator[Data]:
    """The data sets of a config or an evaluation, and of its stages, once its types are checked."""
    check_types(value)
    for held in values_in(value):
        if isinstance(held, Data):
            require_hashable(held)
            yield held
        elif isinstance(held, Stage):
            yield from _checked_data_sets(held.config)
