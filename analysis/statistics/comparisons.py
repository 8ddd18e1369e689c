"""Which cells of a design can be compared, for each main effect and two-way interaction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from study.store.manifest import Cell, Label, Manifest

Match = tuple[Cell, ...]
"""One cell for each corner of a contrast, alike in every other factor that they share."""
Places = tuple[int, ...]


@dataclass(frozen=True)
class Comparison:
    factors: tuple[str, ...]
    steps: tuple[tuple[Label, Label], ...]
    """For each factor, the reference level and the level that is compared with it."""
    matches: list[Match]

    @property
    def corners(self) -> list[tuple[Label, ...]]:
        return list(product(*self.steps))

    @property
    def signs(self) -> tuple[int, ...]:
        return (-1, 1) if len(self.factors) == 1 else (1, -1, -1, 1)

    @property
    def term(self) -> str:
        return ":".join(self.factors)

    @property
    def contrast(self) -> str:
        steps = [f"{level} vs {reference}" for reference, level in self.steps]
        return steps[0] if len(steps) == 1 else " × ".join(f"({step})" for step in steps)


def terms(manifest: Manifest) -> list[tuple[str, ...]]:
    used = [
        factor
        for factor in manifest.factors
        if len({cell.levels[factor] for cell in manifest.cells if factor in cell.levels}) > 1
    ]
    return [*combinations(used, 1), *combinations(used, 2)]


def comparisons(manifest: Manifest, factors: tuple[str, ...]) -> Iterator[Comparison]:
    """Each level against the first, or else the earliest that the design can match it with."""
    levels = [manifest.factors[factor] for factor in factors]
    places = [{level: place for place, level in enumerate(own)} for own in levels]
    cells: dict[Places, list[Cell]] = defaultdict(list)
    for cell in manifest.cells:
        if all(factor in cell.levels for factor in factors):
            key = (own[cell.levels[factor]] for own, factor in zip(places, factors, strict=True))
            cells[tuple(key)].append(cell)
    for target in sorted(cells):
        for reference in _references(target, cells):
            steps = list(zip(reference, target, strict=True))
            if matches := _matches([cells.get(key, []) for key in product(*steps)], factors):
                named = ((own[i], own[j]) for own, (i, j) in zip(levels, steps, strict=True))
                yield Comparison(factors, tuple(named), matches)
                break


def _references(target: Places, cells: dict[Places, list[Cell]]) -> Iterator[Places]:
    """Lazily: the first nearly always serves, and a factor may have thousands of levels."""

    def earlier(axis: int) -> Iterator[int]:
        moved = ((*target[:axis], place, *target[axis + 1 :]) for place in range(target[axis]))
        return (key[axis] for key in moved if key in cells)

    if len(target) == 1:
        return ((first,) for first in earlier(0))
    return ((first, second) for first in earlier(0) for second in earlier(1))


def _matches(corners: list[list[Cell]], factors: Sequence[str]) -> list[Match]:
    """A factor that one cell lacks does not keep it from matching any level of the other's."""
    if not all(corners):
        return []
    every = [cell for corner in corners for cell in corner]
    always = sorted(set.intersection(*(set(cell.levels) for cell in every)) - set(factors))
    alike: dict[tuple[Label, ...], list[list[Cell]]] = defaultdict(lambda: [[] for _ in corners])
    for place, corner in enumerate(corners):
        for cell in corner:
            alike[tuple(cell.levels[factor] for factor in always)][place].append(cell)

    def agree(one: Cell, other: Cell) -> bool:
        shared = (one.levels.keys() & other.levels.keys()) - set(factors)
        return all(one.levels[factor] == other.levels[factor] for factor in shared)

    found: list[Match] = []
    for group in alike.values():
        grown: list[Match] = [()]
        for corner in group:
            grown = [(*m, cell) for m in grown for cell in corner if all(agree(cell, c) for c in m)]
        found += grown
    return found
