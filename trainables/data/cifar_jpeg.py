"""CIFAR-10's pictures saved as JPEG in class folders: other pixels, so another data set."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from study import Mistake
from trainables.data.cache import Decoded, Split
from trainables.data.source import Source

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
SPLITS = ("train", "test")
SIDE = 32


@dataclass(frozen=True)
class CIFAR10Jpeg(Source):
    @property
    def name(self) -> str:
        return "cifar10-jpeg"

    def missing(self, root: Path) -> str | None:
        for split in SPLITS:
            for name in CLASSES:
                if not (folder := root / self.name / split / name).is_dir():
                    return f"there is no folder {folder}, and this set has no download."
        return None

    def files(self, root: Path) -> list[Path]:
        return [
            path
            for split in SPLITS
            for name in CLASSES
            for path in sorted((root / self.name / split / name).iterdir())
            if path.suffix.lower() in (".jpg", ".jpeg") and not path.name.startswith(".")
        ]

    def decode(self, root: Path) -> Decoded:
        files = self.files(root)
        read = [(path, pixels) for path in files if (pixels := _pixels(path)) is not None]
        splits = {}
        for split in SPLITS:
            own = [(path, pixels) for path, pixels in read if path.parts[-3] == split]
            labels = [CLASSES.index(path.parent.name) for path, _ in own]
            if absent := [name for label, name in enumerate(CLASSES) if label not in labels]:
                raise Mistake(f"{root / self.name / split / absent[0]} has no readable JPEG.")
            splits[split] = Split(np.stack([pixels for _, pixels in own]), np.array(labels))
        return Decoded(splits, unreadable=len(files) - len(read))


def _pixels(path: Path) -> np.ndarray | None:
    try:
        with Image.open(path) as image:
            fits = image.size == (SIDE, SIDE)
            return np.asarray(image.convert("RGB")).transpose(2, 0, 1) if fits else None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
