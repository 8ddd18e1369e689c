"""Hosseini et al. 2018, Figures 1 and 2 and Table 1: does a network read negatives by design?

    python -m study.launch spaces/negative_labels.py

It trains on regular images; on those and their negatives; or on both, with each negative given
the next class's label. It is scored on regular and on negative test images. On 2 cores `laptop`
takes about 15 minutes.
"""

from dataclasses import replace
from typing import Any

from spaces.claims import drawings, hosseini
from study import Grid, LeftOut, Levels, Space, grid
from trainables import (
    DIGIT_MODELS,
    DIGIT_SEEDS,
    DIGIT_SELECTION,
    DIGITS,
    Accuracy,
    Samples,
    Training,
    View,
    train,
)

LABEL_SHIFTS = {"regular": (), "both": (0,), "shifted": (1,)}


def cells(scale: str) -> Grid:
    digits, photographs = DIGITS[scale].sources
    models = grid(data=[digits], model=list(DIGIT_MODELS))
    models += grid(data=[photographs], model=["sVGG"])
    return models * grid(training=list(LABEL_SHIFTS))


def config(levels: Levels, scale: str) -> Training | LeftOut:
    if left_out := DIGITS[scale].lacks(levels["data"]):
        return left_out
    setup = DIGITS[scale].on(levels["data"])
    negatives = map(setup.digits.negated, LABEL_SHIFTS[levels["training"]])
    return replace(setup.training(setup.digits, *negatives), model=DIGIT_MODELS[levels["model"]])


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    setup = DIGITS[scale].on(levels["data"])
    named: dict[str, Any] = dict(setup.evaluations())
    if levels["training"] == "shifted":
        named["shifted_accuracy"] = Accuracy(View(setup.test().part.negated(1)))
    if levels["model"] == "sVGG":
        named["trained_on"] = Samples()
    if levels == {"data": DIGITS[scale].digits.source, "model": "sVGG", "training": "both"}:
        named["letters"] = Samples(tuple(View(part, "train") for part in setup.pairs(1000)))
    return named


space = Space(
    train,
    config,
    grid={scale: cells(scale) for scale in DIGITS},
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=DIGIT_SELECTION,
    evaluations=evaluations,
    claims=hosseini.negative_labels,
    references=hosseini.PAPER,
    paper="hosseini",
    figures=drawings("hosseini", "figure1", "figure2", "models", "table1"),
    effects=["negative_accuracy"],
)
