"""How often the sequential rule supports a claim, in simulated studies with normal contrasts.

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

CLAIM = Claim("C", "The effect is over 0", [Score("effect") > 0])


def simulate(values: np.ndarray, futile_below: float = 0.0) -> list[Decision]:
    """A study for each row, through the code that gives every verdict."""
    return [
        decide(
            CLAIM,
            LOOKS[-1],
            lambda _, look, study=study: [dict(enumerate(study[:look]))],
            futile_below=futile_below,
        )
        for study in values.tolist()
    ]


def summary(decisions: list[Decision]) -> tuple[float, float]:
    """The share supported, and the mean number of seeds."""
    supported = Counter(decision.word for decision in decisions)["supported"]
    return supported / len(decisions), statistics.fmean(decision.look for decision in decisions)


def main(studies: int = 20_000, seed: int = 0, futile_below: float = 0.0) -> None:
    draw, shape = np.random.default_rng(seed), (studies, LOOKS[-1])
    cases = {f"{effect:g} deviations": draw.normal(effect, 1, shape) for effect in (0, 0.5, 1, 2)}
    collapses = draw.random(shape) < 0.1
    cases["0, one seed in ten collapsing"] = draw.normal(1, 0.3, shape) - 10 * collapses
    for name, values in cases.items():
        supported, seeds = summary(simulate(values, futile_below))
        print(f"True effect {name}: {supported:.2%} supported, {seeds:.1f} seeds on average")


if __name__ == "__main__":
    typer.run(main)
