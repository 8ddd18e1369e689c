"""A space, resolved at one scale with the launch's flags."""

import pickle
import re
from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.errors import Mistake, unknown
from study.grids import Levels
from study.inputs import Data, Prepared
from study.planning.cells import Design, enumerate_cells, pick_cells, split_assignment
from study.planning.claims import labelled_claims
from study.planning.data import fingerprints, offered_stand_ins, with_stand_ins
from study.planning.identity import describe
from study.planning.loading import blamed_on, find_space, load_space
from study.planning.planner import CellPlanner, GridCell
from study.planning.request import Request
from study.planning.snapshot import Snapshot
from study.planning.tasks import PlannedTrial
from study.searching.ranges import Ranges
from study.space import SCALES, LeftOut, Space
from study.store.files import Files
from study.store.layout import open_results
from study.store.manifest import Cell, LeftOutCell, Manifest, write_manifest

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
    search: "StudySearch | None"

    @property
    def data(self) -> dict[Data, Prepared]:
        return self.planner.data

    @property
    def missing(self) -> dict[Data, str]:
        return self.planner.missing

    @property
    def trials_to_come(self) -> int:
        return self.search.trials_to_come if self.search else 0

    def advance_search(self, busy: Container[str] = ()) -> list[PlannedTrial]:
        """The trials that the search's results so far add, with the stages that they need."""
        assert self.search
        cells = self.search.advance(busy)
        added = self.planner.trials_of([c for c in cells if {*c.trials} - self.trials.keys()])
        self.trials |= added
        self.manifest = replace(
            self.manifest,
            cells=[_under(self.manifest, cell) for cell in self.search.cells],
            factors=self.manifest.factors | self.search.factors,
            data=fingerprints(self.data),
        )
        return list(added.values())

    def store(self, files: Files) -> None:
        if self.search:
            self.search.store()
        write_manifest(files, self.manifest)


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
    fields = {field: text for field, text in settings.items() if field not in arguments}
    if varied := [
        f for f in fields if f in design.factors or (ranges and f in ranges.search.ranges)
    ]:
        advice = f" Use --only {varied[0]}=..." if varied[0] in design.factors else ""
        raise Mistake(f"{varied[0]!r} is a factor, so --set cannot fix it.{advice}")

    planner = CellPlanner(space, snapshot, request, fields)
    try:
        grid_cells, left_out = _resolve(
            planner, design, ranges.corners if ranges else [{}], request
        )
        to_run = _with_optional_data([cell for cell in grid_cells if cell.picked], request)
        sets = [data for cell in grid_cells for data in cell.data]
        planner.prepare(sets, needed={data for cell in to_run for data in cell.data})
    except Mistake as mistake:
        if not arguments:
            raise
        raise Mistake(f"{mistake}\nThis space takes --set {', '.join(arguments)}.") from None
    with blamed_on(snapshot):
        claims = [claim for levels, _ in design.cells for claim in space.claims_at(levels, scale)]

    first = grid_cells[0].resolved[0]
    manifest = Manifest(
        study=study,
        space=path.stem,
        scale=scale,
        seeds=seeds,
        factors=design.factors,
        data=fingerprints(planner.data),
        overrides=describe(
            {f: v for f, v in arguments.items() if f in settings} | first.overrides, planner.data
        ),
        selection=first.selection,
        cells=[],
        left_out=left_out,
        stand_ins={other.name: replaced.name for replaced, other in swaps.items()},
        claims=labelled_claims(claims, design, study),
        search=ranges.search if ranges else None,
        launched_as=path.name if Path(space_given).is_absolute() else space_given,
    )
    search = None
    if ranges:
        # Imported here, so that a grid does not wait for Optuna.
        from study.searching.study_search import StudySearch

        search = StudySearch(planner, ranges, open_results(request.results), manifest.folder)
    picked = []
    for place, cell in enumerate(grid_cells):
        absent = sorted(
            (d for d in cell.data if d in planner.missing), key=lambda d: not d.optional
        )
        if absent and not (request.dry_run and cell.picked):
            left_out.append(LeftOutCell(cell.labels, f"they need {absent[0].name}"))
        elif search:
            search.add_cell(cell, seeds, place, len(grid_cells))
        else:
            manifest.cells.append(
                _under(manifest, planner.add(cell.resolved[0], cell.labels, range(seeds)))
            )
            picked += manifest.cells[-1:] * cell.picked
    data = pickle.dumps(planner.data)
    plan = Plan(manifest, planner.trials_of(picked), planner, snapshot, data, list(offered), search)
    if search:
        plan.advance_search()
    return plan


def _under(manifest: Manifest, cell: Cell) -> Cell:
    """A cell names its selection rule only where that is not the study's."""
    return replace(cell, selection=None) if cell.selection == manifest.selection else cell


def _resolve(
    planner: CellPlanner, design: Design, corners: list[dict[str, Any]], request: Request
) -> tuple[list[GridCell], list[LeftOutCell]]:
    cells, left_out = [], []
    for (levels, labels), picked in zip(
        design.cells, pick_cells(design, request.only), strict=True
    ):
        found = [planner.resolve(Levels(levels | corner)) for corner in corners]
        if resolved := [own for own in found if not isinstance(own, LeftOut)]:
            cells.append(GridCell(levels, labels, picked, resolved))
        elif isinstance(found[0], LeftOut):
            left_out.append(LeftOutCell(labels, str(found[0].reason)))
    if not any(cell.picked for cell in cells):
        raise Mistake(f"No cell is left to run at {request.scale} scale: {left_out[0].reason}.")
    return cells, left_out


def _with_optional_data(cells: list[GridCell], request: Request) -> list[GridCell]:
    """The cells that will run, and whose data may therefore be fetched."""
    if request.dry_run:
        return []
    sets = dict.fromkeys(data for cell in cells for data in cell.data if data.optional)
    absent = {data: why for data in sets if (why := data.missing(request.data))}
    if able := [cell for cell in cells if not absent.keys() & cell.data]:
        return able
    raise Mistake("\n".join(f"{data.name}: {why}" for data, why in absent.items()))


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
