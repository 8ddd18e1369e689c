"""Qiu et al. 2024, Figures 1 and 2 and Table 4: which cue alone tells animals, and which artifacts?

    python -m study.launch spaces/single_cue.py

A ResNet trains on one cue, or on all cues of a kind, and never sees an original. It is scored on
the same cues of the test images, clean and corrupted. On 2 cores `laptop` takes about 80 minutes.
"""

from typing import Any

from spaces.claims import drawings, qiu
from study import Levels, Space, grid
from trainables import (
    PHOTO_SEEDS,
    PHOTOS,
    SHAPE_CUES,
    TEXTURE_CUES,
    GroupAccuracy,
    Samples,
    Training,
    View,
    class_table,
    train,
)

SINGLE = (*SHAPE_CUES, *TEXTURE_CUES)
CUES = {
    **{str(cue): (cue,) for cue in SINGLE},
    "all shape": SHAPE_CUES,
    "all texture": TEXTURE_CUES,
}


def config(levels: Levels, scale: str) -> Training:
    setup = PHOTOS[scale]
    return setup.training(*(setup.images(levels["classes"], cue) for cue in CUES[levels["cue"]]))


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    setup, parts, classes = PHOTOS[scale], config(levels, scale).data, levels["classes"]
    groups = {"own": setup.labels(classes), **setup.groups_within(classes)}
    named: dict[str, Any] = {
        "accuracy": GroupAccuracy(parts, groups),
        "corrupted": GroupAccuracy(parts, groups, setup.before_cues),
    }
    if levels == {"classes": "animals", "cue": "Selfinfo"}:
        shown = (setup.publishable(), *map(setup.publishable, SINGLE))
        named |= {"classes": class_table, "cues": Samples(tuple(map(View, shown)))}
    return named


space = Space(
    train,
    config,
    grid(classes=["animals", "artifacts", "all"], cue=list(CUES)),
    seeds=PHOTO_SEEDS,
    scales=tuple(PHOTOS),
    evaluations=evaluations,
    claims=qiu.single_cue,
    references=qiu.PAPER,
    paper="qiu",
    figures=drawings("qiu", "figure1", "figure2", "cues", "table4"),
    effects=["accuracy/own"],
)
