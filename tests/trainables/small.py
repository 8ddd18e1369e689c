"""A tiny training on real digits."""

from study import Trial
from trainables import MlxtendDigits, Part, Training, View, train

DIGITS = MlxtendDigits()
TEST = View(Part(DIGITS, 100))
SMALL = Training((Part(DIGITS, 160),), epochs=2, batch_size=32, learning_rate=0.02)
TINY = Training((Part(DIGITS, 40),), epochs=2, batch_size=16, learning_rate=0.02)


def trained(config, data, seed=0, device="cpu", **extra):
    trial = Trial(seed, device, data, **extra)
    train(config, trial)
    return trial.output
