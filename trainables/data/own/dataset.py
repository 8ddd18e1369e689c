"""Datasets in torchvision's style, whose items are an image and a label."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np
import torch
from PIL import Image

from study import Mistake
from study.errors import unknown
from trainables.data.own.listing import (
    SPLITS,
    UNLABELLED,
    Listing,
    Picture,
    class_named,
    declared_classes,
    split_named,
)

READ_TWICE = 16


def list_datasets(given: Any) -> Listing:
    sets = {}
    for name, dataset in (given if isinstance(given, Mapping) else {"train": given}).items():
        if (split := split_named(name)) is None:
            raise unknown("split", name, SPLITS)
        if not isinstance(dataset, Sized) or not hasattr(dataset, "__getitem__"):
            raise Mistake(f"a Dataset needs a length and items by index, unlike {dataset!r}.")
        sets[split] = dataset
    # Each by its own names: ImageFolder shifts the labels of a split that lacks a class.
    names = {split: declared_classes(getattr(own, "classes", ())) for split, own in sets.items()}
    skipped: dict[str, str] = {}
    return Listing(
        (one for split in sets for one in _pictures(split, sets[split], names[split], skipped)),
        {split for split, dataset in sets.items() if len(dataset)},
        classes=max(names.values(), key=len, default=()),
        skipped=skipped,
    )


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
            yield Picture(name, split, label, picture)
        else:
            skipped[name] = UNLABELLED


def _item(item: Any, classes: Sequence[str]) -> tuple[Image.Image, str]:
    if isinstance(item, Mapping) and {"image", "label"} <= item.keys():
        item = (item["image"], item["label"])
    if not isinstance(item, tuple | list) or len(item) < 2:
        raise Mistake(f"each item must be an image and its label, not {type(item).__name__}.")
    image, label = item[:2]
    label = label.item() if getattr(label, "ndim", None) == 0 else label
    if not isinstance(label, int | float | str | None):
        raise Mistake(f"a label must be one number or text, not {type(label).__name__}.")
    return _as_picture(image), class_named(label, classes)


def _as_picture(image: Any) -> Image.Image:
    from torchvision.transforms.v2.functional import to_pil_image

    if isinstance(image, Image.Image):
        return image.copy()
    if not isinstance(image, torch.Tensor | np.ndarray):
        raise Mistake(f"an image must be Pillow's, a tensor or an array, not {type(image)}.")
    values = np.asarray(image)
    if values.dtype.kind == "f":
        if not 0 <= values.min() <= values.max() <= 1:
            raise Mistake("pixels must be uint8, or floats from 0 to 1. Leave out Normalize.")
        values = (values * 255).round().astype(np.uint8)
    return to_pil_image(torch.from_numpy(values) if torch.is_tensor(image) else values)
