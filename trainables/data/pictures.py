"""Picture files as arrays of one size."""

import io
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from study import Mistake
from trainables.parallel import in_parallel

# Pillow cannot read HEIC. It is listed so that such files are named, and not passed over.
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".webp", ".avif", ".heic"),
    *(".heif", ".tif", ".tiff", ".jp2", ".ppm", ".pgm", ".pbm"),
)
LITTER = ("__MACOSX", "__pycache__", "@eaDir", "Thumbs.db", "desktop.ini")
MOST_PIXELS = 80_000_000
TOO_LARGE = f"over the limit of {MOST_PIXELS // 10**6} megapixels"
WHITE_OF_16_BITS = 2**16 - 1

Stored = Path | bytes | Image.Image

# Our own limit is lower than the one that Pillow warns of.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Unreadable(Exception):
    """Says why, in a few words."""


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
            try:
                images[place] = read_picture(path, self.side, self.resize)
            except Unreadable as why:
                raise Mistake(f"{path} could be read at the launch, and is now {why}.") from None

        in_parallel(fill, range(len(rows)))
        return images.transpose(0, 3, 1, 2)


def is_litter(name: str) -> bool:
    """What systems and tools leave among pictures."""
    return name.startswith(".") or name in LITTER


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not is_litter(path.name)


def folders_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.is_dir() and not is_litter(path.name))


def files_in(folder: Path) -> list[Path]:
    """At any depth and through links, by name, without litter."""
    found, entered = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A link may lead back up.
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not is_litter(name))
        found += [Path(parent, name) for name in names if not is_litter(name)]
    return sorted(found)


def pictures_in(folder: Path) -> list[Path]:
    return list(filter(is_picture, files_in(folder)))


def read_picture(stored: Stored, side: int, resize: int) -> np.ndarray:
    """RGB, squeezed to `resize` a side and cropped to the middle `side`."""
    margin = (resize - side) // 2
    resized = np.asarray(open_picture(stored).resize((resize, resize), Image.Resampling.BILINEAR))
    return resized[margin : margin + side, margin : margin + side]


def read_unresized(stored: Stored, side: int) -> np.ndarray:
    """RGB, of a set whose pictures all have one size."""
    picture = open_picture(stored)
    if picture.size != (side, side):
        raise Unreadable(f"not {side} × {side}")
    return np.asarray(picture)


def open_picture(stored: Stored) -> Image.Image:
    """As a viewer shows it: upright, in 8-bit RGB, and on white where it is transparent."""
    try:
        if isinstance(stored, Image.Image):
            return _as_shown(stored)
        with Image.open(io.BytesIO(stored) if isinstance(stored, bytes) else stored) as picture:
            return _as_shown(picture)
    except Image.DecompressionBombError:
        raise Unreadable(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise Unreadable("in no format that Pillow reads") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise Unreadable((getattr(error, "strerror", None) or "damaged").lower()) from None


def _as_shown(picture: Image.Image) -> Image.Image:
    if picture.width * picture.height > MOST_PIXELS:
        raise Unreadable(TOO_LARGE)
    picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":
        # Pillow's own conversion would clip at 255, and leave nearly every pixel white.
        values = np.asarray(picture)
        if picture.mode == "F" or values.min() < 0 or values.max() > WHITE_OF_16_BITS:
            raise Unreadable("of neither 8 nor 16 bits, so white is not defined")
        picture = Image.fromarray((values * (255 / WHITE_OF_16_BITS)).round().astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
