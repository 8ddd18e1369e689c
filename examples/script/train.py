"""An ordinary training script, which knows nothing of shapestudy: a softmax on 8 × 8 digits."""

import argparse

import numpy as np
from sklearn.datasets import load_digits

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.1)
parser.add_argument("--batch", type=int, default=64)
parser.add_argument("--seed", type=int, default=0)
given = parser.parse_args()

pixels, labels = load_digits(return_X_y=True)
order = np.random.default_rng(given.seed).permutation(len(labels))
held_out, training = order[:300], order[300:]
weights = np.zeros((64, 10))
for epoch in range(1, 4):
    for rows in np.array_split(training, len(training) // given.batch):
        odds = np.exp(pixels[rows] / 16 @ weights)
        errors = odds / odds.sum(1, keepdims=True) - np.eye(10)[labels[rows]]
        weights -= given.lr * pixels[rows].T / 16 @ errors / len(rows)
    right = (pixels[held_out] @ weights).argmax(1) == labels[held_out]
    print(f"Epoch {epoch}, acc: {right.mean():.4f}")
np.save("weights.npy", weights)
