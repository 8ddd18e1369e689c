"""Making ready the data sets that a space's configs name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from study.spec.errors import Mistake
from study.spec.grids import Grid
from study.spec.plannable import Data, Prepared, PreparedData


def fingerprints(data: PreparedData) -> dict[str, str]:
    """Fingerprints by name. Sets of one name, as random images of two sizes, share an entry."""
    named = defaultdict(set)
    for source, ready in data.items():
        named[ready.name or source.name].add(ready.fingerprint)
    return {name: "+".join(sorted(found)) for name, found in named.items()}


def prepare_data(
    sets: Iterable[Data], root: Path, *, needed: Collection[Data]
) -> tuple[dict[Data, Prepared], dict[Data, str]]:
    """The sets that are ready, and what is missing. Only the needed ones are fetched."""
    ready, missing = {}, {}
    for data in sets:
        if data not in needed and (absent := data.missing(root)):
            missing[data] = absent
            continue
        try:
            ready[data] = data.prepare(root)
        except (Mistake, OSError) as error:
            missing[data] = str(error)
    for data in missing:
        for other in data.stand_ins:
            if not other.missing(root):
                missing[data] += (
                    f"\nOr run on {other.name}, which is there: --stand-in {other.collection}"
                )
    if lacking := by_reason({data: why for data, why in missing.items() if data in needed}):
        raise Mistake("\n".join(lacking))
    return ready, missing


def by_reason(missing: Mapping[Data, str]) -> list[str]:
    """Why each set is missing. Sets that come in one download are told of once."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for data, why in missing.items():
        names[why][data.name] = None
    return [f"{', '.join(sets)}: {why}" for why, sets in names.items()]


def offered_stand_ins(grid: Grid) -> dict[str, dict[Data, Data]]:
    """For each name that --stand-in takes, the stand-in of each level that it would replace."""
    levels = (level for _, given in grid.declared if type(given) is not range for level in given)
    offered: dict[str, dict[Data, Data]] = defaultdict(dict)
    for data in (level for level in levels if isinstance(level, Data)):
        for other in data.stand_ins:
            offered[other.collection][data] = other
    return dict(offered)


def with_stand_ins(grid: Grid, swaps: dict[Data, Data]) -> Grid:
    """The grid with these levels replaced, so that the table names what was really used."""

    def swapped(level: Any) -> Any:
        return swaps.get(level, level) if isinstance(level, Data) else level

    if not swaps:
        return grid
    return replace(
        grid,
        declared=tuple((factor, list(map(swapped, given))) for factor, given in grid.declared),
        _cells=lambda: ({f: swapped(level) for f, level in cell.items()} for cell in grid),
    )
