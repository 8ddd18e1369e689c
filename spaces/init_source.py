"""Hosseini et al. 2018, Figure 8: does shape bias survive fine-tuning on regular digits alone?

    python -m study.launch spaces/init_source.py

sVGG starts from random weights, from letters paired with their negatives, or from such pairs
whose negatives carry the next letter's label. It is scored on negative digits. The paper gives no
fine-tuning rate: we use 0.002 with no decay, and also show 0.1 with decay.
On 2 cores `laptop` takes about 15 minutes.
"""

from dataclasses import replace

from spaces.claims import drawings, hosseini
from study import Levels, Space, Stage, grid
from trainables import DIGIT_SEEDS, DIGITS, Training, train

EPOCHS = {"demo": 4, "laptop": 8, "paper": 100}
LABEL_SHIFT = {"pairs": 0, "shifted pairs": 1}


def config(levels: Levels, scale: str) -> Training:
    setup, init = replace(DIGITS[scale], epochs=EPOCHS[scale]), levels["init"]
    on_digits = setup.training(setup.digits)
    if init == "random":
        return on_digits
    pairs = setup.pairs(setup.most_pairs, label_shift=LABEL_SHIFT[init])
    stage = Stage(init, train, setup.training(*pairs))
    rate = levels["rate"]
    decay = 0.0 if rate == 0.002 else setup.weight_decay
    return replace(on_digits, start=stage, learning_rate=rate, weight_decay=decay)


space = Space(
    train,
    config,
    grid(init=["random"]) + grid(init=list(LABEL_SHIFT), rate=[0.002, 0.1]),
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    evaluations=lambda levels, scale: DIGITS[scale].evaluations(),
    claims=hosseini.init_source,
    references=hosseini.PAPER,
    paper="hosseini",
    figures=drawings("hosseini", "figure8", "initial-weights"),
    effects=["negative_accuracy"],
)
