"""MNIST and CIFAR-10, in torchvision's layout and through its readers.

torchvision takes seconds to import, so only downloading and decoding do that.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from study import Mistake, PreparedData
from trainables.data.cache import Decoded, Split, stacked
from trainables.data.cifar_jpeg import CLASSES, CIFAR10Jpeg
from trainables.data.downloads import Download
from trainables.data.source import Source

MNIST_FILES = [
    f"{split}-{part}-ubyte"
    for split in ("train", "t10k")
    for part in ("images-idx3", "labels-idx1")
]
CIFAR_FOLDER = "cifar-10-batches-py"
CIFAR_ARCHIVE = "cifar-10-python.tar.gz"


@dataclass(frozen=True)
class MNIST(Source):
    """MNIST: 70,000 handwritten digits, at 28 px. It downloads by itself."""

    name = "MNIST"

    def files(self, root: Path) -> list[Path]:
        unpacked = [root / "MNIST" / "raw" / name for name in MNIST_FILES]
        return [path if path.is_file() else path.with_suffix(".gz") for path in unpacked]

    def decode(self, root: Path) -> Decoded:
        from torchvision.datasets.mnist import read_image_file, read_label_file

        arrays = []
        for path, read in zip(
            self.files(root), [read_image_file, read_label_file] * 2, strict=True
        ):
            with _unpacked(path) as folder:
                arrays.append(read(str(folder / path.stem)).numpy())
        train_images, train_labels, test_images, test_labels = arrays
        if (len(train_images), len(test_images)) != (len(train_labels), len(test_labels)):
            raise Mistake(f"the images and the labels in {root / 'MNIST'} differ in number.")
        return Decoded(
            {
                "train": Split(train_images[:, None], train_labels),
                "test": Split(test_images[:, None], test_labels),
            }
        )

    def downloads(self, root: Path) -> list[Download]:
        absent = [path for path in self.files(root) if not path.is_file()]
        if not absent:
            return []
        from torchvision.datasets import MNIST as Official

        md5s, mirrors = dict(Official.resources), Official.mirrors
        return [Download([m + p.name for m in mirrors], p, f"md5:{md5s[p.name]}") for p in absent]


@dataclass(frozen=True)
class CIFAR10(Source):
    """CIFAR-10: 60,000 photographs of ten classes, at 32 px. It downloads by itself."""

    name = "CIFAR-10"

    stand_ins = (CIFAR10Jpeg(),)

    def class_names(self, data: PreparedData) -> tuple[str, ...]:
        return CLASSES

    def files(self, root: Path) -> list[Path]:
        return sorted((root / CIFAR_FOLDER).glob("*batch*")) or [root / CIFAR_ARCHIVE]

    def decode(self, root: Path) -> Decoded:
        from torchvision.datasets import CIFAR10 as Official

        archive = root / CIFAR_ARCHIVE
        with _unpacked(archive if self.files(root) == [archive] else root / CIFAR_FOLDER) as folder:
            sets = {name: Official(folder, train=name == "train") for name in ("train", "test")}
        return Decoded({n: stacked(part.data, part.targets) for n, part in sets.items()})

    def downloads(self, root: Path) -> list[Download]:
        if self.files(root)[0].exists():
            return []
        from torchvision.datasets import CIFAR10 as Official

        return [Download((Official.url,), root / CIFAR_ARCHIVE, f"md5:{Official.tgz_md5}")]


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """The folder in which the path's content lies unpacked. The data folder may be read-only."""
    from torchvision.datasets.utils import extract_archive

    try:
        with tempfile.TemporaryDirectory() as scratch:
            if path.suffix == ".gz":
                extract_archive(path, scratch)
            yield Path(scratch) if path.suffix == ".gz" else path.parent
    except Exception as error:  # torchvision's readers raise whatever damage leads them to.
        raise Mistake(
            f"{path} cannot be read ({error}). Delete it, and a launch downloads it."
        ) from None
