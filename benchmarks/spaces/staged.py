"""Real training with a stage, dropout, a selection rule and an evaluation, for the fault run."""

import os
from dataclasses import replace

from study import Levels, Selection, Space, Stage, grid
from trainables import SVGG, Accuracy, FontLetters, MlxtendDigits, Part, Training, View, train

IMAGES = int(os.environ.get("STAGED_IMAGES", 1000))
EPOCHS = int(os.environ.get("STAGED_EPOCHS", 12))
test = View(Part(MlxtendDigits(), 200))


def config(levels: Levels, scale: str) -> Training:
    letters = Part(FontLetters(), IMAGES // 2)
    base = Training((Part(MlxtendDigits(), IMAGES),), SVGG(dropout=0.2), epochs=EPOCHS)
    stage = Stage("pairs", train, replace(base, data=(letters, letters.negated())))
    return replace(base, start=stage, learning_rate=levels["rate"], follow={"test": Accuracy(test)})


space = Space(
    train,
    config,
    grid(rate=[0.01, 0.1]),
    seeds=2,
    selection=Selection(maximize="val_accuracy"),
    evaluations={"negative_accuracy": Accuracy(test.negated())},
)
