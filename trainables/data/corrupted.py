"""A source's test images under the 15 corruptions: the released files, or else generated."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from study import Data, Mistake, Prepared, PreparedData, Trial
from trainables.data.cache import Decoded, Split
from trainables.data.folders import FolderSource, Listing
from trainables.data.imagenet import CategoryBalancedImageNet, ImageNet64, by_category
from trainables.data.loading import Batches, load_images, load_pieces
from trainables.data.mnist_cifar import CIFAR10
from trainables.data.parts import Part
from trainables.data.pieces import Piece
from trainables.data.source import Source
from trainables.operations.corruption import Corruption
from trainables.operations.severities import CORRUPTIONS, SEVERITIES

GENERATED = "generated corruptions"


@dataclass(frozen=True)
class Corruptions(Data):
    """A source's test images under each corruption: the released files, or else generated.

    Results name what was used. Released and generated images are never mixed.
    """

    source: Source

    name = GENERATED

    def prepare(self, root: Path) -> Prepared:
        released = self._released()
        if released is None or not (root / released.name).is_dir():
            hint = f", because there is no {root / released.name}" if released else ""
            return Prepared("generated", f"from the test images of {self.source.name}{hint}")
        ready = released.prepare(root)
        return Prepared(ready.fingerprint, "the released files", ready, released.name)

    def load(self, corruption: Corruption, part: Part, trial: Trial) -> Batches:
        """The part's test images, corrupted before its own operations."""
        if piece := self._released_piece(corruption, part, trial.data, trial.code):
            relabelled = replace(piece, labels=part.relabel(piece.labels, trial.data))
            return load_pieces([relabelled], trial.device)
        return load_images(
            [replace(part, operations=(corruption, *part.operations))], "test", trial
        )

    def class_sizes(self, corruption: Corruption, part: Part, data: PreparedData) -> Counter[int]:
        """Of what `load` gives. The released files need not be the source's test images."""
        piece = self._released_piece(corruption, part, data)
        return Counter(piece.labels.tolist()) if piece else part.class_sizes("test", data)

    def _released_piece(
        self, corruption: Corruption, part: Part, data: PreparedData, code: str = ""
    ) -> Piece | None:
        released, ready = self._released(), data[self].details
        if released is None or ready is None:
            return None
        images, labels, _ = released.open({released: ready})[str(corruption)]
        order = np.random.default_rng(0).permutation(len(labels))
        rows, key = (
            order[part.take(labels[order], "test", data)],
            f"{ready.fingerprint} {corruption}",
        )
        return Piece(images, key, rows, labels[rows], tuple(part.operations), code)

    def _released(self) -> Source | None:
        if isinstance(self.source, CategoryBalancedImageNet):
            return _ImageNetC(self.source)
        return _CIFAR10C() if isinstance(self.source, CIFAR10) else None


@dataclass(frozen=True)
class _ImageNetC(FolderSource):
    """`<corruption>/<severity>/<wnid>/`, with or without a folder of the family on top."""

    of: CategoryBalancedImageNet

    @property
    def name(self) -> str:
        return "Tiny-ImageNet-C" if isinstance(self.of, ImageNet64) else "ImageNet-C"

    @property
    def sides(self) -> tuple[int, int]:
        return self.of.sides[0], self.of.sides[0]

    def listing(self, root: Path) -> Listing:
        top = root / self.name
        folders = {path.name: path for path in [*top.glob("[!._]*/*"), *top.glob("*")]}
        _require_all(top, [kind for kind in CORRUPTIONS if kind not in folders])
        return {
            str(Corruption(kind, level)): by_category(
                folders[kind] / str(level), self.of.categories
            )
            for kind in CORRUPTIONS
            for level in SEVERITIES
        }


@dataclass(frozen=True)
class _CIFAR10C(Source):
    """`<corruption>.npy` in five blocks of rising severity, and `labels.npy`. They are mapped."""

    name = "CIFAR-10-C"

    def files(self, root: Path) -> list[Path]:
        return [root / self.name / f"{kind}.npy" for kind in ("labels", *CORRUPTIONS)]

    def decode(self, root: Path) -> Decoded:
        files = self.files(root)
        _require_all(root / self.name, [path.name for path in files if not path.is_file()])
        labels, *arrays = map(_mapped, files)
        splits, size = {}, len(labels) // len(SEVERITIES)
        for kind, images in zip(CORRUPTIONS, arrays, strict=True):
            if (images.shape, images.dtype) != ((size * len(SEVERITIES), 32, 32, 3), np.uint8):
                raise Mistake(f"{kind}.npy must be uint8, shaped ({len(labels)}, 32, 32, 3).")
            for level in SEVERITIES:
                block = slice((level - 1) * size, level * size)
                splits[str(Corruption(kind, level))] = Split(
                    images[block].transpose(0, 3, 1, 2), labels[block].astype(np.int64)
                )
        return Decoded(splits)

    def prepare(self, root: Path) -> Prepared:
        self.decode(root)
        digest = hashlib.sha256()
        for path in self.files(root):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return Prepared(digest.hexdigest()[:16], details=root)

    def open(self, data: PreparedData) -> dict[str, Split]:
        return self.decode(data[self].details).splits


def _mapped(path: Path) -> np.ndarray:
    try:
        return np.load(path, "r")
    except (ValueError, EOFError) as error:
        raise Mistake(f"{path} cannot be read ({error}).") from None


def _require_all(folder: Path, absent: list[str]) -> None:
    if absent:
        raise Mistake(
            f"{folder} lacks {', '.join(absent)}. Complete it, or move it away to generate all."
        )
