"""Not in the paper: how far does Figure 7's effect depend on the recipe that we had to choose?

    python -m study.launch spaces/recipe_sensitivity.py

The first and last levels of `negatives_count`, under other rates, decays and schedules. `paper`
crosses all three. The smaller scales change one at a time, which takes under half as long.
"""

from dataclasses import replace

from spaces.claims import drawings
from study import Grid, Levels, Space, grid
from trainables import DIGIT_SEEDS, DIGIT_SELECTION, DIGITS, Training, train


def cells(scale: str) -> Grid:
    setup = DIGITS[scale]
    ours = {"rate": setup.learning_rate, "decay": setup.weight_decay, "schedule": "cosine"}
    recipes = grid(
        rate=[ours["rate"], 0.02], decay=[ours["decay"], 0.0], schedule=["cosine", "constant"]
    )
    if scale != "paper":
        recipes = recipes.filter(lambda levels: len(levels.items() - ours.items()) <= 1)
    return grid(negatives=[0, setup.most_pairs]) * recipes


def config(levels: Levels, scale: str) -> Training:
    setup = replace(DIGITS[scale], learning_rate=levels["rate"], weight_decay=levels["decay"])
    pairs = setup.pairs(levels["negatives"], label_offset=10)
    return replace(setup.training(setup.digits, *pairs), schedule=levels["schedule"])


space = Space(
    train,
    config,
    grid={scale: cells(scale) for scale in DIGITS},
    seeds=DIGIT_SEEDS,
    scales=tuple(DIGITS),
    selection=DIGIT_SELECTION,
    evaluations=lambda levels, scale: DIGITS[scale].evaluations(),
    paper="hosseini",
    figures=drawings("hosseini", "recipes"),
    effects=["negative_accuracy"],
)
