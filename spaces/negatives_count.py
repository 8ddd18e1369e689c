"""Hosseini et al. 2018, Figure 7: how many letter pairs teach a network to read negative digits?

    python -m study.launch spaces/negatives_count.py

sVGG trains on regular digits, and on letters together with their negatives under ten labels of
their own. It is scored on negative digits, which it has never seen. On 2 cores `demo` takes about
3 minutes and `laptop` about 14.
"""

from spaces.claims import drawings, hosseini
from study import Levels, Space, grid
from trainables import DIGIT_SEEDS, DIGIT_SELECTION, DIGITS, Training, train


def config(levels: Levels, scale: str) -> Training:
    setup = DIGITS[scale]
    return setup.training(setup.digits, *setup.pairs(levels["negatives"], label_offset=10))


space = Space(
    train,
    config,
    grid={
        "demo": grid(negatives=[0, 10, 100, 1000, 4000]),
        "laptop": grid(negatives=[0, 10, 100, 1000, 10_000]),
        "paper": grid(negatives=[0, 10, 100, 1000, 10_000, 60_000]),
    },
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=DIGIT_SELECTION,
    evaluations=lambda levels, scale: DIGITS[scale].evaluations(),
    claims=hosseini.negatives_count,
    references=hosseini.PAPER,
    paper="hosseini",
    figures=drawings("hosseini", "figure7"),
    effects=["negative_accuracy"],
)
