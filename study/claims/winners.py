"""A search's winners as a study of their own, which is all that claims and effects may read.

The seeds that chose a winner flatter it, so only its fresh seeds count.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from study.spec.search import CONFIRMING, PHASE
from study.store.manifest import Cell, LeftOutCell, Manifest, cell_name

if TYPE_CHECKING:
    import polars as pl


def by_grid_cell(manifest: Manifest) -> dict[str, list[Cell]]:
    """Each search's points and its confirmation, by the name of its cell of the grid."""
    found: dict[str, list[Cell]] = {}
    for cell in manifest.cells:
        found.setdefault(cell_name(manifest.grid_levels(cell)), []).append(cell)
    return found


def confirmed(manifest: Manifest, table: "pl.DataFrame") -> "tuple[Manifest, pl.DataFrame]":
    if manifest.search is None:
        return manifest, table
    kept = [column for column in table.columns if column not in manifest.searched]
    return winners(manifest), table.filter(table[PHASE] == CONFIRMING)[kept]


def winners(manifest: Manifest) -> Manifest:
    if manifest.search is None:
        return manifest
    searched, lasts = manifest.searched, [cells[-1] for cells in by_grid_cell(manifest).values()]
    won = [cell for cell in lasts if cell.levels[PHASE] == CONFIRMING]
    open_cells = [manifest.grid_levels(cell) for cell in lasts if cell not in won]
    return replace(
        manifest,
        seeds=manifest.search.confirm,
        first_seeds=None,
        factors={f: levels for f, levels in manifest.factors.items() if f not in searched},
        cells=[replace(cell, levels=manifest.grid_levels(cell)) for cell in won],
        left_out=[
            *manifest.left_out,
            *(LeftOutCell(levels, "their search has no winner yet") for levels in open_cells),
        ],
    )
