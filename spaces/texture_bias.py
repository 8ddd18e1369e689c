"""Qiu et al. 2024, Figure 3 and Table 6: is texture bias a property of the model, or of the class?

    python -m study.launch spaces/texture_bias.py

A network trains on originals. It is shown one picture's shape cue added to another's texture cue,
and its texture bias is the share of its usable answers that follow the texture.
On 2 cores `laptop` takes under 20 minutes.
"""

from typing import Any

from spaces.claims import drawings, qiu
from study import Levels, Space, grid
from trainables import PHOTO_SEEDS, PHOTOS, ConflictSamples, TextureBias, Training, train


def config(levels: Levels, scale: str) -> Training:
    setup = PHOTOS[scale]
    return setup.training(setup.images(levels["classes"]), family=levels["architecture"])


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    setup = PHOTOS[scale]
    images, groups = setup.images(levels["classes"]), setup.groups_within(levels["classes"])
    named: dict[str, Any] = {
        "bias": TextureBias(images, groups),
        "corrupted_bias": TextureBias(images, groups, setup.before_cues),
    }
    if levels == {"architecture": "ResNet", "classes": "all"}:
        named["stimuli"] = ConflictSamples(setup.publishable())
    return named


space = Space(
    train,
    config,
    grid(architecture=["ResNet", "AlexNet", "VGG", "ViT"], classes=["all"])
    + grid(architecture=["ResNet"], classes=["animals", "artifacts", "all"]),
    seeds=PHOTO_SEEDS,
    scales=tuple(PHOTOS),
    evaluations=evaluations,
    claims=qiu.texture_bias,
    references=qiu.PAPER,
    paper="qiu",
    figures=drawings("qiu", "figure3", "table6"),
    effects=["bias/animals"],
)
