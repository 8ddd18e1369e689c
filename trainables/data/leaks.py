"""How the pictures that a metric is measured on stand to those that were trained on."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from study import Overlap, Prepared, PreparedData
from trainables.data.cache import pixels_part
from trainables.data.imagenet import Stylized
from trainables.data.parts import Part, Side, View
from trainables.data.pictures import PictureFiles
from trainables.data.planted import Planted
from trainables.data.source import Source


def overlap(views: Sequence[View], trained: Sequence[Part], data: PreparedData) -> Overlap:
    known = np.concatenate([_pictures(part, "train", data[part.source]) for part in trained])
    trained = [part for part in dict.fromkeys(trained) if part.size("train", data)]
    untrained = next(filter(None, (_untrained(view, trained, data) for view in views)), "")
    # A view of the side "train" says what it is.
    others = (view for view in dict.fromkeys(views) if view.side != "train")
    scored = (_pictures(view.part, view.side, data[view.part.source]) for view in others)
    return Overlap(sum(int(np.isin(each, known).sum()) for each in scored), untrained)


def in_several(parts: Sequence[Part], data: PreparedData) -> int:
    """How many of the first seed's training pictures lie in more than one part."""
    each = [np.unique(_pictures(part, "train", data[part.source])) for part in parts]
    return int((np.unique(np.concatenate(each), return_counts=True)[1] > 1).sum())


def _untrained(view: View, trained: Sequence[Part], data: PreparedData) -> str:
    """Judged by all that the parts may draw, so that the answer is the same at every seed."""
    source = view.part.source
    if view.side == "test":
        return f"test pictures of {source.name}"
    if not (same := [part for part in trained if _origin(part, data) == _origin(view.part, data)]):
        return source.name
    parts = [view.part, *same]
    names = sorted({name for part in parts for name in dict(part.where)})
    by = ["label"] * any(part.classes is not None for part in parts) + names

    def groups(part: Part, side: Side) -> set[tuple[str, ...]]:
        split = part.split(side, data)
        labels = part.labels_where(split, data)
        columns = {k: v for p in parts for k, v in p.source.open(data)[split].attributes.items()}
        columns["label"] = np.array(source.class_names(data))[labels]
        taken = np.isin(labels, part.class_numbers(data))
        return set(zip(*(columns.get(name, labels)[taken].tolist() for name in by), strict=True))

    if by and (new := groups(view.part, view.side).difference(*(groups(p, "train") for p in same))):
        pairs = zip(by, min(new), strict=True)
        return f"{source.name} where {' and '.join(f'{name} is {value}' for name, value in pairs)}"
    return ""


def _origin(part: Part, data: PreparedData) -> Hashable:
    """Another name or other attributes make no other source. A cue or a style does."""
    is_changed = isinstance(part.source, Planted | Stylized)
    return part.source if is_changed else pixels_part(data[part.source].fingerprint)


@functools.lru_cache(maxsize=256)
def _pictures(part: Part, side: Side, prepared: Prepared) -> np.ndarray:
    """A number for each of the first seed's pictures, which its copies share."""
    data: PreparedData = {part.source: prepared}
    source, plain = part.source, prepared
    if isinstance(source, Planted):
        source, plain = source.source, prepared.details
    return _hashes(source, part.split(side, data), plain)[part.draw(side, 0, data)]


@functools.cache
def _hashes(source: Source, split: str, prepared: Prepared) -> np.ndarray:
    """Of the pixels, or of the paths where those would have to be decoded."""
    images: Any = source.open({source: prepared})[split].images
    each = images.paths if isinstance(images, PictureFiles) else map(bytes, np.asarray(images))
    return np.fromiter(map(hash, each), np.int64)
