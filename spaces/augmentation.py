"""After Hermann et al. 2020: do crops push a network to texture, and colour changes to shape?

    python -m study.launch spaces/augmentation.py --data DIR --until-decided

A small ResNet trains for 16 epochs with flips. `crop` adds crops of 8% to 100% of the area, and
`appearance` colour distortion, blur and noise, each half of the time. Their measure needs
ImageNet's classes, so ours is the nearest-neighbour test. `--dry-run` gives the cost.
"""

from dataclasses import replace
from typing import Any

from study import Claim, Figure, Levels, Paper, Score, Space, grid
from trainables import (
    PHOTOS,
    Accuracy,
    Blur,
    ColourJitter,
    EmbeddingShapeBias,
    Flip,
    Noise,
    RandomCrop,
    Suppression,
    TextureBias,
    Training,
    View,
    train,
)

SETUP = PHOTOS["laptop"]
APPEARANCE = [change(probability=0.5) for change in (ColourJitter, Blur, Noise)]
BIAS = "embedding_shape_bias"
LIMIT = (
    "This is not Hermann et al.'s measure, and a network that has merely learnt less scores higher "
    "on it. Read it with each cell's accuracy, and with the untrained network's score."
)


def config(levels: Levels, scale: str) -> Training:
    augment = (*[RandomCrop(0.08)] * levels["crop"], Flip(), *APPEARANCE * levels["appearance"])
    return replace(SETUP.training(SETUP.images()), epochs=16, augment=augment)


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    return {
        BIAS: EmbeddingShapeBias(),
        f"untrained_{BIAS}": EmbeddingShapeBias(untrained=True),
        "accuracy": Accuracy(View(SETUP.images())),
        "bias": TextureBias(SETUP.images(), SETUP.groups_within("all")),
        "kept": Suppression(View(SETUP.images())),
    }


def claim(name: str, text: str, factor: str, raises: bool) -> Claim:
    def rule(metric: str) -> list[Any]:
        return [Score(metric, {factor: raises}) > Score(metric, {factor: not raises})]

    learnt = {"val_accuracy": 3 / SETUP.source.classes}
    shown: dict[str, Any] = {"figure": "shape-bias", "limit": LIMIT, "beside": rule("accuracy")}
    return Claim(name, text, rule(BIAS), learnt=learnt, percent=True, **shown)


def figure(title: str, metrics: dict[str, str]) -> Figure:
    scores = {name: Score(metric) for name, metric in metrics.items()}
    return Figure(title, scores, by=["crop", "appearance"], percent=True)


space = Space(
    train,
    config,
    grid(crop=[False, True], appearance=[False, True]),
    seeds=3,
    scales=("laptop",),
    evaluations=evaluations,
    claims=[
        claim("A1", "Random crops lower shape bias", "crop", raises=False),
        claim("A2", "Colour distortion, blur and noise raise it", "appearance", raises=True),
    ],
    paper=Paper(
        "Hermann et al. 2020",
        "The Origins and Prevalence of Texture Bias in Convolutional Neural Networks",
        "Does augmentation decide whether a network relies on shape or on texture?",
    ),
    figures={
        "shape-bias": figure(
            "Shape bias of the nearest neighbour",
            {"Trained": BIAS, "Untrained": f"untrained_{BIAS}", "Accuracy": "accuracy"},
        ),
        "kept": figure(
            "Accuracy kept with a cue removed",
            {f"No {cue}": f"kept/{cue}" for cue in ("shape", "texture", "colour")},
        ),
        "texture-bias": figure(
            "Texture bias", {group: f"bias/{group}" for group in ("animals", "artifacts")}
        ),
    },
    effects=[BIAS, "accuracy"],
    words={
        BIAS: "the nearest neighbour's shape bias",
        "crop=True": "with crops",
        "crop=False": "without crops",
        "appearance=True": "with changes of appearance",
        "appearance=False": "without changes of appearance",
    },
)
