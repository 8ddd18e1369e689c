"""Datasets in torchvision's style, whose items are an image and a label."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import chain
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import Subset

from study import Mistake
from study.spec.errors import unknown
from study.store.text import find_column
from trainables.data.user.splits import SPLITS
from trainables.data.user.table import (
    IMAGE_COLUMNS,
    LABEL_COLUMNS,
    UNLABELLED,
    Picture,
    PictureTable,
    class_named,
    declared_classes,
)

READ_TWICE = 16


def read_datasets(given: Any) -> PictureTable:
    sets: dict[str, Any] = {}
    for name, dataset in (given if isinstance(given, Mapping) else {"train": given}).items():
        if not isinstance(dataset, Sized) or not hasattr(dataset, "__getitem__"):
            raise Mistake(f"a Dataset needs a length and items by index, unlike {dataset!r}.")
        if (split := SPLITS.get(str(name).strip().lower())) is None:
            raise unknown("split", name, SPLITS)
        if sets.setdefault(split, dataset) is not dataset:
            raise Mistake(f"it has several {split} sets among {', '.join(given)}. Keep one.")
    # Each by its own names: ImageFolder shifts the labels of a split that lacks a class.
    declared = {split: _classes_of(dataset) for split, dataset in sets.items()}
    classes = max(declared.values(), key=len, default=[])
    skipped: dict[str, str] = {}
    pictures = {s: _pictures(s, sets[s], declared[s] or classes, skipped) for s in sets}
    firsts = {split: first for split, rows in pictures.items() if (first := next(rows, None))}
    every = (one for split, first in firsts.items() for one in chain([first], pictures[split]))
    return PictureTable(every, set(firsts), classes=classes, skipped=skipped)


def _classes_of(dataset: Any) -> list[str]:
    if isinstance(dataset, Subset):
        return _classes_of(dataset.dataset)
    if getattr(dataset, "target_transform", None):
        return []  # Its labels are no longer places in its list of classes.
    return declared_classes(getattr(dataset, "classes", ()))


def _pictures(
    split: str, dataset: Any, classes: Sequence[str], skipped: dict[str, str]
) -> Iterator[Picture]:
    for index in range(len(dataset)):
        name = f"{split} item {index}"
        try:
            picture, label = _item(dataset[index], classes)
        except OSError as error:
            skipped[name] = str(error)
            continue
        if index < READ_TWICE and picture != _item(dataset[index], classes)[0]:
            raise Mistake(
                f"{name} differs each time that it is read. Leave out random transforms: each "
                "picture is read once, and augmenting is a Method's job."
            )
        if label:
            yield Picture(name, label, split, picture)
        else:
            skipped[name] = UNLABELLED


def _item(item: Any, classes: Sequence[str]) -> tuple[Image.Image, str]:
    if isinstance(item, Mapping):
        places = (find_column(map(str, item), names) for names in (IMAGE_COLUMNS, LABEL_COLUMNS))
        item = [[*item.values()][place] for place in places if place is not None]
    if not isinstance(item, tuple | list) or len(item) < 2:
        raise Mistake("each item must be an image and its label, as a pair or a dict.")
    image, label = item[:2]
    if (
        isinstance(label, torch.Tensor | np.ndarray | np.generic)
        and np.size(np.asarray(label)) == 1
    ):
        label = label.item()
    if not isinstance(label, int | float | str | None):
        raise Mistake(f"a label must be one number or text, not {type(label).__name__}.")
    return as_picture(image), class_named(label, classes)


def as_picture(image: Any) -> Image.Image:
    if isinstance(image, Image.Image):
        return image.copy()
    values = np.asarray(image)
    if values.dtype.kind == "f" and 0 <= values.min() <= values.max() <= 1:
        values = (values * 255).round().astype(np.uint8)
    if values.dtype != np.uint8:
        raise Mistake("pixels must be uint8, or floats from 0 to 1. Leave out Normalize.")
    if values.ndim == 3 and torch.is_tensor(image):
        values = values.transpose(1, 2, 0)
    if values.ndim not in (2, 3) or np.atleast_3d(values).shape[2] > 4:
        raise Mistake(
            "an image must be flat, with a tensor's channels first and an array's last, but one "
            f"is shaped {tuple(image.shape)}."
        )
    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)
