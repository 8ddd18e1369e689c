"""What the first paper's spaces share, so that their common cells are the same trials.

The paper gives no optimiser settings. Ours, the defaults of `Training`, were found in a pilot
that looked at accuracy on negatives, and are fixed across the cells of a space.
"""

from dataclasses import dataclass, replace
from typing import Any

from study import LeftOut, Selection
from trainables.config import Training
from trainables.data.mnist_cifar import CIFAR10, MNIST
from trainables.data.notmnist import NotMNIST
from trainables.data.offline import FontLetters, MlxtendDigits
from trainables.data.parts import Part, View
from trainables.data.source import Source
from trainables.models.plain import MLP, SVGG, Softmax
from trainables.probes.base import Accuracy, NegativeKL, Probe

DIGIT_SELECTION = Selection(maximize="val_accuracy", at_least={"train_accuracy": 1.0})
"""Hosseini et al.'s rule for the epoch at which results are read."""
DIGIT_SEEDS = {"demo": 2, "laptop": 3, "paper": 5}
"""The number of seeds in Hosseini et al.'s spaces, by scale."""
DIGIT_MODELS: dict[str, Any] = {
    "sVGG": SVGG(),
    "MLP-1": MLP(1),
    "MLP-2": MLP(2),
    "softmax": Softmax(),
}
"""The four networks of Hosseini et al., by name."""
NO_PHOTOGRAPHS = LeftOut("CIFAR-10 does not come with the install; use --scale laptop")


@dataclass(frozen=True)
class DigitScale:
    digits: Part
    """The regular images. `on` puts photographs in their place."""
    letters: Source
    followed_images: int
    epochs: int = 8
    learning_rate: float = 0.1
    weight_decay: float = 0.002
    most_pairs: int = 10_000
    photographs: int | None = None

    @property
    def sources(self) -> list[Source]:
        return [self.digits.source, CIFAR10()]

    def is_digits(self, source: Source) -> bool:
        return source == self.digits.source

    def on(self, source: Source) -> "DigitScale":
        if self.is_digits(source):
            return self
        photographs = Part(source, self.photographs)
        return replace(self, digits=photographs, followed_images=self.followed_images // 2)

    def lacks(self, source: Source) -> LeftOut | None:
        return NO_PHOTOGRAPHS if self.photographs is None and not self.is_digits(source) else None

    def pairs(self, count: int, *, label_offset: int = 0, label_shift: int = 0) -> tuple[Part, ...]:
        letters = Part(self.letters, count, label_offset=label_offset)
        return (letters, letters.negated(label_shift)) if count else ()

    def negatives(self, *classes: int, count: int | None = None) -> Part:
        """Of the regular images in training, those of these classes, negated."""
        return Part(self.digits.source, count, classes=classes, among=self.digits.count).negated()

    def case_2(self, held_out: int) -> Training:
        """All regular images, and the negatives of every class but one."""
        others = (other for other in range(self.digits.source.classes) if other != held_out)
        return self.training(self.digits, self.negatives(*others))

    def regular(self, of_class: int) -> View:
        return View(Part(self.digits.source, classes=(of_class,), among=self.digits.count), "train")

    def held_out(self, of_class: int) -> View:
        return self.regular(of_class).negated()

    def test(self, *classes: int) -> View:
        return View(Part(self.digits.source, classes=classes or None))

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
        test = self.test()
        return {"negative_accuracy": Accuracy(test.negated()), "regular_accuracy": Accuracy(test)}


DIGITS = {
    "demo": DigitScale(
        Part(MlxtendDigits(), 3000),
        FontLetters(),
        500,
        learning_rate=0.2,
        weight_decay=0.003,
        most_pairs=4000,
    ),
    "laptop": DigitScale(Part(MNIST(), 10_000), NotMNIST("small"), 1000, photographs=4000),
    "paper": DigitScale(
        Part(MNIST(), 60_000),
        NotMNIST("large"),
        10_000,
        epochs=500,
        most_pairs=60_000,
        photographs=50_000,
    ),
}
"""The images and recipe of Hosseini et al.'s spaces, by scale."""
