"""Which cells of a grid can run, given the scale, --only and the data at hand."""

from dataclasses import dataclass
from typing import Any

from study.planning.cells import Design, Labels, pick_cells
from study.planning.planner import CellPlanner, Resolved
from study.planning.request import Request
from study.spec.errors import Mistake
from study.spec.grids import Levels
from study.spec.inputs import Data
from study.spec.space import LeftOut
from study.store.manifest import LeftOutCell


@dataclass(frozen=True)
class GridCell:
    levels: Levels
    labels: Labels
    picked: bool
    resolved: list[Resolved]
    """One, or in a search one for each corner of the ranges."""
    place: int
    among: int
    """The number of cells that this scale has, whatever data is at hand."""

    @property
    def data(self) -> list[Data]:
        return [data for own in self.resolved for data in own.data]


def resolve_grid(
    planner: CellPlanner, design: Design, corners: list[dict[str, Any]], request: Request
) -> tuple[list[GridCell], list[LeftOutCell]]:
    """Prepares the data too."""
    cells, left_out = _at_scale(planner, design, corners, request)
    to_run = _with_optional_data([cell for cell in cells if cell.picked], request)
    sets = [data for cell in cells for data in cell.data]
    planner.prepare(sets, needed={data for cell in to_run for data in cell.data})
    able = []
    for cell in cells:
        absent = [data for data in cell.data if data in planner.missing]
        if absent and not (request.dry_run and cell.picked):
            blamed = max(absent, key=lambda data: data.optional)
            left_out.append(LeftOutCell(cell.labels, f"they need {blamed.name}"))
        else:
            able.append(cell)
    return able, left_out


def _at_scale(
    planner: CellPlanner, design: Design, corners: list[dict[str, Any]], request: Request
) -> tuple[list[GridCell], list[LeftOutCell]]:
    found, left_out = [], []
    picks = pick_cells(design, request.only)
    for (levels, labels), picked in zip(design.cells, picks, strict=True):
        first, *others = (Levels(levels | corner) for corner in corners)
        if isinstance(resolved := planner.resolve(first), LeftOut):
            left_out.append(LeftOutCell(labels, str(resolved.reason)))
        else:
            found.append((levels, labels, picked, [resolved, *map(planner.resolve_point, others)]))
    cells = [GridCell(*cell, place, len(found)) for place, cell in enumerate(found)]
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
