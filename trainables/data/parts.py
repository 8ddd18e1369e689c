"""Parts of sources: which images a seed draws, and on which side of the validation split."""

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal

import numpy as np

from study import Mistake, Prepared, PreparedData, added
from study.spec.errors import require, require_hashable, unknown
from study.store.text import tidy
from trainables.data.cache import pixels_part
from trainables.data.source import Source
from trainables.operations.base import Negative, Operation

Side = Literal["train", "validation", "all", "test"]
Values = str | int | Sequence[str | int]
VALIDATION_EVERY = 5


@dataclass(frozen=True)
class Part:
    """Some images of a source. A training set is a tuple of parts.

    The seed shuffles each source once. A part takes, from the first `among` images of that
    order, the first `count` of its `classes`. Every fifth place in the order is validation, so
    an image is on the same side in every part, and a smaller count is a subset of a larger.
    Class `c` gets the label `(c + label_shift) % classes + label_offset`.
    """

    source: Source
    count: int | None = None
    _: KW_ONLY
    classes: Sequence[int | str] | None = None
    """Labels, or the classes' names."""
    among: int | None = None
    operations: Sequence[Operation] = ()
    label_shift: int = 0
    label_offset: int = 0
    at_most: int | None = added(None, was=None)
    """Like `count`, but a smaller source gives all that it has."""
    share: float = added(1.0, was=1.0)
    """Of the images that it would otherwise take, the first of this share."""
    where: Mapping[str, Values] | tuple[tuple[str, Values], ...] = added((), was=())
    """By attribute, the value or the values that its images have. Values compare as text."""
    held_out: bool = added(False, was=False)
    """It trains on four fifths of the validation images, and validates on the rest of them."""

    def __post_init__(self) -> None:
        pairs = isinstance(self.where, tuple) and all(type(pair) is tuple for pair in self.where)
        fits = pairs or isinstance(self.where, Mapping)
        require(fits, "where", 'a mapping, as in {"place": "water"}', self.where)
        wanted = ((name, _texts(values)) for name, values in dict(self.where).items())
        object.__setattr__(self, "where", tuple(sorted(wanted)))
        for name in ("classes", "operations"):
            if isinstance(getattr(self, name), list | range):
                object.__setattr__(self, name, tuple(getattr(self, name)))
        for held in self.operations if isinstance(self.operations, tuple) else ():
            require_hashable(held)

    def negated(self, label_shift: int = 0) -> "Part":
        """The negatives of the same images."""
        operations = (*self.operations, Negative())
        return replace(self, operations=operations, label_shift=self.label_shift + label_shift)

    def whole(self) -> "Part":
        """All images of its classes, however few it takes. `View(part.whole())` is the test set."""
        return replace(self, count=None, among=None, at_most=None, share=1.0, held_out=False)

    def outputs(self, data: PreparedData) -> int:
        return self.label_offset + len(self.source.class_names(data))

    def relabel(self, labels: np.ndarray, data: PreparedData) -> np.ndarray:
        return (labels + self.label_shift) % len(self.source.class_names(data)) + self.label_offset

    def class_numbers(self, data: PreparedData) -> list[int]:
        """The source's own labels of the classes that it takes."""
        names = self.source.class_names(data)
        for kind in self.classes or ():
            if isinstance(kind, str) and tidy(kind) not in names:
                raise unknown(f"class of {self.source.name}", kind, names)
            if isinstance(kind, int) and not 0 <= kind < len(names):
                raise Mistake(f"{self.source.name} has classes 0 to {len(names) - 1}, not {kind}.")
            if isinstance(kind, int) and str(kind) in names and names[kind] != str(kind):
                raise Mistake(
                    f"In {self.source.name}, the label {kind} is the class called {names[kind]}. "
                    f"Name the class that you mean, as '{kind}'."
                )
        wanted = range(len(names)) if self.classes is None else self.classes
        return [names.index(tidy(kind)) if isinstance(kind, str) else kind for kind in wanted]

    def split(self, side: Side, data: PreparedData) -> str:
        """The source's split that holds this side."""
        splits = self.source.open(data)
        if self.held_out and side != "test":
            side = "validation"
        if side == "test" and "test" not in splits:
            name = self.source.name
            raise Mistake(f"{name} has no test images. Probe its 'train' or 'validation' side.")
        if side != "test" and "train" not in splits:
            raise Mistake(f"{self.source.name} has only test images.")
        if side == "all" and "validation" in splits:
            raise Mistake(
                f"{self.source.name} has a validation split. Probe it apart from 'train'."
            )
        return side if side in splits else "train"

    def draw(self, side: Side, seed: int, data: PreparedData) -> np.ndarray:
        """Indices into the split that holds this side."""
        self._check_numbers()
        split, splits = self.split(side, data), self.source.open(data)
        if self.held_out and side != "test":
            rows = replace(self, held_out=False).draw("validation", seed, data)
            places = np.argsort(self._order(split, seed, data))[rows]
            return rows[_on_side(places // (VALIDATION_EVERY if split == "train" else 1), side)]
        if split == "validation":
            return self._draw_from_validation(seed, data)
        order = self._order(split, seed, data)
        places = self.take(self.labels_where(split, data)[order], split, data)
        return order[places if "validation" in splits else places[_on_side(places, side)]]

    def take(self, labels: np.ndarray, split: str, data: PreparedData) -> np.ndarray:
        """The places that it takes among images with these labels, in this order."""
        name = self.source.name
        if self.among is not None and self.among > len(labels):
            raise Mistake(
                f"{self.among:,} images of {name} are asked for, and it has {len(labels):,}."
            )
        places = np.flatnonzero(np.isin(labels[: self.among], self.class_numbers(data)))
        if self.count is not None and self.count > len(places):
            which = "" if self.classes is None else f" in classes {self.classes}"
            which += f" where {self.condition}" if self.where else ""
            raise Mistake(
                f"{self.count:,} images of {name} are asked for, and its {split} split "
                f"has {len(places):,}{which}."
            )
        places = places[: self.count][: self.at_most]
        return places[: round(self.share * len(places))]

    def classes_drawn(self, side: Side, data: PreparedData) -> np.ndarray:
        """The source's own labels among the first seed's images, each once."""
        return np.array(sorted(self.class_sizes(side, data)), np.int64)

    def class_sizes(self, side: Side, data: PreparedData) -> Counter[int]:
        """How many images the first seed draws, by the source's own label."""
        return _class_sizes(self, side, data[self.source])

    def size(self, side: Side, data: PreparedData) -> int:
        """How many images the first seed draws."""
        return self.class_sizes(side, data).total()

    @property
    def condition(self) -> str:
        """`where`, in words."""
        return " and ".join(f"{k} is {' or '.join(_texts(v))}" for k, v in dict(self.where).items())

    def labels_where(self, split: str, data: PreparedData) -> np.ndarray:
        """The split's labels, with -1 for the images that `where` leaves out."""
        splits = self.source.open(data)
        labels = splits[split].labels
        for name, values in dict(self.where).items():
            if name not in splits[split].attributes:
                raise unknown(f"attribute of {self.source.name}", name, splits[split].attributes)
            columns = (each.attributes[name] for each in splits.values() if name in each.attributes)
            known = {str(value) for column in columns for value in np.unique(column)}
            if absent := [value for value in _texts(values) if value not in known]:
                raise unknown(f"{name} of {self.source.name}", absent[0], sorted(known))
            labels = np.where(
                np.isin(splits[split].attributes[name].astype(str), values), labels, -1
            )
        return labels

    def _order(self, split: str, seed: int, data: PreparedData) -> np.ndarray:
        # Only training images are drawn by the seed, so that seeds differ in their training alone.
        fingerprint = int(pixels_part(data[self.source].fingerprint), 16)
        entropy = [fingerprint, seed + 1] if split == "train" else [fingerprint]
        count = len(self.source.open(data)[split].labels)
        return np.random.default_rng(entropy).permutation(count)

    def _draw_from_validation(self, seed: int, data: PreparedData) -> np.ndarray:
        """The share of it that the part has of training, so that it holds the same mix."""
        classes = self.class_numbers(data)
        available = np.isin(self.labels_where("train", data), classes).sum()
        share = len(self.draw("train", seed, data)) / max(available, 1)
        if self.where and not available:  # A group that only the validation split has.
            share = 1
        order = self._order("validation", seed, data)
        rows = order[np.isin(self.labels_where("validation", data)[order], classes)]
        return rows[: math.ceil(share * len(rows))]

    def _check_numbers(self) -> None:
        for field in ("count", "among", "at_most", "label_offset"):
            if (getattr(self, field) or 0) < 0:
                raise Mistake(f"A part's {field} cannot be negative: {getattr(self, field)}.")
        require(0 <= self.share <= 1, "A part's share", "from 0 to 1", self.share)


@dataclass(frozen=True)
class View:
    """The images that a probe looks at: one side of a part, whose limits hold for tests too."""

    part: Part
    side: Side = "test"

    def negated(self) -> "View":
        return replace(self, part=self.part.negated())


def _on_side(places: np.ndarray, side: Side) -> np.ndarray:
    validates = places % VALIDATION_EVERY == VALIDATION_EVERY - 1
    return {"train": ~validates, "validation": validates}.get(side, np.ones_like(validates))


def _texts(values: Values) -> tuple[str, ...]:
    several = isinstance(values, tuple | list | set | frozenset | range)
    return tuple(sorted({tidy(str(value)) for value in (values if several else [values])}))  # type: ignore[union-attr]


@functools.cache
def _class_sizes(part: Part, side: Side, prepared: Prepared) -> Counter[int]:
    """Cached, because a plan asks this for the same few parts in each of its cells."""
    data: PreparedData = {part.source: prepared}
    labels = part.source.open(data)[part.split(side, data)].labels
    return Counter(labels[part.draw(side, 0, data)].tolist())
