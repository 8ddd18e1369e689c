"""Factor grids, which know their size without being enumerated."""

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from study.spec.errors import Mistake, require, require_count, unknown

MAX_TRIALS = 1_000_000
MAX_LEVEL_BYTES = 1_000_000
MAX_LEVEL_DEPTH = 50
TABLE_COLUMNS = ("trial", "seed", "epoch", "stage", "metric", "value", "selected")
"""A study's table has these beside its factors."""


class Levels(dict[str, Any]):
    """One cell: a level for each factor that applies to it. Use `get` for conditional factors."""

    def __missing__(self, factor: str) -> Any:
        raise unknown("factor", factor, self)


@dataclass(frozen=True)
class Grid:
    """Cells to run. Build one with `grid`, then combine with `*`, `+`, `zip` and `filter`."""

    declared: tuple[tuple[str, Sequence[Any]], ...]
    size: int
    _cells: Callable[[], Iterable[Mapping[str, Any]]]

    @property
    def factors(self) -> list[str]:
        return list(dict.fromkeys(factor for factor, _ in self.declared))

    def __iter__(self) -> Iterator[Levels]:
        return map(Levels, self._cells())

    def __mul__(self, other: "Grid") -> "Grid":
        """Every cell of this grid with every cell of the other."""
        self._require_other_factors(other, "multiply")
        return Grid(
            self.declared + other.declared,
            self.size * other.size,
            lambda: (left | right for left, right in itertools.product(self, other)),
        )

    def __add__(self, other: "Grid") -> "Grid":
        """The cells of both. A cell that both hold runs once."""
        _require_grid(other, "add")
        return Grid(
            self.declared + other.declared,
            self.size + other.size,
            lambda: itertools.chain(self, other),
        )

    def zip(self, other: "Grid") -> "Grid":
        """The first cell with the other's first, the second with its second, and so on."""
        self._require_other_factors(other, "zip")
        if self.size != other.size:
            raise Mistake(f"Cannot zip a grid of {self.size} cells with one of {other.size}.")
        return Grid(
            self.declared + other.declared,
            self.size,
            lambda: (left | right for left, right in zip(self, other, strict=True)),
        )

    def filter(self, keep: Callable[[Levels], bool]) -> "Grid":
        """The cells for which `keep(levels)` is true."""
        if self.size > MAX_TRIALS:
            raise Mistake(
                f"Cannot filter {self.size:,} cells: the limit is {MAX_TRIALS:,}. "
                "Filter the smaller grids before multiplying them."
            )
        kept = [levels for levels in self if keep(levels)]
        return Grid(self.declared, len(kept), lambda: kept)

    def _require_other_factors(self, other: "Grid", verb: str) -> None:
        _require_grid(other, verb)
        if shared := [factor for factor in self.factors if factor in other.factors]:
            raise Mistake(f"Cannot {verb} two grids that both have the factor {shared[0]!r}.")


def grid(factors: Mapping[str, Iterable[Any]] | None = None, /, **named: Iterable[Any]) -> Grid:
    """Every combination of the factors' levels. A mapping takes names such as `model.dropout`."""
    if factors is not None and not isinstance(factors, Mapping):
        raise Mistake("grid() takes factors by name, as in grid(width=[8, 16]).")
    levels = {name: _as_levels(name, given) for name, given in {**(factors or {}), **named}.items()}
    size = math.prod(map(len, levels.values()))

    def cells() -> Iterable[dict[str, Any]]:
        # product() copies its inputs first, which a huge range beside an empty list must not cause.
        combinations = itertools.product(*levels.values()) if size else ()
        return (dict(zip(levels, values, strict=True)) for values in combinations)

    return Grid(tuple(levels.items()), size, cells)


def ablation(**factors: Iterable[Any]) -> Grid:
    """The first level of each factor together, then each other level by itself."""
    full = grid(factors)
    if not full.size:
        return full
    first = {factor: levels[0] for factor, levels in full.declared}
    changes = [{}, *({f: level} for f, levels in full.declared for level in levels[1:])]
    return Grid(full.declared, len(changes), lambda: (first | change for change in changes))


def fraction(resolution: int = 4, /, **factors: Any) -> Grid:
    """The smallest regular fraction of two-level factors that has at least this `resolution`."""
    from pydoe import fracfact_by_res

    # With a list of levels, `resolution` is a factor like any other: that of the pictures, say.
    if isinstance(factors.get("resolution"), int | float | str):
        resolution = factors.pop("resolution")
    require_count("A fraction's resolution", resolution, least=3)
    full = grid(factors)
    for factor, levels in full.declared:
        is_pair = len(levels) == 2 and repr(levels[0]) != repr(levels[1])
        require(is_pair, f"In a fraction, {factor}", "a list of two levels", levels)
    if len(factors) < resolution:
        return full
    try:
        signs = fracfact_by_res(len(factors), resolution)
    except ValueError:
        raise Mistake(
            f"Found no fraction of {len(factors)} factors with resolution {resolution}. "
            "Lower the resolution, or take fewer factors."
        ) from None
    cells = [
        {factor: levels[place] for (factor, levels), place in zip(full.declared, row, strict=True)}
        # Measured from one row, so that the first levels of all factors make a cell.
        for row in sorted((signs != signs[0]).tolist())
    ]
    return Grid(full.declared, len(cells), lambda: cells)


def _as_levels(factor: str, given: Iterable[Any]) -> Sequence[Any]:
    if not isinstance(factor, str) or not factor:
        raise Mistake(f"A factor's name must be text, not {factor!r}.")
    if isinstance(given, range):
        return given
    if isinstance(given, str | bytes | set | Mapping) or not isinstance(given, Iterable):
        raise Mistake(f"The levels of {factor!r} must be a list, not {given!r}.")
    # NumPy's scalars become Python's, so np.logspace gives the same trials as a written list.
    return [
        level.item() if getattr(level, "ndim", None) == 0 else _if_small(factor, level)
        for level in itertools.islice(given, MAX_TRIALS + 1)
    ]


def _if_small(factor: str, level: Any) -> Any:
    """A level with no `name` is spelled out in the table, and in every message about its cells."""
    if type(level) in (int, float) or hasattr(level, "name"):
        return level
    layer, size = [level], 0
    for _ in range(MAX_LEVEL_DEPTH):
        if (size := size + sum(map(sys.getsizeof, layer))) > MAX_LEVEL_BYTES:
            raise Mistake(
                f"A level of {factor!r} is over 1 MB. Keep it in a file, and give the path."
            )
        if not (layer := [part for value in layer for part in _parts(value)]):
            return level
    raise Mistake(f"A level of {factor!r} is nested more than {MAX_LEVEL_DEPTH} deep.")


def _parts(value: Any) -> Iterable[Any]:
    if is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name, None) for field in fields(value)]
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, tuple | list | set | frozenset) else ()


def _require_grid(other: object, verb: str) -> None:
    if not isinstance(other, Grid):
        raise Mistake(f"Can only {verb} a grid with another grid, not with {other!r}.")
