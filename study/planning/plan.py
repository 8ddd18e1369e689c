"""A space, resolved at one scale with the launch's flags."""

import pickle
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.design.ranges import Ranges
from study.planning.cells import Design, enumerate_cells, split_assignment
from study.planning.claims import labelled_claims
from study.planning.data import fingerprints, offered_stand_ins, with_stand_ins
from study.planning.grid_cells import GridCell, resolve_grid
from study.planning.identity import describe
from study.planning.loading import blamed_on, find_space, load_space
from study.planning.planner import CellPlanner
from study.planning.request import Request
from study.planning.snapshot import Snapshot
from study.planning.tasks import PlannedTrial
from study.spec.errors import Mistake, unknown
from study.spec.inputs import Data, Prepared
from study.spec.space import SCALES, Space
from study.spec.wording import printable
from study.store.files import Files
from study.store.layout import open_results
from study.store.manifest import Cell, Manifest, write_manifest

if TYPE_CHECKING:
    from study.searching.study_search import StudySearch


@dataclass
class Plan:
    """A search's plan grows as it runs."""

    manifest: Manifest
    trials: dict[str, PlannedTrial]
    """The trials that this launch is concerned with, each stage before its dependants."""
    planner: CellPlanner
    snapshot: Snapshot
    pickled_data: bytes
    """Pickled while the space's modules are loaded: the next space replaces them."""
    stand_ins_offered: list[str]
    search: "StudySearch | None" = None

    @property
    def data(self) -> dict[Data, Prepared]:
        return self.planner.data

    @property
    def missing(self) -> dict[Data, str]:
        return self.planner.missing

    @property
    def trials_to_come(self) -> int:
        return self.search.trials_to_come if self.search else 0

    def add_grid(self, cells: list[GridCell]) -> None:
        seeds = range(self.manifest.seeds)
        added = [self.planner.add(cell.resolved[0], cell.labels, seeds) for cell in cells]
        self.trials = self.planner.trials_of([*compress(added, (cell.picked for cell in cells))])
        self._list(added)

    def add_search(self, cells: list[GridCell], ranges: Ranges, files: Files) -> None:
        # Imported here, so that a grid does not wait for Optuna.
        from study.searching.study_search import StudySearch

        self.search = StudySearch(self.planner, ranges, files, self.manifest, cells)
        self.advance_search()

    def advance_search(self, busy: Container[str] = ()) -> list[PlannedTrial]:
        """The trials that the search's results so far add, with the stages that they need."""
        assert self.search
        cells = self.search.advance(busy)
        added = self.planner.trials_of([c for c in cells if {*c.trials} - self.trials.keys()])
        self.trials = self.planner.trials_of(cells)
        self.manifest = replace(self.search.described(self.manifest), data=fingerprints(self.data))
        self._list(self.search.cells)
        return list(added.values())

    def store(self, files: Files) -> None:
        if self.search:
            self.search.store()
        write_manifest(files, self.manifest)

    def _list(self, cells: list[Cell]) -> None:
        """A cell names its selection rule only where that is not the study's."""
        rule = self.manifest.selection
        own = [replace(cell, selection=None) if cell.selection == rule else cell for cell in cells]
        self.manifest = replace(self.manifest, cells=own)


def make_plan(space_given: str, request: Request) -> Plan:
    path = find_space(space_given)
    study = _checked_name(path.stem if request.name is None else request.name)
    settings = dict(split_assignment(text, "--set", "FIELD=VALUE") for text in request.settings)
    space, snapshot, arguments = load_space(path, settings)
    scale = _checked_scale(request.scale, space, study)
    seeds = request.seeds or space.seeds_at(scale)
    offered = offered_stand_ins(space.grid_at(scale))
    swaps = dict(offered[name] for name in request.stand_ins if name in offered)
    design = enumerate_cells(with_stand_ins(space.grid_at(scale), swaps), seeds)
    ranges = space.search and Ranges(space.search, list(design.factors), scale, request.budget)
    planner = CellPlanner(space, snapshot, request, _fields(settings, arguments, space, design))
    with _offering(arguments):
        cells, left_out = resolve_grid(planner, design, ranges.corners if ranges else [{}], request)
    with blamed_on(snapshot):
        claims = [claim for levels, _ in design.cells for claim in space.claims_at(levels, scale)]

    first, given = cells[0].resolved[0], {n: arguments[n] for n in arguments if n in settings}
    manifest = Manifest(
        study=study,
        space=path.stem,
        scale=scale,
        seeds=seeds,
        factors=design.factors,
        data=fingerprints(planner.data),
        overrides=describe(given | first.overrides, planner.data),
        selection=first.selection,
        cells=[],
        left_out=left_out,
        stand_ins={other.name: replaced.name for replaced, other in swaps.items()},
        claims=labelled_claims(claims, design, study),
        references=dict(space.references),
        launched_as=_as_published(space_given, path.name),
        launched_with_data=_as_published(request.data_typed, "DIR") if request.data_typed else "",
    )
    plan = Plan(manifest, {}, planner, snapshot, pickle.dumps(planner.data), list(offered))
    if ranges:
        plan.add_search(cells, ranges, open_results(request.results))
    else:
        plan.add_grid(cells)
    return plan


def _as_published(typed: str | Path, in_its_place: str) -> str:
    return in_its_place if Path(typed).is_absolute() else printable(str(typed))


def _fields(
    settings: dict[str, str], arguments: dict[str, Any], space: Space, design: Design
) -> dict[str, str]:
    """The settings that are meant for the configs."""
    fields = {field: text for field, text in settings.items() if field not in arguments}
    for field in fields:
        if field in design.factors:
            raise Mistake(f"{field!r} is a factor, so --set cannot fix it. Use --only {field}=...")
        if space.search and field in space.search.ranges:
            raise Mistake(f"{field!r} is searched for, so --set cannot fix it.")
    return fields


@contextmanager
def _offering(arguments: dict[str, Any]) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        offer = f"\nThis space takes --set {', '.join(arguments)}." if arguments else ""
        raise Mistake(f"{mistake}{offer}") from None


def _checked_scale(scale: str, space: Space, study: str) -> str:
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    if scale not in space.scales:
        offered = " and ".join(space.scales)
        raise Mistake(f"{study} has no {scale} scale. It offers {offered}: choose with --scale.")
    return scale


def _checked_name(name: str) -> str:
    usable = re.fullmatch(r"[^./\\\s-][^/\\]*", name) and name.isprintable()
    if not usable or len(name.encode()) > 200:
        raise Mistake(
            f"{name!r} cannot name a study, which is a folder: use at most 200 bytes, no slash, "
            "and no dot, dash or space at the start. Give another with --name."
        )
    return name
