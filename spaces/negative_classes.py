"""Hosseini et al. 2018, Figure 5: does it matter how many classes the negatives come from?

    python -m study.launch spaces/negative_classes.py

sVGG trains on regular digits and a sixth as many negatives (the paper's 10,000 of 60,000), taken
from the first few classes. It is scored on test negatives of the classes that it had none of, and
on those of 8 and 9, which no level has. On 2 cores `laptop` takes about 7 minutes.
"""

from typing import Any

from spaces.claims import drawings, hosseini
from study import Levels, Space, grid
from trainables import DIGIT_SEEDS, DIGIT_SELECTION, DIGITS, Accuracy, Samples, Training, train

NEGATIVES = {"demo": 500, "laptop": 1666, "paper": 10_000}


def config(levels: Levels, scale: str) -> Training:
    setup = DIGITS[scale]
    negatives = setup.negatives(*range(levels["classes"]), count=NEGATIVES[scale])
    return setup.training(setup.digits, negatives)


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    excluded = DIGITS[scale].test(*range(levels["classes"], 10)).negated()
    return {
        "last_two_accuracy": Accuracy(DIGITS[scale].test(8, 9).negated()),
        "excluded_accuracy": Accuracy(excluded),
        "trained_on": Samples(),
        "scored_on": Samples((excluded,)),
    }


space = Space(
    train,
    config,
    grid={
        "demo": grid(classes=[2, 4, 8]),
        "laptop": grid(classes=[2, 4, 8]),
        "paper": grid(classes=[2, 4, 6, 8]),
    },
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=DIGIT_SELECTION,
    evaluations=evaluations,
    claims=hosseini.negative_classes,
    paper="hosseini",
    figures=drawings("hosseini", "figure5"),
    effects=["last_two_accuracy"],
)
