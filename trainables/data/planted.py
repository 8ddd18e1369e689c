"""A source with a cue planted in it, which predicts the label as strongly as is asked."""

import functools
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from study import Mistake, Prepared, PreparedData
from study.spec.errors import require
from trainables.data.cache import Decoded, Images, Split
from trainables.data.source import Source
from trainables.operations.planted_cues import Cue

CUE = "cue"


@dataclass(frozen=True)
class Planted(Source):
    """A source's pictures, in colour, each with one of as many cue values as there are classes.

    The share `strength` of each class's training and validation pictures have their own class's
    value. Test pictures have every value equally often. The value is the attribute `cue`.
    """

    source: Source
    cue: Cue
    strength: float

    def __post_init__(self) -> None:
        fits = isinstance(self.strength, int | float) and 0 <= self.strength <= 1
        require(fits, "A cue's strength", "from 0 to 1", self.strength)
        require(
            isinstance(self.source, Source), "What a cue is planted in", "a source", self.source
        )
        require(isinstance(self.cue, Cue), "What is planted", "a Cue, such as Tint()", self.cue)

    @property
    def unplanted(self) -> Source:
        return self.source

    @property
    def name(self) -> str:
        return f"{self.source.name} with {self.cue} at {self.strength:g}"

    @property
    def classes(self) -> int:
        return self.source.classes

    def class_names(self, data: PreparedData) -> tuple[str, ...]:
        return self.source.class_names(self._plain(data))

    def picture_names(self, split: str, data: PreparedData) -> list[str] | None:
        return self.source.picture_names(split, self._plain(data))

    def missing(self, root: Path) -> str | None:
        return self.source.missing(root)

    def decode(self, root: Path) -> Decoded:
        """Without the cue, which is drawn as pictures are read: no strength needs a copy."""
        return self.source.decode(root)

    def prepare(self, root: Path) -> Prepared:
        plain = self.source.prepare(root)
        # Its first part stays the source's, so that every strength draws the same pictures.
        fingerprint = f"{plain.fingerprint}-{float(self.strength)}"
        name = f"{plain.name or self.source.name} with {self.cue}"
        prepared = Prepared(fingerprint, "", plain, name)
        for images, _, attributes in self.source.open({self.source: plain}).values():
            if CUE in attributes:
                raise Mistake(f"{self.source.name} already has an attribute called {CUE!r}.")
            channels = images.shape[1]
            require(channels in (1, 3), "For a cue, a picture's channels", "1 or 3", channels)
        splits = self.open({self: prepared})
        images, labels, attributes = splits[split := "train" if "train" in splits else "test"]
        images[np.arange(1)]  # The cue may be faulty.
        # Counted, because small classes cannot meet every strength.
        agreeing = f"{(attributes[CUE] == labels).sum():,} of {len(labels):,} {split} images"
        summary = f"at strength {self.strength:g}, the cue agrees with the label in {agreeing}"
        return Prepared(fingerprint, summary, plain, name)

    def open(self, data: PreparedData) -> dict[str, Split]:
        classes, planted = len(self.class_names(data)), {}
        for name, (images, labels, attributes) in self.source.open(self._plain(data)).items():
            values = _cue_values(labels.astype(np.int64).tobytes(), name, classes, self.strength)
            drawn = PlantedImages(images, self.cue, values, classes)
            planted[name] = Split(drawn, labels, {**attributes, CUE: values})
        return planted

    def _plain(self, data: PreparedData) -> PreparedData:
        return {self.source: data[self].details} if self in data else data


@dataclass(frozen=True)
class PlantedImages:
    plain: Images
    cue: Cue | None
    values: np.ndarray
    classes: int

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.values), 3, *self.plain.shape[2:]

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray:
        images = torch.from_numpy(np.asarray(self.plain[rows])).expand(-1, 3, -1, -1).clone()
        if self.cue is None:
            return images.numpy()
        for value in np.unique(self.values[rows]).tolist():
            before = images[chosen := torch.from_numpy(self.values[rows] == value)]
            after = self.cue(before, value, self.classes)
            if not torch.is_tensor(after) or (after.shape, after.dtype) != (
                before.shape,
                before.dtype,
            ):
                raise Mistake(f"{self.cue} must return a uint8 tensor of the shape that it gets.")
            images[chosen] = after
        return images.numpy()


@functools.lru_cache(maxsize=32)
def _cue_values(stored_labels: bytes, split: str, classes: int, strength: float) -> np.ndarray:
    """Each class is shuffled once. Its first pictures agree, and the others are dealt round."""
    labels = np.frombuffer(stored_labels, np.int64)
    random = np.random.default_rng(zlib.crc32(split.encode()))
    order = np.lexsort((random.permutation(len(labels)), labels))
    places, sizes = np.argsort(order), np.bincount(labels)
    if split == "test":
        return places % classes
    ranks = places - (np.cumsum(sizes) - sizes)[labels]
    others = (labels + 1 + places % (classes - 1)) % classes
    return np.where(ranks < np.round(strength * sizes)[labels], labels, others)
