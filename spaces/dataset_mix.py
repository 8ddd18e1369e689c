"""Hosseini et al. 2018, Figure 6 and Section 6.1: what does a second set of pairs teach?

    python -m study.launch spaces/dataset_mix.py

sVGG trains on regular digits, and on pairs of letters (with labels of their own, or the digits')
or of uniform noise, and is scored on negative digits. The last cell memorises noise in place of
the digits, and is scored on its negatives. A short run can only memorise a few images, so below
`paper` scale each of them comes ten times an epoch. On 2 cores `laptop` takes about 20 minutes.
"""

from typing import Any

from spaces.claims import drawings, hosseini
from study import Levels, Selection, Space, grid
from trainables import (
    DIGIT_SEEDS,
    DIGIT_SELECTION,
    DIGITS,
    Accuracy,
    Part,
    RandomImages,
    Samples,
    Training,
    View,
    train,
)

NOISE_AND_REPEATS = {"demo": (300, 10), "laptop": (1000, 10), "paper": (60_000, 1)}


def config(levels: Levels, scale: str) -> Training:
    setup, (count, repeats) = DIGITS[scale], NOISE_AND_REPEATS[scale]
    regular = {"digits": [setup.digits], "random": [Part(RandomImages(count))] * repeats}
    noise = Part(RandomImages(setup.most_pairs))
    letters = setup.pairs(setup.most_pairs, label_offset=levels["labels"] - 10)
    pairs = {"none": (), "letters": letters, "random": (noise, noise.negated())}
    return setup.training(*regular[levels["regular"]], *pairs[levels["pairs"]])


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    parts, on_digits = config(levels, scale).data, levels["regular"] == "digits"
    regular = View(parts[0], "train")
    scored = DIGITS[scale].test() if on_digits else regular
    return {
        **(DIGITS[scale].evaluations() if on_digits else {}),
        "negative_train_accuracy": Accuracy(regular.negated()),
        **({} if on_digits else {"regular_train_accuracy": Accuracy(regular)}),
        # Noise cannot be validated, so learning is judged on the digits, or the negative letters.
        "real_val_accuracy": Accuracy(View(parts[0 if on_digits else -1], "validation")),
        "trained_on": Samples(),
        "scored_on": Samples((scored.negated(),)),
    }


space = Space(
    train,
    config,
    grid(regular=["digits"], pairs=["none", "letters", "random"], labels=[10])
    + grid(regular=["digits"], pairs=["letters"], labels=[20])
    + grid(regular=["random"], pairs=["letters"], labels=[10]),
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=lambda levels, scale: Selection() if "random" in levels.values() else DIGIT_SELECTION,
    evaluations=evaluations,
    claims=hosseini.dataset_mix,
    references=hosseini.PAPER,
    paper="hosseini",
    figures=drawings("hosseini", "figure6", "random-images"),
    effects=["negative_train_accuracy"],
)
