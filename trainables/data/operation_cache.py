"""Costly images kept on disk one by one, as they are first asked for, for all trials to share."""

import hashlib
import math
import os
import zlib
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np
from filelock import FileLock
from torch.utils.data import get_worker_info

from trainables.data.cache import cache_folder

COMPUTED_AT_ONCE = 256
CHECK_BYTES = 4


def kept_rows(
    key: str, shape: tuple[int, ...], rows: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """uint8 images of this shape. Each has a checksum, so a hole or damage is computed anew."""
    path = cache_folder() / "operations" / hashlib.sha256(key.encode()).hexdigest()[:32]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    images, size = np.empty((len(rows), *shape), np.uint8), CHECK_BYTES + math.prod(shape)

    def read(place: int) -> bool:
        stored = os.pread(file.fileno(), size, int(rows[place]) * size)
        if intact := len(stored) == size and stored == _checked(stored[CHECK_BYTES:]):
            images[place] = np.frombuffer(stored, np.uint8, offset=CHECK_BYTES).reshape(shape)
        return intact

    # Read and not mapped, so that a set larger than memory never counts as this process's.
    with path.open("r+b", buffering=0) as file:
        absent = [place for place in range(len(rows)) if not read(place)]
        for start in range(0, len(absent), COMPUTED_AT_ONCE):
            # A trial's workers have different rows, so they need not wait for each other.
            with nullcontext() if get_worker_info() else FileLock(path.with_suffix(".lock")):
                if places := [p for p in absent[start : start + COMPUTED_AT_ONCE] if not read(p)]:
                    images[places] = compute(rows[places])
                for place in places:
                    stored = _checked(images[place].tobytes())
                    os.pwrite(file.fileno(), stored, int(rows[place]) * size)
    return images


def _checked(pixels: bytes) -> bytes:
    # Never 0, which is what a part of the file that was never written reads as.
    return (zlib.crc32(pixels) | 1).to_bytes(CHECK_BYTES) + pixels
