"""A follow-up to biased_training: does Q6 hold when both kinds of cue get the same training?

    python -m study.launch spaces/matched_cues.py --scale laptop --data DIR --until-decided

The texture cues are P2 and P4. Both cells then take the same number of steps, and at 64 px no tile
is smaller than the paper's 14 px. `--dry-run` gives the cost.
"""

from spaces.claims import qiu
from study import Figure, Levels, Score, Space, grid
from trainables import PHOTO_SEEDS, PHOTOS, SHAPE_CUES, TileShuffle, Training, train

CUES = {"shape": SHAPE_CUES, "texture": (TileShuffle(2), TileShuffle(4))}
BLURS = Score("corrupted/blurs_error")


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
    claims=qiu.matched_cues,
    paper="qiu",
    figures={
        "cues": Figure(
            "Error under blurs and elastic warps", {"Error": BLURS}, by="cues", percent=True
        )
    },
    effects=[BLURS.metric],
)
