"""Parts of sources: which images a seed draws, and on which side of the validation split."""

import functools
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

import numpy as np

from study import Mistake, Prepared, PreparedData
from trainables.data.source import Source
from trainables.operations.base import Negative, Operation

Side = Literal["train", "validation", "all", "test"]
VALIDATION_EVERY = 5


@dataclass(frozen=True)
class Part:
    """Some images of a source. A training set is a tuple of parts.

    The seed shuffles each source once. A part takes, from the first `among` images of that
    order, the first `count` of its `classes`. Every fifth place in the order is validation, so
    an image is on the same side in every part, and a smaller count is a subset of a larger.
    Class `c` gets the label `(c + label_shift) % source.classes + label_offset`.
    """

    source: Source
    count: int | None = None
    _: KW_ONLY
    classes: tuple[int, ...] | None = None
    among: int | None = None
    operations: tuple[Operation, ...] = ()
    label_shift: int = 0
    label_offset: int = 0

    def negated(self, label_shift: int = 0) -> "Part":
        """The negatives of the same images."""
        operations = (*self.operations, Negative())
        return replace(self, operations=operations, label_shift=self.label_shift + label_shift)

    @property
    def outputs(self) -> int:
        return self.label_offset + self.source.classes

    def relabel(self, labels: np.ndarray) -> np.ndarray:
        return (labels + self.label_shift) % self.source.classes + self.label_offset

    def draw(self, side: Side, seed: int, data: PreparedData) -> np.ndarray:
        """Indices into the source's test split, or for the other sides its train split."""
        name, splits = self.source.name, self.source.open(data)
        if side == "test" and "test" not in splits:
            raise Mistake(f"{name} has no test images. Probe its 'train' or 'validation' side.")
        if split_of(side) not in splits:
            raise Mistake(f"{name} has only test images.")
        self._check_numbers()
        labels = splits[split_of(side)].labels
        # Test sets are fixed, so that seeds differ in their training alone.
        entropy = [int(data[self.source].fingerprint, 16), *([] if side == "test" else [seed + 1])]
        order = np.random.default_rng(entropy).permutation(len(labels))
        if self.among is not None and self.among > len(order):
            raise Mistake(
                f"{self.among:,} images of {name} are asked for, and it has {len(order):,}."
            )
        places = np.arange(len(order))[: self.among]
        if self.classes is not None:
            places = places[np.isin(labels[order[places]], self.classes)]
        if self.count is not None and self.count > len(places):
            which = "" if self.classes is None else f" in classes {self.classes}"
            raise Mistake(
                f"{self.count:,} images of {name} are asked for, and its {split_of(side)} split "
                f"has {len(places):,}{which}."
            )
        places = places[: self.count]
        if side in ("train", "validation"):
            held_out = places % VALIDATION_EVERY == VALIDATION_EVERY - 1
            places = places[held_out == (side == "validation")]
        return order[places]

    def size(self, side: Side, data: PreparedData) -> int:
        """How many images the first seed draws."""
        return _size(self, side, data[self.source])

    def _check_numbers(self) -> None:
        for field in ("count", "among", "label_offset"):
            if (getattr(self, field) or 0) < 0:
                raise Mistake(f"A part's {field} cannot be negative: {getattr(self, field)}.")
        if foreign := [c for c in self.classes or () if not 0 <= c < self.source.classes]:
            last = self.source.classes - 1
            raise Mistake(f"{self.source.name} has classes 0 to {last}, not {foreign[0]}.")


@dataclass(frozen=True)
class View:
    """The images that a probe looks at: one side of a part."""

    part: Part
    side: Side = "test"

    def negated(self) -> "View":
        return replace(self, part=self.part.negated())


@functools.cache
def _size(part: Part, side: Side, prepared: Prepared) -> int:
    """Cached, because a plan asks this for the same few parts in each of its cells."""
    return len(part.draw(side, 0, {part.source: prepared}))


def split_of(side: Side) -> str:
    return "test" if side == "test" else "train"
