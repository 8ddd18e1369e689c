"""What the first paper's spaces on digits share, so that their common cells are the same trials.

The paper gives no optimiser settings. Ours, the defaults of `Training`, were found in a pilot
that looked at accuracy on negatives, and are fixed across the cells of a space.
"""

from dataclasses import dataclass

from study import Selection
from trainables.config import Training
from trainables.data.builtin import FontLetters, MlxtendDigits
from trainables.data.mix import Part, View
from trainables.data.notmnist import NotMNIST
from trainables.data.source import Source
from trainables.data.standard import MNIST
from trainables.probes import Accuracy, NegativeKL, Probe

PAPER_SELECTION = Selection(maximize="val_accuracy", at_least={"train_accuracy": 1.0})


@dataclass(frozen=True)
class DigitScale:
    digits: Part
    letters: Source
    followed_images: int
    epochs: int = 8
    learning_rate: float = 0.1
    weight_decay: float = 0.002

    def training(self, *parts: Part) -> Training:
        test = View(Part(self.digits.source, self.followed_images))
        return Training(
            parts,
            epochs=self.epochs,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            follow={
                "test_regular": Accuracy(test),
                "test_negative": Accuracy(test.negated()),
                "test_kl": NegativeKL(test),
            },
        )

    def evaluations(self) -> dict[str, Probe]:
        test = View(Part(self.digits.source))
        return {"negative_accuracy": Accuracy(test.negated()), "regular_accuracy": Accuracy(test)}


DIGITS = {
    "demo": DigitScale(
        Part(MlxtendDigits(), 3000), FontLetters(), 500, learning_rate=0.2, weight_decay=0.003
    ),
    "laptop": DigitScale(Part(MNIST(), 10_000), NotMNIST("small"), 1000),
    "paper": DigitScale(Part(MNIST(), 60_000), NotMNIST("large"), 10_000, epochs=500),
}
