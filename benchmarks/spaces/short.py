"""24 short trials that start from one stage a seed. benchmarks/baseline.py does the same."""

from study import Space, Stage, grid
from trainables import Accuracy, FontLetters, MlxtendDigits, Part, Training, View, train

letters, test = Part(FontLetters(), 500), View(Part(MlxtendDigits(), 500))
stage = Stage("pairs", train, Training((letters, letters.negated()), epochs=2))

space = Space(
    train,
    Training((Part(MlxtendDigits(), 1000),), epochs=2, start=stage),
    grid(learning_rate=[0.002, 0.01, 0.05, 0.1], weight_decay=[0.0, 0.0005, 0.002]),
    seeds=2,
    evaluations={"regular": Accuracy(test), "negative": Accuracy(test.negated())},
)
