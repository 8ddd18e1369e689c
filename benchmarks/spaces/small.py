"""sVGG on the bundled digits, from a stage and with an evaluation: a real study in a minute."""

from study import Space, Stage, grid
from trainables import Accuracy, MlxtendDigits, Part, Training, View, train

digits = Part(MlxtendDigits(), 1000)
test = View(digits)
stage = Stage("negatives", train, Training((digits.negated(),), epochs=2))

space = Space(
    train,
    # Small batches, so that the running statistics have the steps to settle.
    Training((digits,), epochs=3, batch_size=16, learning_rate=0.02),
    grid(start=[None, stage]),
    seeds=2,
    evaluations={"regular": Accuracy(test)},
)
