"""Which cells of a design can be compared, for each main effect and two-way interaction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from study.stats.interval import BySeed

Places = tuple[int, ...]
Factors = dict[str, list[str]]
"""The names of each factor's levels, the reference first."""


@dataclass(frozen=True)
class Sample:
    """One cell's runs."""

    place: int
    """Among the cells, in the order of their first runs."""
    levels: dict[str, str]
    seeds: list[int]
    values: BySeed
    """Those that are finite."""
    is_one_run: bool = False
    """Its seeds change nothing, or its model has none."""


Match = tuple[Sample, ...]
"""One cell for each corner of a contrast, alike in every other factor that they share."""


@dataclass(frozen=True)
class Comparison:
    factors: tuple[str, ...]
    steps: tuple[tuple[str, str], ...]
    """For each factor, the reference level and the level that is compared with it."""
    matches: list[Match]

    @property
    def corners(self) -> list[tuple[str, ...]]:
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


def terms(factors: Factors, cells: list[Sample]) -> list[tuple[str, ...]]:
    varied = [f for f in factors if len({c.levels[f] for c in cells if f in c.levels}) > 1]
    return [*combinations(varied, 1), *combinations(varied, 2)]


def comparisons(term: Factors, cells: list[Sample]) -> Iterator[Comparison]:
    """Each level against the first, or else the earliest that the design can match it with."""
    places = {f: {level: place for place, level in enumerate(term[f])} for f in term}
    placed: dict[Places, list[Sample]] = defaultdict(list)
    for cell in cells:
        if cell.levels.keys() >= term.keys():
            placed[tuple(places[factor][cell.levels[factor]] for factor in term)].append(cell)
    for target in sorted(placed):
        for reference in _references(target, placed):
            steps = list(zip(reference, target, strict=True))
            if matches := _matches([placed.get(key, []) for key in product(*steps)], [*term]):
                named = ((term[f][i], term[f][j]) for f, (i, j) in zip(term, steps, strict=True))
                yield Comparison(tuple(term), tuple(named), matches)
                break


def _references(target: Places, cells: dict[Places, list[Sample]]) -> Iterator[Places]:
    """Lazily: the first nearly always serves, and a factor may have thousands of levels."""

    def earlier(axis: int) -> Iterator[int]:
        moved = ((*target[:axis], place, *target[axis + 1 :]) for place in range(target[axis]))
        return (key[axis] for key in moved if key in cells)

    if len(target) == 1:
        return ((first,) for first in earlier(0))
    return ((first, second) for first in earlier(0) for second in earlier(1))


def _matches(corners: list[list[Sample]], factors: Sequence[str]) -> list[Match]:
    """A factor that one cell lacks does not keep it from matching any level of the other's."""
    if not all(corners):
        return []
    every = [cell for corner in corners for cell in corner]
    always = sorted(set.intersection(*(set(cell.levels) for cell in every)) - set(factors))
    alike: dict[tuple[str, ...], list[list[Sample]]] = defaultdict(lambda: [[] for _ in corners])
    for place, corner in enumerate(corners):
        for cell in corner:
            alike[tuple(cell.levels[factor] for factor in always)][place].append(cell)

    def agree(one: Sample, other: Sample) -> bool:
        shared = (one.levels.keys() & other.levels.keys()) - set(factors)
        return all(one.levels[factor] == other.levels[factor] for factor in shared)

    found: list[Match] = []
    for group in alike.values():
        grown: list[Match] = [()]
        for corner in group:
            grown = [(*m, cell) for m in grown for cell in corner if all(agree(cell, c) for c in m)]
        found += grown
    return found
