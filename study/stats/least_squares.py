"""Effects by least squares, for a design in which no two cells differ in one factor alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np

ZERO = 1e-9
LARGEST_ALIAS = 3
"""The most factors in an interaction that is looked for among an effect's aliases."""
Term = tuple[str, ...]


class Fit:
    """A term is fitted beside all main effects. Each coefficient is a weighted sum of the cells."""

    def __init__(
        self, factors: Mapping[str, Sequence[Any]], cells: Sequence[Mapping[str, Any]]
    ) -> None:
        self.cells, self.levels = cells, {}
        for factor, declared in factors.items():
            used = {cell[factor] for cell in cells if factor in cell}
            if len(used) > 1:
                self.levels[factor] = [level for level in declared if level in used]

    def weights(self, term: Term) -> np.ndarray | None:
        """A row for each of its `steps`. None if main effects could account for it."""
        coefficients = sum(len(levels) - 1 for levels in self.levels.values())
        if coefficients >= len(self.cells) or not self.levels.keys() >= set(term):
            return None
        applies = [[True, *(factor in cell for factor in self.levels)] for cell in self.cells]
        mains = (columns for factor, columns in self._mains.items() if (factor,) != term)
        others, columns = np.hstack([applies, *mains]), self._columns(term)
        rest = columns - others @ np.linalg.lstsq(others, columns, rcond=ZERO)[0]
        is_separate = np.linalg.matrix_rank(rest, ZERO) == rest.shape[1]
        return np.linalg.pinv(rest) if is_separate else None

    def steps(self, term: Term) -> Iterator[tuple[tuple[Any, Any], ...]]:
        """For each coefficient, each factor's reference and the level that is compared with it."""
        return product(*(product(self.levels[f][:1], self.levels[f][1:]) for f in term))

    def aliases(self, term: Term, weights: np.ndarray) -> dict[Term, np.ndarray]:
        """The other interactions that enter this sum, and by how much their coefficients do."""
        shares = ((other, weights @ columns) for other, columns in self._interactions.items())
        return {other: by for other, by in shares if other != term and abs(by).max() > ZERO}

    @cached_property
    def _mains(self) -> dict[str, np.ndarray]:
        """Centred, so that a coefficient averages evenly over the levels of the other factors."""
        return {
            factor: np.array(
                [
                    [(cell[factor] == level) - 1 / len(levels) for level in levels[1:]]
                    if factor in cell
                    else [0.0] * len(levels[1:])
                    for cell in self.cells
                ]
            )
            for factor, levels in self.levels.items()
        }

    @cached_property
    def _interactions(self) -> dict[Term, np.ndarray]:
        sizes = range(2, LARGEST_ALIAS + 1)
        terms = (term for size in sizes for term in combinations(self.levels, size))
        return {term: self._columns(term) for term in terms}

    def _columns(self, term: Term) -> np.ndarray:
        crossed = product(*(self._mains[factor].T for factor in term))
        return np.column_stack([math.prod(columns) for columns in crossed])

    def has_an_effect(self) -> bool:
        """Whether any factor has one, by cells that differ in it alone or else by the fit."""
        for factor in self.levels:
            cells = [cell for cell in self.cells if factor in cell]
            others = [f for f in self.levels if f != factor and all(f in cell for cell in cells)]
            first: dict[tuple[Any, ...], Any] = {}
            for cell in cells:
                if first.setdefault(tuple(map(cell.get, others)), cell[factor]) != cell[factor]:
                    return True
        return any(self.weights((factor,)) is not None for factor in self.levels)
