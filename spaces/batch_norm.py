"""Hosseini et al. 2018, Figures 3 and 4 and Table 2: do nine classes' negatives teach the tenth's?

    python -m study.launch spaces/batch_norm.py

Case 1 trains on regular images. Case 2 adds the negatives of all classes but one. Both are scored
on the negatives of that class's training images. An unnormalised network may not learn on our
standard recipe, so it gets a gentle one, and the normalised sVGG runs on both. On 2 cores `laptop`
takes about 45 minutes.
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
    FeatureAgreement,
    Samples,
    Training,
    train,
)

HELD_OUT = {"demo": [9], "laptop": [1, 5, 9], "paper": list(range(10))}
STANDARD = grid(batch_norm=[True], recipe=["standard"])


def cells(scale: str) -> Grid:
    digits, _ = sources = DIGITS[scale].sources
    gentle = grid(batch_norm=[False, True], recipe=["gentle"])
    networks = (
        grid(data=sources, model=["sVGG"]) * (gentle + STANDARD)
        + grid(data=[digits], model=["MLP-1"], batch_norm=[False], recipe=["gentle"])
        + grid(data=[digits], model=["MLP-1", "MLP-2"]) * STANDARD
    )
    return networks * grid(case=[1, 2], held_out=HELD_OUT[scale])


def config(levels: Levels, scale: str) -> Training | LeftOut:
    if left_out := DIGITS[scale].lacks(levels["data"]):
        return left_out
    setup = DIGITS[scale].on(levels["data"])
    model = replace(DIGIT_MODELS[levels["model"]], batch_norm=levels["batch_norm"])
    if levels["recipe"] == "gentle":
        setup, model = replace(setup, learning_rate=0.02), replace(model, weights="glorot")
    if levels["case"] == 1:
        return replace(setup.training(setup.digits), model=model)
    return replace(setup.case_2(levels["held_out"]), model=model)


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    setup, held_out = DIGITS[scale].on(levels["data"]), levels["held_out"]
    named: dict[str, Any] = {"held_out_accuracy": Accuracy(setup.held_out(held_out))}
    if levels["case"] == 1:
        named["negative_accuracy"] = setup.evaluations()["negative_accuracy"]
    if (levels["model"], levels["recipe"]) == ("sVGG", "standard"):
        if DIGITS[scale].is_digits(levels["data"]):
            named["agreement"] = FeatureAgreement(setup.regular(held_out))
        if (levels["case"], held_out) == (2, 9):
            named |= {"trained_on": Samples(), "scored_on": Samples((setup.held_out(9),))}
    return named


space = Space(
    train,
    config,
    grid={scale: cells(scale) for scale in DIGITS},
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=DIGIT_SELECTION,
    evaluations=evaluations,
    claims=hosseini.batch_norm,
    references=hosseini.PAPER,
    paper="hosseini",
    figures=drawings("hosseini", "figure3", "figure4", "table2"),
    effects=["held_out_accuracy"],
)
