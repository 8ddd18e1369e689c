"""Each group's accuracy and size, and a picture of it, wherever `ByGroup` attached them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from analysis.charts.declared import exhibit_of
from analysis.charts.dots import Dot
from analysis.charts.table import table_of
from analysis.exhibits import Exhibit, file_name
from analysis.results import Results
from study.spec.figures import Figure, Pictures
from study.spec.folds import Folded
from study.store.manifest import Cell, cell_name

CELLS_SHOWN = 12
COLUMNS = {"group", "size", "accuracy", "without_each_fold"}


def group_exhibits(results: Results) -> Iterator[Exhibit]:
    scored: dict[str, list[Cell]] = defaultdict(list)
    for cell in results.manifest.cells:
        for name, record in results.records(cell, cell.first_seed).items():
            if name and (frame := results.attachment(record, "groups")) is not None:
                scored[name] += [cell] if set(frame.columns) >= COLUMNS else []
    for place, (metric, cells) in enumerate((item for item in scored.items() if item[1]), 1):
        name = file_name("groups", place, metric)
        dots = [dot for cell in cells[:CELLS_SHOWN] for dot in _dots(results, cell, metric)]
        notes = [
            results.origin,
            "Sizes are the first seed's. Other scores leave out an empty group.",
        ]
        if len(cells) > CELLS_SHOWN:
            notes.append(f"The first {CELLS_SHOWN} of {len(cells):,} cells.")
        percent = dict.fromkeys((dot.axis for dot in dots), True)
        yield table_of(name, f"Each group's accuracy ({metric})", dots, percent, notes)
        # Shared results may come without the pictures of their data set.
        if not (samples := results.attached("group_samples", metric, {}, cells[0])):
            continue
        sheet = Pictures("", metric, attachment="group_samples", rows="row", columns="column")
        title, labels = f"A picture of each group ({metric})", {"column": samples[0]["across"]}
        figure = Figure(
            title, {}, pictures=[sheet], labels=labels, note="At most 10 rows and columns."
        )
        yield from exhibit_of(f"{name}-samples", figure, [], results)


def _dots(results: Results, cell: Cell, metric: str) -> Iterator[Dot]:
    """Cells share a row only where the group has the same size in them."""
    sizes, values = dict[str, int](), defaultdict[str, dict[int, float]](dict)
    for seed in cell.seeds:
        record = results.records(cell, seed).get(metric)
        frame = results.attachment(record, "groups") if record else None
        for row in () if frame is None else frame.to_dicts():
            sizes.setdefault(row["group"], row["size"])
            if row["size"]:
                folds = np.array(row["without_each_fold"])
                values[row["group"]][seed] = Folded(row["accuracy"], folds)
    for group, size in sizes.items():
        levels, heading = {"Group": group, "Pictures": f"{size:,}"}, cell_name(cell.levels)
        yield Dot((group, size), heading or "Accuracy", values[group], levels=levels)
