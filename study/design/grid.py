"""Every row of the grid, on the same seeds."""

from study.design.base import Builder, Design, Row


class GridDesign(Design):
    def __init__(self, builder: Builder, rows: list[Row], seeds: int) -> None:
        self.cells = [builder.cell(row.levels, row.labels, range(seeds)) for row in rows]
        self.wanted = [cell for cell, row in zip(self.cells, rows, strict=True) if row.picked]
