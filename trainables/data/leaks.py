"""How the pictures that a metric is measured on stand to those that were trained on."""

import functools
from collections.abc import Hashable, Sequence

import numpy as np

from study import Overlap, Prepared, PreparedData
from trainables.data.cache import pixels_part
from trainables.data.parts import Part, Side, View
from trainables.data.pictures import PictureFiles


def overlap(views: Sequence[View], trained: Sequence[Part], data: PreparedData) -> Overlap:
    trained = [part for part in dict.fromkeys(trained) if part.size("train", data)]
    untrained = next(filter(None, (_untrained(view, trained, data) for view in views)), "")
    count = 0
    # A view of the side "train" says what it is.
    for view in (view for view in dict.fromkeys(views) if view.side != "train"):
        seen = np.zeros(view.part.size(view.side, data), bool)
        for part in trained:
            by_content = _pixels(part, data) != _pixels(view.part, data)
            seen |= np.isin(
                _pictures(view.part, view.side, data[view.part.source], by_content),
                _pictures(part, "train", data[part.source], by_content),
            )
        count += int(seen.sum())
    return Overlap(count, untrained)


def in_several(parts: Sequence[Part], data: PreparedData) -> int:
    """How many of the first seed's training pictures lie in more than one part."""
    each = [_pictures(part, "train", data[part.source], by_content=False) for part in parts]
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
    """Another name or other attributes make no other source. Another cue or strength does."""
    return part.source if hasattr(part.source, "unplanted") else _pixels(part, data)


def _pixels(part: Part, data: PreparedData) -> str:
    return pixels_part(data[part.source].fingerprint)


@functools.lru_cache(maxsize=256)
def _pictures(part: Part, side: Side, prepared: Prepared, by_content: bool) -> np.ndarray:
    """A number for each of the first seed's pictures: of its place in the source, or its pixels."""
    data: PreparedData = {part.source: prepared}
    split, rows = part.split(side, data), part.draw(side, 0, data)
    images = part.source.open(data)[split].images
    images = getattr(images, "plain", images)  # Without a planted cue.
    if by_content and isinstance(images, PictureFiles):
        return np.array([hash(images.paths[row]) for row in rows], np.int64)
    if by_content and isinstance(images, np.ndarray):
        return np.array([hash(images[row].tobytes()) for row in rows], np.int64)
    return rows + hash((_pixels(part, data), split)) // 2
