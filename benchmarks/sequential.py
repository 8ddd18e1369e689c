"""How often the sequential rule supports a claim, in simulated studies.

python -m benchmarks.sequential
"""

import statistics
from collections import Counter

import numpy as np
import typer

from study import Claim, Score
from study.claims.contrasts import Decision
from study.claims.sequential import decide
from study.spec.claims import LOOKS
from study.spec.folds import FOLDS, Folded

CLAIM = Claim("C", "The effect is over 0", [Score("effect") > 0])
EFFECTS_AND_LUCKS = [(0, 0), (0, 0.75), (0, 2), (2, 0), (2, 0.75), (4, 0.75)]


def simulate(values: np.ndarray, futile_below: float = 0.0) -> list[Decision]:
    """A study for each row, through the code that gives every verdict. A third axis is of folds."""
    return [
        decide(
            CLAIM,
            LOOKS[-1],
            lambda _, look, study=study: [dict(enumerate(study[:look]))],
            futile_below=futile_below,
        )
        for study in (values.tolist() if values.ndim == 2 else map(folded, values))
    ]


def folded(by_fold: np.ndarray) -> list[float]:
    without = (by_fold.sum(1, keepdims=True) - by_fold) / (FOLDS - 1)
    return list(map(Folded, by_fold.mean(1), without))


def drawn(draw: np.random.Generator, studies: int, effect: float, luck: float) -> np.ndarray:
    """By study, seed and fold. A seed's mean has a deviation of 2, of which 1 is seed by fold."""
    seeds = draw.normal(effect, 3**0.5, (studies, LOOKS[-1], 1))
    folds = draw.normal(0, luck * FOLDS**0.5, (studies, 1, FOLDS))
    return seeds + folds + draw.normal(0, FOLDS**0.5, (studies, LOOKS[-1], FOLDS))


def summary(decisions: list[Decision]) -> tuple[float, float]:
    """The share supported, and the mean number of seeds."""
    supported = Counter(decision.word for decision in decisions)["supported"]
    return supported / len(decisions), statistics.fmean(decision.look for decision in decisions)


def main(studies: int = 2000, seed: int = 0, futile_below: float = 0.0) -> None:
    def said(values: np.ndarray) -> str:
        return "{:.1%}, {:.1f}".format(*summary(simulate(values, futile_below)))

    draw, shape = np.random.default_rng(seed), (studies, LOOKS[-1])
    print("| Effect | Luck | Supported and mean seeds, over seeds alone | Over both |")
    for effect, luck in EFFECTS_AND_LUCKS:
        values = drawn(draw, studies, effect, luck)
        print(f"| {effect} | {luck} | {said(values.mean(2))} | {said(values)} |")
    collapsing = draw.normal(1, 0.3, shape) - 10 * (draw.random(shape) < 0.1)
    print(f"No effect, one seed in ten collapsing: {said(collapsing)}")
    print(f"No effect, skewed (exponential): {said(1 - draw.exponential(1, shape))}")


if __name__ == "__main__":
    typer.run(main)
