"""Not in the paper: does batch normalisation still help once each network has its best recipe?

    python -m study.launch spaces/recipe_search.py

sVGG trains on regular digits and on the negatives of all but the 9s. With and without batch
normalisation, Optuna looks for the recipe of highest validation accuracy. Each winner then trains
on fresh seeds, and only those are scored on negative 9s. On 2 cores `demo` takes about 3 minutes.
"""

from dataclasses import replace

from study import Claim, EarlyStopping, Levels, Range, Score, Search, Space, grid
from trainables import DIGITS, SVGG, Accuracy, Training, train

IMAGES = {"demo": 1000, "laptop": 3000, "paper": 60_000}
EPOCHS = {"demo": 4, "laptop": 8, "paper": 100}
SETUPS = {
    scale: replace(setup, digits=replace(setup.digits, count=IMAGES[scale]), epochs=EPOCHS[scale])
    for scale, setup in DIGITS.items()
}
RECIPES: dict[str, Range | list[str]] = {
    "learning_rate": Range(0.003, 0.3, log=True),
    "weight_decay": Range(1e-5, 1e-2, log=True),
    "schedule": ["cosine", "constant"],
}


def config(levels: Levels, scale: str) -> Training:
    model = SVGG(batch_norm=levels["batch_norm"], weights="glorot")
    recipe = {setting: levels[setting] for setting in RECIPES}
    return replace(SETUPS[scale].case_2(9), model=model, follow={}, **recipe)


on, off = (Score("held_out_accuracy", {"batch_norm": level}) for level in (True, False))
TEXT = "Each at its best recipe, the normalised network reads more negatives of the held-out class"

space = Space(
    train,
    config,
    grid(batch_norm=[False, True]),
    seeds=2,
    scales=tuple(DIGITS),
    search=Search(
        RECIPES,
        budget={"demo": 24, "laptop": 48, "paper": 200},
        maximize="val_accuracy",
        early_stopping=EarlyStopping(after=2),
    ),
    evaluations=lambda levels, scale: {"held_out_accuracy": Accuracy(SETUPS[scale].held_out(9))},
    claims=[Claim("R1", TEXT, [on > off], learnt={"val_accuracy": 0.8}, percent=True)],
)
