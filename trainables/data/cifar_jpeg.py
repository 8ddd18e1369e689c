"""CIFAR-10's pictures saved as JPEG in class folders: other pixels, so another data set."""

from dataclasses import dataclass
from pathlib import Path

from study import Mistake, PreparedData
from trainables.data.cache import Decoded, stacked
from trainables.data.pictures import Unreadable, pictures_in, read_unresized
from trainables.data.source import Source

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
SPLITS = ("train", "test")
SIDE = 32


@dataclass(frozen=True)
class CIFAR10Jpeg(Source):
    """A copy of CIFAR-10 as JPEG files in class folders, to stand in for the real one."""

    name = "cifar10-jpeg"

    def class_names(self, data: PreparedData) -> tuple[str, ...]:
        return CLASSES

    def missing(self, root: Path) -> str | None:
        for split in SPLITS:
            for name in CLASSES:
                if not (folder := root / self.name / split / name).is_dir():
                    return f"there is no folder {folder}, and this set has no download."
        return None

    def files(self, root: Path) -> list[Path]:
        folders = (root / self.name / split / name for split in SPLITS for name in CLASSES)
        return [path for folder in folders for path in pictures_in(folder)]

    def decode(self, root: Path) -> Decoded:
        splits, skipped = {}, {}
        for split in SPLITS:
            images, labels = [], []
            for label, name in enumerate(CLASSES):
                for path in pictures_in(root / self.name / split / name):
                    try:
                        images.append(read_unresized(path, SIDE))
                        labels.append(label)
                    except Unreadable as why:
                        skipped[str(path.relative_to(root))] = str(why)
                if label not in labels:
                    raise Mistake(f"{root / self.name / split / name} has no readable JPEG.")
            splits[split] = stacked(images, labels)
        return Decoded(splits, skipped)
