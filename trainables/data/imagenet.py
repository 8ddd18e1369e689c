"""Category-Balanced ImageNet, as a view of the user's ImageNet or Tiny ImageNet folder."""

import functools
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from study import Mistake, Prepared, PreparedData
from study.spec.paths import expanded
from study.store.text import read_rows, read_text
from trainables.data.cache import Split
from trainables.data.categories import CATEGORIES, Category
from trainables.data.folders import FolderSource, Listing
from trainables.data.pictures import folders_in, pictures_in

# 11 animals and 11 artifacts that Tiny ImageNet also has.
SMALL_SET = (
    "n01629819 n01742172 n01774384 n01774750 n01984695 n02123394 n02132136 n02165456 n02279972 "
    "n02403003 n02481823 n02823428 n02927161 n03085013 n03599486 n03804744 n03930313 n04070727 "
    "n04118538 n04259630 n04285008 n04398044"
)
TINY = "tiny-imagenet-200"
TINY_LABELS = "val_annotations.txt"
KAGGLE, KAGGLE_LABELS = Path("ILSVRC/Data/CLS-LOC"), "LOC_val_solution.csv"


@dataclass(frozen=True)
class CategoryBalancedImageNet(FolderSource):
    """64 animals and 64 artifacts from your copy of ImageNet.

    `<folder>/{train,val}/<wnid>/`, Kaggle's download, or `<folder>/<wnid>/` with no test images.
    """

    folder: str = "imagenet"

    @property
    def name(self) -> str:
        return "Category-Balanced ImageNet" if self.folder == "imagenet" else self.folder

    sides = 224, 256

    @property
    def categories(self) -> tuple[Category, ...]:
        return CATEGORIES

    def missing(self, root: Path) -> str | None:
        folder = self._folder(root)
        if folder.is_dir():
            return None
        return f"it has no download. Put or link it at {folder}, as train/<wnid>/ and val/<wnid>/."

    def listing(self, root: Path) -> Listing:
        folder = self._folder(root)
        folder = folder / KAGGLE if (folder / KAGGLE).is_dir() else folder
        splits = {"train": folder / "train", "test": folder / "val"}
        present = {name: path for name, path in splits.items() if path.is_dir()}
        if "train" not in present:
            present["train"] = folder
        return {name: by_category(path, self.categories) for name, path in present.items()}

    def _folder(self, root: Path) -> Path:
        return root / expanded(self.folder)


@dataclass(frozen=True)
class ImageNet64(CategoryBalancedImageNet):
    """22 of the classes at 64 px: a folder in ImageNet's layout, or else Tiny ImageNet's own."""

    folder: str = "imagenet-64px"

    sides = 64, 64

    @property
    def categories(self) -> tuple[Category, ...]:
        return tuple(category for category in CATEGORIES if category.wnid in SMALL_SET)

    def missing(self, root: Path) -> str | None:
        absent = super().missing(root)
        return absent and f"{absent} Or unpack Tiny ImageNet as {root / TINY}."

    def _folder(self, root: Path) -> Path:
        folder = super()._folder(root)
        return root / TINY if not folder.is_dir() and (root / TINY).is_dir() else folder


@dataclass(frozen=True)
class Stylized(FolderSource):
    """The user's Stylized-ImageNet, which is cropped already: `stylized-<folder>/train`."""

    optional: ClassVar[bool] = True
    of: CategoryBalancedImageNet

    @property
    def name(self) -> str:
        return f"stylized-{Path(self.of.folder).name}"

    @property
    def sides(self) -> tuple[int, int]:
        return self.of.sides[0], self.of.sides[0]

    @property
    def classes(self) -> int:
        return self.of.classes

    def missing(self, root: Path) -> str | None:
        folder = root / self.name / "train"
        return None if folder.is_dir() else f"it has no download. Put it in {folder}/<wnid>/."

    def listing(self, root: Path) -> Listing:
        return {"train": by_category(root / self.name / "train", self.of.categories)}

    def prepare(self, root: Path) -> Prepared:
        """The originals' fingerprint seeds the draws, so a copy falls on its original's side."""
        originals, copies = self.of.prepare(root), super().prepare(root)
        rows = zlib.crc32(self._as_originals(originals, copies).labels.tobytes())
        fingerprint = f"{originals.fingerprint}-{copies.fingerprint}-{rows:x}"
        return Prepared(fingerprint, copies.summary, (originals, copies))

    def open(self, data: PreparedData) -> dict[str, Split]:
        return {"train": self._as_originals(*data[self].details)}

    @functools.cache  # noqa: B019
    def _as_originals(self, originals: Prepared, copies: Prepared) -> Split:
        """Each copy in the row of its original. A row with no copy has the label -1."""
        plain: Any = self.of.open({self.of: originals})["train"]
        styled: Any = super().open({self: copies})["train"]
        names = (path.stem for path in plain.images.paths)
        rows = {key: row for row, key in enumerate(zip(names, plain.labels, strict=True))}
        paths, labels = list(plain.images.paths), np.full(len(plain.labels), -1)
        for path, label in zip(styled.images.paths, styled.labels, strict=True):
            if (row := rows.pop((path.stem, label), None)) is None:
                raise Mistake(
                    f"{path} must be the one copy of a training picture of {self.of.name}, with "
                    "its name and in its class. Rename it, or move it away."
                )
            paths[row], labels[row] = path, label
        return Split(replace(styled.images, paths=paths), labels)


def by_category(folder: Path, categories: tuple[Category, ...]) -> list[tuple[Path, int]]:
    """Folders of other classes are left out."""
    if (folder / TINY_LABELS).is_file() and (folder / "images").is_dir():
        found = _annotated(folder)
    elif folder.name == "val" and not folders_in(folder) and (table := _kaggle_table(folder)):
        found = kaggle_validation(table, folder)
    else:
        found = {category.wnid: pictures_in(folder / category.wnid) for category in categories}
    if absent := [f"{c.wnid} ({c.name})" for c in categories if not found.get(c.wnid)]:
        if len(absent) == len(categories):
            raise Mistake(
                f"{folder} must have a folder of pictures for each class, as {absent[0]}."
            )
        raise Mistake(f"{folder} lacks {len(absent)} of its classes: {', '.join(absent)}.")
    return [(path, label) for label, c in enumerate(categories) for path in found[c.wnid]]


def kaggle_validation(table: Path, folder: Path) -> dict[str, list[Path]]:
    """A flat folder's pictures, by class. A row has the class and four numbers for each box."""
    paths, found = {path.stem: path for path in pictures_in(folder)}, defaultdict(list)
    for line, (name, boxes) in read_rows(table, ["ImageId", "PredictionString"]):
        if len(wnids := set(boxes.split()[::5])) != 1:
            raise Mistake(f"{table}, line {line}, must give one class, not {boxes[:60]!r}.")
        if name in paths:
            found[wnids.pop()].append(paths.pop(name))
    if paths:
        raise Mistake(f"{table} gives no class for {min(paths.values())}.")
    return {wnid: sorted(listed) for wnid, listed in found.items()}


def _kaggle_table(folder: Path) -> Path | None:
    """At the top of the download, of which the user may have linked an inner folder."""
    above = [folder.parent, *folder.resolve().parents[: len(KAGGLE.parts) + 1]]
    return next(filter(Path.is_file, (top / KAGGLE_LABELS for top in above)), None)


def _annotated(folder: Path) -> dict[str, list[Path]]:
    """Tiny ImageNet's validation pictures lie in one folder, and a file gives their ids."""
    found: dict[str, list[Path]] = {}
    lines = read_text(folder / TINY_LABELS).splitlines()
    for number, line in enumerate(lines, 1):
        if fields := line.replace('"', "").split():
            if len(fields) < 2 or not (path := folder / "images" / fields[0]).is_file():
                raise Mistake(
                    f"{folder / TINY_LABELS}, line {number}, must give a file in images/ and its "
                    f"class, apart by a tab, not {line[:60]!r}."
                )
            found.setdefault(fields[1], []).append(path)
    return {wnid: sorted(set(paths)) for wnid, paths in found.items()}
