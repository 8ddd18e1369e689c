"""Like against like: a contrast must not measure a factor that it does not name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product

from study.claims.reader import Levels
from study.spec.claims import Contrast, Score
from study.store.manifest import Label


def unlike_factors(contrast: Contrast, cells: Callable[[Score], Sequence[Levels]]) -> Iterator[str]:
    """Those that two sides both have, in different mixes, and that neither names."""
    sides = ([term.score for term in contrast.terms if term.sign == sign] for sign in (1, -1))
    divided = (t.score.parts[:2] for t in contrast.terms if t.score.relative_to is not None)
    for one, other in (*product(*sides), *divided):
        here, there = cells(one), cells(other)
        for factor in dict.fromkeys(factor for cell in here for factor in cell):
            named = factor in one.levels or factor in other.levels
            if not named and _mix(there, factor) not in ({}, _mix(here, factor)):
                yield factor


def _mix(cells: Sequence[Levels], factor: str) -> dict[Label, Fraction]:
    counts = Counter(cell[factor] for cell in cells if factor in cell)
    return {level: Fraction(count, counts.total()) for level, count in counts.items()}
