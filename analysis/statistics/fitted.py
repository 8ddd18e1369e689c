"""The effects that a fit by least squares finds where cells cannot be matched."""

from collections.abc import Iterator
from functools import cache

from analysis.statistics.comparisons import Comparison, Factors, Sample
from study.stats.least_squares import ZERO, Fit, Term

Fitted = tuple[Comparison, list[tuple[float, Sample]], dict[Term, str]]
"""An effect, each cell's weight in it, and the names of its aliases."""


def fitted(factors: Factors, cells: list[Sample], terms: list[Term]) -> Iterator[Fitted]:
    """Interactions that are one and the same sum of cells come once, as the first of them."""
    fit_of = cache(lambda places: Fit(factors, [cells[place].levels for place in places]))
    seen = set()
    for term in terms:
        places = tuple(n for n, cell in enumerate(cells) if cell.levels.keys() >= set(term))
        fit = fit_of(places)
        if (rows := fit.weights(term)) is None:
            continue
        for steps, weights in zip(fit.steps(term), rows, strict=True):
            used = [(w, cells[n]) for w, n in zip(weights, places, strict=True) if abs(w) > ZERO]
            direction = tuple((round(weight / used[0][0], 6), cell.place) for weight, cell in used)
            if direction in seen:
                continue
            seen.add(direction)
            aliases = {
                other: ("-" if shares.max() < -ZERO else "") + ":".join(other)
                for other, shares in fit.aliases(term, weights).items()
            }
            yield Comparison(term, steps, []), used, aliases
