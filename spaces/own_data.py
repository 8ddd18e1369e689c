"""On your pictures: does a network learn to read negatives, and does batch normalisation help?

    python -m study.launch own_data --set images=FOLDER

FOLDER holds a folder for each class; a CSV or Parquet file will do too. sVGG trains on the
pictures and on the negatives of a share of them, and is scored on negative test pictures. On 2
cores `demo` takes about 2 minutes. Copy this file to start a study of your own.
"""

from pathlib import Path

from study import Claim, Levels, Score, Space, grid
from trainables import SVGG, AboveChance, Accuracy, OwnImages, Part, Probe, Training, View, train

MOST_IMAGES = {"demo": 2000, "laptop": 10_000, "paper": None}
EPOCHS = {"demo": 8, "laptop": 12, "paper": 100}
SEEDS = {"demo": 2, "laptop": 3, "paper": 5}


FEW_WITH, NONE_WITH, FEW_WITHOUT, NONE_WITHOUT = (
    Score("negative_accuracy", {"batch_norm": batch_norm, "negatives": share})
    for batch_norm in (True, False)
    for share in (0.1, 0)
)
ALL, NONE = (Score("negative_accuracy", {"negatives": share}) for share in (1, 0))
RULES = {
    "C1": ("Training on negatives teaches a network to read them", [ALL > NONE]),
    "C2": (
        "A few negatives teach more with batch normalisation than without",
        [FEW_WITH - NONE_WITH > FEW_WITHOUT - NONE_WITHOUT],
    ),
}
LEARNT = {"val_above_chance": 0.05}
CLAIMS = [Claim(name, *rule, learnt=LEARNT, percent=True) for name, rule in RULES.items()]


def space(images: Path = Path("images"), side: int = 32) -> Space:
    source = OwnImages(images, side=side)

    def config(levels: Levels, scale: str) -> Training:
        regular = Part(source, at_most=MOST_IMAGES[scale])
        negatives = Part(source, at_most=MOST_IMAGES[scale], share=levels["negatives"]).negated()
        # Without batch normalisation, sVGG needs this start and this rate. Both cells get them.
        model = SVGG(batch_norm=levels["batch_norm"], weights="he", centred=True)
        return Training((regular, negatives), model, EPOCHS[scale], 32, learning_rate=0.005)

    def evaluations(levels: Levels, scale: str) -> dict[str, Probe]:
        pictures = Part(source, at_most=MOST_IMAGES[scale])
        return {
            "negative_accuracy": Accuracy(View(pictures).negated()),
            "regular_accuracy": Accuracy(View(pictures)),
            "val_above_chance": AboveChance(View(pictures, "validation")),
        }

    factors = grid(batch_norm=[False, True], negatives=[0, 0.1, 1])
    return Space(
        train, config, factors, SEEDS, scales=tuple(SEEDS), evaluations=evaluations, claims=CLAIMS
    )
