"""Hosseini et al. 2018, Figure 8: does shape bias survive fine-tuning on regular digits alone?

    python -m study.launch spaces/init_source.py

sVGG starts from random weights, from letters paired with their negatives, or from such pairs
whose negatives carry the next letter's label. The paper has 29.1%, 95.4% and about 30% on negative
digits. It gives no fine-tuning rate: we use 0.002 with no decay, and also show 0.1 with decay.
"""

from dataclasses import replace

from study import Levels, Space, Stage, grid
from trainables import Part, Training, train
from trainables.digits import DIGITS

PAIRS = {"demo": 4000, "laptop": 10_000, "paper": 60_000}
EPOCHS = {"demo": 4, "laptop": 8, "paper": 100}
LABEL_SHIFT = {"pairs": 0, "shifted pairs": 1}


def config(levels: Levels, scale: str) -> Training:
    setup, init = replace(DIGITS[scale], epochs=EPOCHS[scale]), levels["init"]
    on_digits = setup.training(setup.digits)
    if init == "random":
        return on_digits
    letters = Part(setup.letters, PAIRS[scale])
    stage = Stage(init, train, setup.training(letters, letters.negated(LABEL_SHIFT[init])))
    rate = levels["rate"]
    decay = 0.0 if rate == 0.002 else setup.weight_decay
    return replace(on_digits, start=stage, learning_rate=rate, weight_decay=decay)


space = Space(
    train,
    config,
    grid(init=["random"]) + grid(init=list(LABEL_SHIFT), rate=[0.002, 0.1]),
    seeds={"demo": 2, "laptop": 3, "paper": 5},
    scales=("demo", "laptop", "paper"),
    evaluations=lambda levels, scale: DIGITS[scale].evaluations(),
)
