"""notMNIST (Yaroslav Bulatov), from its official archives or their unpacked folders."""

import sys
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

import numpy as np

from study import Mistake
from trainables.data.cache import Decoded, Split
from trainables.data.downloads import Download
from trainables.data.pictures import Unreadable, is_litter, read_unresized
from trainables.data.source import Source

SITE = "http://yaroslavvb.com/upload/notMNIST/"
# The copy that TensorFlow's course material uses.
MIRROR = "https://commondatastorage.googleapis.com/books1000/"
MD5 = {"small": "c9890a473a9769fda4bdf314aaf500dd", "large": "70a95b805ecfb6592c48e196df7c1499"}
LETTERS = list("ABCDEFGHIJ")
SIDE = 28


@dataclass(frozen=True)
class NotMNIST(Source):
    """The letters A to J in many fonts, at 28 px. It downloads by itself."""

    size: Literal["small", "large"] = "large"

    @property
    def name(self) -> str:
        return f"notMNIST_{self.size}"

    def files(self, root: Path) -> list[Path]:
        unpacked = sorted(filter(_is_letter, (root / self.name).glob("*/*")))
        return unpacked or [self._archive(root)]

    def decode(self, root: Path) -> Decoded:
        if sys.stderr.isatty():
            print(f"Decoding {self.name}, once.", file=sys.stderr)
        read, skipped = {}, {}
        for path, content in self._contents(root):
            try:
                read[path.parts[-2:]] = read_unresized(content, SIDE)[..., 0].copy()
            except Unreadable as why:
                skipped["/".join(path.parts[-2:])] = str(why)
        # Sorted by name, so that an archive and its unpacked folder are the same data.
        images = {name: read[name] for name in sorted(read)}
        if absent := sorted(set(LETTERS) - {letter for letter, _ in images}):
            raise Mistake(f"{root / self.name} has no readable image of {', '.join(absent)}.")
        labels = np.array([LETTERS.index(letter) for letter, _ in images])
        split = Split(np.stack(list(images.values()))[:, None], labels)
        return Decoded({"train": split}, dict(sorted(skipped.items())))

    def _contents(self, root: Path) -> Iterator[tuple[PurePath, bytes]]:
        files, archive = self.files(root), self._archive(root)
        if files != [archive]:
            yield from ((path, path.read_bytes()) for path in files)
            return
        try:
            with tarfile.open(archive) as members:
                for member in members:
                    path = PurePath(member.name)
                    if (
                        member.isfile()
                        and _is_letter(path)
                        and (file := members.extractfile(member))
                    ):
                        yield path, file.read()
        except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise Mistake(
                f"{archive} cannot be read ({cause}). Delete it, and a launch downloads it."
            ) from None

    def _archive(self, root: Path) -> Path:
        return root / f"{self.name}.tar.gz"

    def downloads(self, root: Path) -> list[Download]:
        archive = self._archive(root)
        if archive.is_file() or any(map(_is_letter, (root / self.name).glob("*/*"))):
            return []
        return [
            Download((SITE + archive.name, MIRROR + archive.name), archive, f"md5:{MD5[self.size]}")
        ]


def _is_letter(path: PurePath) -> bool:
    is_png = path.suffix.lower() == ".png" and not is_litter(path.name)
    return is_png and path.parent.name in LETTERS
