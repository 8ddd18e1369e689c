"""Hosseini et al. 2018, Section 5.1: do regularisers change what nine classes' negatives teach?

    python -m study.launch spaces/regularizers.py

Case 2 of `batch_norm` on digits, with no regulariser, with our usual weight decay, or with dropout
of 0.5 on the dense layers. The paper finds no effect, and gives no numbers. On 2 cores `laptop`
takes about 10 minutes.
"""

from dataclasses import replace

from spaces.claims import drawings, hosseini
from study import Levels, Space, grid
from trainables import DIGIT_SEEDS, DIGIT_SELECTION, DIGITS, SVGG, Accuracy, Training, train

HELD_OUT = {"demo": [9], "laptop": [9], "paper": list(range(10))}


def config(levels: Levels, scale: str) -> Training:
    with_decay = DIGITS[scale].case_2(levels["held_out"])
    return {
        "none": replace(with_decay, weight_decay=0.0),
        "L2": with_decay,
        "dropout": replace(with_decay, weight_decay=0.0, model=SVGG(dropout=0.5)),
    }[levels["regularizer"]]


space = Space(
    train,
    config,
    grid={
        scale: grid(regularizer=["none", "L2", "dropout"], held_out=classes)
        for scale, classes in HELD_OUT.items()
    },
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=DIGIT_SELECTION,
    evaluations=lambda levels, scale: {
        "held_out_accuracy": Accuracy(DIGITS[scale].held_out(levels["held_out"]))
    },
    claims=hosseini.regularizers,
    paper="hosseini",
    figures=drawings("hosseini", "regularizers"),
    effects=["held_out_accuracy"],
)
