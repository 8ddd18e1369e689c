"""From a cell's levels to its config, its data and its trials."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from study.planning.cells import Labels
from study.planning.code_hash import CodeHasher
from study.planning.data import prepare_data
from study.planning.loading import blamed_on
from study.planning.request import Request
from study.planning.settings import parse_setting, with_values
from study.planning.snapshot import Snapshot
from study.planning.tasks import PlannedTrial
from study.planning.trials import TrialBuilder, checked_data_sets
from study.spec.errors import Mistake
from study.spec.grids import Levels
from study.spec.inputs import Data, Plannable, Prepared
from study.spec.selection import Selection, refuse_test_metric
from study.spec.space import Evaluations, LeftOut, Space, is_config
from study.store.manifest import Cell, cell_name


@dataclass(frozen=True)
class Resolved:
    config: Any
    overrides: dict[str, Any]
    selection: Selection
    evaluations: Evaluations
    data: list[Data]

    def scored_only_on(self, metrics: Collection[str]) -> "Resolved":
        """A search's points take no evaluation but their objectives, and so see no test data."""
        needed = {name for metric in metrics for name in self.evaluations_behind(metric)}
        return replace(self, evaluations={name: self.evaluations[name] for name in sorted(needed)})

    def reads_test_data(self, metric: str) -> bool:
        makers = [self.config, *map(self.evaluations.get, self.evaluations_behind(metric))]
        return any(isinstance(own, Plannable) and own.reads_test_data(metric) for own in makers)

    def evaluations_behind(self, metric: str) -> list[str]:
        return [name for name in self.evaluations if f"{metric}/".startswith(f"{name}/")]


class CellPlanner:
    def __init__(
        self, space: Space, snapshot: Snapshot, request: Request, settings: Mapping[str, str]
    ) -> None:
        self.data: dict[Data, Prepared] = {}
        self.missing: dict[Data, str] = {}
        self._space, self._snapshot, self._request = space, snapshot, request
        self._settings = settings
        self._hasher = CodeHasher(snapshot)
        self._builder = TrialBuilder(self._hasher, self.data)

    @property
    def trials(self) -> dict[str, PlannedTrial]:
        return self._builder.trials

    def resolve(self, levels: Levels) -> Resolved | LeftOut:
        space, scale = self._space, self._request.scale
        # A search goes on planning after another space of the launch has been loaded.
        self._snapshot.install()
        with blamed_on(self._snapshot):
            if isinstance(config := self._config(levels), LeftOut):
                return config
            overrides = {f: parse_setting(config, f, text) for f, text in self._settings.items()}
            config = with_values(config, overrides, "field")
            evaluations = space.evaluations_at(levels, scale)
            data = [*checked_data_sets(config), *checked_data_sets(evaluations)]
            rule = space.selection_at(levels, scale)
            resolved = Resolved(config, overrides, rule, evaluations, data)
            self._check_what_selects(resolved)
            return resolved

    def resolve_point(self, levels: Levels) -> Resolved:
        if isinstance(resolved := self.resolve(levels), LeftOut):
            raise Mistake(
                f"A search can leave out a whole cell, but not the one point {cell_name(levels)}: "
                f"{resolved.reason}."
            )
        return resolved

    def add_point(self, cell: Resolved, labels: Labels, seeds: range) -> Cell:
        """A level between a range's ends may name data that no corner does."""
        self.prepare(cell.data, needed=() if self._request.dry_run else cell.data)
        return self.add(cell, labels, seeds)

    def identify(self, cell: Resolved) -> Cell:
        """The ids of its first seed, which is not planned."""
        return self._add_to(TrialBuilder(self._hasher, self.data), cell, {}, range(1))

    def prepare(self, sets: Collection[Data], *, needed: Collection[Data]) -> None:
        seen = {*self.data, *self.missing}
        unseen = [data for data in dict.fromkeys(sets) if data not in seen]
        with blamed_on(self._snapshot):
            ready, missing = prepare_data(unseen, self._request.data, needed=needed)
        self.data |= ready
        self.missing |= missing

    def add(self, cell: Resolved, labels: Labels, seeds: range) -> Cell:
        return self._add_to(self._builder, cell, labels, seeds)

    def _add_to(self, builder: TrialBuilder, cell: Resolved, labels: Labels, seeds: range) -> Cell:
        with blamed_on(self._snapshot):
            return builder.add_cell(
                self._space.train, cell.config, cell.selection, cell.evaluations, labels, seeds
            )

    def trials_of(self, cells: Collection[Cell]) -> dict[str, PlannedTrial]:
        """Each stage before the trials that start from it."""
        wanted = {key for cell in cells for key in cell.trials}
        wanted |= {key for cell in cells for stage in cell.stages for key in stage.trials}
        return {key: trial for key, trial in self.trials.items() if key in wanted}

    def _config(self, levels: Levels) -> Any:
        if is_config(self._space.config):
            return with_values(self._space.config, levels, "factor")
        if not is_config(config := self._space.config(levels, self._request.scale)):
            raise Mistake(f"The config function must return a dataclass instance, not {config!r}.")
        return config

    def _check_what_selects(self, cell: Resolved) -> None:
        search = self._space.search
        for metric in cell.selection.metrics:
            refuse_test_metric("The selection rule", metric, cell.reads_test_data(metric))
        for metric in search.objectives if search else ():
            refuse_test_metric("The search", metric, cell.reads_test_data(metric))
            if search and search.early_stopping and cell.evaluations_behind(metric):
                raise Mistake(
                    f"Early stopping needs {metric!r} at each epoch, and an evaluation comes last."
                )
