"""Picture files as arrays of one size."""

import io
import os
import re
import struct
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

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
DEEP_COLOUR = re.compile(r"\bRGB[AX]?;16[BLN]")
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation."""

Stored = Path | bytes | Image.Image

# Our own limit is lower than the one that Pillow warns of.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# These are about a camera's tags, and name no file.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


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
    return sorted(found, key=lambda path: path.parts)  # Paths' own order, much sooner.


def pictures_in(folder: Path) -> list[Path]:
    return list(filter(is_picture, files_in(folder)))


def read_picture(stored: Stored, side: int, resize: int) -> np.ndarray:
    """RGB, squeezed to `resize` a side and cropped to the middle `side`."""
    margin = (resize - side) // 2
    return squeezed(open_picture(stored), resize)[margin : margin + side, margin : margin + side]


def squeezed(picture: Image.Image, side: int) -> np.ndarray:
    return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR))


def read_unresized(stored: Stored, side: int) -> np.ndarray:
    """RGB, of a set whose pictures all have one size."""
    picture = open_picture(stored)
    if picture.size != (side, side):
        raise Unreadable(f"not {side} × {side}")
    return np.asarray(picture)


def open_picture(stored: Stored) -> Image.Image:
    """As a viewer shows it: upright, in 8-bit RGB, and on white where it is transparent."""
    return open_with_peak(stored, WHITE_OF_16_BITS)[0]


def open_with_peak(stored: Stored, white: int) -> tuple[Image.Image, int]:
    """Also its highest value if it has 16 bits, which `white` scales, and else 0."""
    try:
        with _opened(stored) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise Unreadable(TOO_LARGE)
            shown, peak = _in_8_bits(picture, stored, white)
            if (turn := _turn_of(picture)) is not None:
                shown = shown.transpose(turn)
            if shown.has_transparency_data:
                ground = Image.new("RGBA", shown.size, "white")
                shown = Image.alpha_composite(ground, shown.convert("RGBA"))
            return shown if shown.mode == "RGB" else shown.convert("RGB"), peak
    except (Unreadable, MemoryError):
        raise
    except Image.DecompressionBombError:
        raise Unreadable(TOO_LARGE) from None
    except UnidentifiedImageError:
        raise Unreadable("in no format that Pillow reads") from None
    except Exception as error:  # Pillow's decoders raise whatever a damaged file leads them to.
        raise Unreadable((getattr(error, "strerror", None) or "damaged").lower()) from None


def _opened(stored: Stored) -> AbstractContextManager[Any]:
    if isinstance(stored, Image.Image):
        return nullcontext(stored)
    return Image.open(io.BytesIO(stored) if isinstance(stored, bytes) else stored)


def _turn_of(picture: Image.Image) -> Image.Transpose | None:
    """Pillow's `exif_transpose` writes all tags back, and fails on any that a camera mistyped."""
    try:
        return TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return None


def _in_8_bits(picture: Image.Image, stored: Stored, white: int) -> tuple[Image.Image, int]:
    def scaled(values: np.ndarray) -> Image.Image:
        return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))

    tiles = () if picture is stored else getattr(picture, "tile", ())
    is_deep_colour = any(DEEP_COLOUR.search(str(tile.args)) for tile in tiles)
    picture.load()
    if picture.mode[0] in "IF":
        # Pillow's own conversion would clip at 255, and leave nearly every pixel white.
        values = np.asarray(picture)
        if picture.mode == "F" or values.min() < 0 or values.max() > WHITE_OF_16_BITS:
            raise Unreadable("of neither 8 nor 16 bits, so white is not defined")
        return scaled(values), int(values.max())
    if not is_deep_colour:
        return picture, 0
    values = (np.asarray(picture).astype(np.uint16) * 256 + _low_bytes(stored))[..., :3]
    if white == WHITE_OF_16_BITS:
        return picture, int(values.max())
    shown = scaled(values)
    if picture.mode == "RGBA":
        shown.putalpha(picture.getchannel("A"))
    return shown, int(values.max())


def _low_bytes(stored: Stored) -> np.ndarray:
    """Pillow keeps the high bytes of 16-bit colour. Told the other byte order, it keeps these."""
    with _opened(stored) as picture:
        for place, tile in enumerate(picture.tile):
            mode, *rest = [tile.args] if isinstance(tile.args, str) else tile.args
            swapped = mode[:-1] + ("L" if mode.endswith("B") else "B")
            picture.tile[place] = tile._replace(args=(swapped, *rest))
        return np.asarray(picture)
