"""A follow-up to robust_methods: do Q7 and Q8 hold when STAR's heads have features of their own?

    python -m study.launch spaces/star_features.py --scale laptop --data DIR --until-decided

Each head has its own copy of the ResNet's last stage. All three cells train on AugMix, and below
the `paper` scale for twice the usual epochs. `--dry-run` gives the cost.
"""

from dataclasses import replace

from spaces.claims import qiu
from study import Figure, Levels, Score, Space, grid
from trainables import PHOTO_SEEDS, PHOTOS, Training, train, with_method

EPOCHS = {"demo": 6, "laptop": 16, "paper": 100}
ERRORS = {"Clean": Score("corrupted/clean_error"), "Corrupted": Score("corrupted/mean_error")}


def config(levels: Levels, scale: str) -> Training:
    setup = PHOTOS[scale]
    return with_method(replace(setup.training(setup.images()), epochs=EPOCHS[scale]), levels)


space = Space(
    train,
    config,
    grid(method=["AugMix"])
    + grid(method=["STAR identi-heads", "STAR"], base=["AugMix"], heads=["features"]),
    seeds=PHOTO_SEEDS,
    scales=tuple(PHOTOS),
    evaluations=lambda levels, scale: {"corrupted": PHOTOS[scale].corruption_error},
    claims=qiu.star_features,
    paper="qiu",
    figures={"errors": Figure("Error, clean and corrupted", ERRORS, by="method", percent=True)},
    effects=["corrupted/mean_error"],
)
