"""The figures of a study: the paper's where it reconstructs one, else a chart of each metric."""

from collections.abc import Callable

from analysis.figures.cells import cell_figures
from analysis.figures.figure import Figure, Results
from analysis.figures.negatives_count import figure_7

BY_SPACE: dict[str, Callable[[Results], list[Figure]]] = {"negatives_count": figure_7}


def figures_of(results: Results) -> list[Figure]:
    own = BY_SPACE.get(results.manifest.space)
    return (own and own(results)) or cell_figures(results)
