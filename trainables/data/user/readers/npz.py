"""NumPy archives, with arrays such as MedMNIST's `train_images` or Keras's `x_train`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from study import Mistake
from trainables.data.user.readers.dataset import as_picture
from trainables.data.user.readers.shards import Shard, column_of
from trainables.data.user.splits import SPLITS, one_name_a_split
from trainables.data.user.table import IMAGE_COLUMNS, LABEL_COLUMNS, Options

SPLIT_WORD = re.compile(rf"(?:^|_)({'|'.join(SPLITS)})(?:_|$)", re.IGNORECASE)


def npz_shards(path: Path, usual_split: str, options: Options) -> list[Shard]:
    """An array's name, less its split, is the name of a column."""
    keys: dict[str, dict[str, str]] = defaultdict(dict)
    for key in _loaded(path):
        split = found[1] if (found := SPLIT_WORD.search(key)) else ""
        keys[split][SPLIT_WORD.sub("", key)] = key
    splits = one_name_a_split(keys, str(path)) or {"": usual_split}
    return [_shard(path, name, splits[name], keys[name], options) for name in splits]


def _shard(path: Path, name: str, split: str, keys: dict[str, str], options: Options) -> Shard:
    where, columns = f"{path.name} {name}".strip(), list(keys)
    images = options.image_column and [options.image_column]
    labels = options.label_column and [options.label_column]
    image = column_of(where, columns, images or ("images", "x", *IMAGE_COLUMNS), "image_column")
    label = column_of(where, columns, labels or ("labels", "y", *LABEL_COLUMNS), "label_column")

    def column(name: str) -> np.ndarray:
        array, count = _loaded(path, keys[name]), len(_loaded(path, keys[label]))
        if len(array) != count:
            raise Mistake(f"{keys[name]} has {len(array):,} rows, and {keys[label]} {count:,}.")
        return array

    def values(name: str) -> list[Any]:
        array = column(name)
        array = array.astype(str) if array.dtype.kind == "S" else array
        return (array[:, 0] if array.shape[1:] == (1,) else array).tolist()

    def pictures(name: str) -> Iterator[Image.Image]:
        array = column(name)
        if array.ndim == 4 and array.shape[1] in (1, 3) and array.shape[3] > 4:
            array = array.transpose(0, 2, 3, 1)
        return map(as_picture, array)

    return Shard(where, split, columns, image, label, values, pictures)


def _loaded(path: Path, key: str | None = None) -> Any:
    """One array, or the names of all. Pickled objects are refused, since they can run code."""
    try:
        with np.load(path) as archive:
            return archive.files if key is None else np.atleast_1d(archive[key])
    except Exception as error:  # Each layer of the format has its own.
        raise Mistake(
            f"{path} cannot be read as NumPy arrays of numbers or text: {error}"
        ) from None
