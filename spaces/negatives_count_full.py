"""A follow-up to negatives_count: does Figure 7 dip at ten pairs when all of MNIST is used?

    python -m study.launch negatives_count_full --until-decided --max-seeds 6

The laptop scale of `negatives_count` has a sixth of the digits. This has all 60,000, for twice the
epochs, and the same recipe otherwise. `--dry-run` gives the cost.
"""

from dataclasses import replace

from spaces.claims import drawings, hosseini
from study import Levels, Space, grid
from trainables import DIGIT_SELECTION, DIGITS, Training, train

SETUP = replace(DIGITS["laptop"], digits=DIGITS["paper"].digits, epochs=16)


def config(levels: Levels, scale: str) -> Training:
    return SETUP.training(SETUP.digits, *SETUP.pairs(levels["negatives"], label_offset=10))


space = Space(
    train,
    config,
    grid(negatives=[0, 10, 100, 1000, 10_000]),
    seeds=3,
    scales=("laptop",),
    selection=DIGIT_SELECTION,
    evaluations=lambda levels, scale: SETUP.evaluations(),
    claims=hosseini.negatives_count_full,
    references=hosseini.PAPER,
    paper="hosseini",
    figures=drawings("hosseini", "figure7"),
    effects=["negative_accuracy"],
)
