"""Picture files as arrays of one size."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from study import Mistake
from trainables.parallel import in_parallel

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")


@dataclass(frozen=True)
class PictureFiles:
    """Acts as a uint8 array shaped (count, 3, side, side), and decodes the rows asked for."""

    paths: Sequence[Path]
    side: int
    resize: int

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.paths), 3, self.side, self.side

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        images = np.empty((len(rows), self.side, self.side, 3), np.uint8)

        def fill(place: int) -> None:
            path = self.paths[rows[place]]
            if (pixels := read_picture(path, self.side, self.resize)) is None:
                raise Mistake(f"{path} could be read at the launch, and now cannot.")
            images[place] = pixels

        in_parallel(fill, range(len(rows)))
        return images.transpose(0, 3, 1, 2)


def pictures_in(folder: Path) -> list[Path]:
    """At any depth, by name. Hidden files, such as those that macOS leaves, are not pictures."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(name.startswith((".", "__MACOSX")) for name in path.relative_to(folder).parts)
    )


def read_picture(path: Path, side: int, resize: int) -> np.ndarray | None:
    """RGB, squeezed to `resize` a side and cropped to the middle `side`. None if unreadable."""
    try:
        with Image.open(path) as stored:
            picture = ImageOps.exif_transpose(stored).convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    margin = (resize - side) // 2
    resized = np.asarray(picture.resize((resize, resize), Image.Resampling.BILINEAR))
    return resized[margin : margin + side, margin : margin + side]
