"""Qiu et al. 2024, Section 2.1: which corruptions does a bias to shape or to texture help against?

    python -m study.launch spaces/biased_training.py

A ResNet trains on originals, alone or together with each one's shape cues, texture cues or both,
and is scored under 15 corruptions at 5 severities. An epoch has every cue of every image, so the
cells differ in compute too: 1, 3, 4 and 6 times the images.
On 2 cores `laptop` takes about 75 minutes.
"""

from spaces.claims import qiu
from study import Levels, Space, grid
from trainables import PHOTO_SEEDS, PHOTOS, SHAPE_CUES, TEXTURE_CUES, Training, train

CUES = {
    "none": (),
    "shape": SHAPE_CUES,
    "texture": TEXTURE_CUES,
    "both": (*SHAPE_CUES, *TEXTURE_CUES),
}


def config(levels: Levels, scale: str) -> Training:
    setup = PHOTOS[scale]
    return setup.training(setup.images(), *(setup.images("all", c) for c in CUES[levels["cues"]]))


space = Space(
    train,
    config,
    grid(cues=list(CUES)),
    seeds=PHOTO_SEEDS,
    scales=tuple(PHOTOS),
    evaluations=lambda levels, scale: {"corrupted": PHOTOS[scale].corruption_error},
    claims=qiu.biased_training,
    paper="qiu",
    figures={"cues": "qiu/added-cues", "errors": "qiu/errors"},
    effects=["corrupted/mean_error"],
)
