"""Which pictures a probe scores or a training takes, in words and as a count, for the plan."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from study import PreparedData, Scored
from study.spec.wording import count, some
from trainables.data.leaks import in_several
from trainables.data.parts import Part, View

NAMED = 5
OF = " pictures of "
SIDES = {"train": "training", "all": "training and validation"}


def scored_in(
    view: View,
    data: PreparedData,
    labels: Collection[int] | None = None,
    sizes: Counter[int] | None = None,
) -> Scored:
    """Only the pictures that get these `labels`. `sizes`, by class, replace the view's own."""
    part = view.part
    classes = np.unique(part.class_numbers(data))
    if labels is not None:
        classes = classes[np.isin(part.relabel(classes, data), list(labels))]
    what = f"{SIDES.get(view.side, view.side)}{OF}{_named(part, classes.tolist(), data)}"
    if view.side in ("train", "validation"):
        # These follow the training set, so cells of different sizes are not expected to agree.
        what += f", from a part of {part.size('train', data) + part.size('validation', data):,}"
    sizes = part.class_sizes(view.side, data) if sizes is None else sizes
    return Scored(what, sum(sizes[label] for label in classes.tolist()))


def trained_in(parts: Sequence[Part], data: PreparedData) -> str:
    texts = [
        f"{size:,}{' held-out' * part.held_out}{OF}{_named(part, part.class_numbers(data), data)}"
        + (f" under {' '.join(map(str, part.operations))}" if part.operations else "")
        for part in parts
        if (size := part.size("train", data))
    ]
    shared = in_several(parts, data) if len(texts) > 1 else 0
    return " + ".join(texts) + (f" (the parts share {count(shared, 'picture')})" if shared else "")


def _named(part: Part, classes: Sequence[int], data: PreparedData) -> str:
    text, names = data[part.source].name or part.source.name, part.source.class_names(data)
    if len(classes) < len(names):
        text += f" in class{'es' * (len(classes) > 1)} {some([names[c] for c in classes], NAMED)}"
    return f"{text} where {part.condition}" if part.where else text


def together(each: Iterable[Scored]) -> dict[str, Scored]:
    """An evaluation's answer to `scored_on`. Pictures under several operations count once."""
    distinct = dict.fromkeys(each)
    by_side = defaultdict(list)
    for text in dict.fromkeys(scored.what for scored in distinct):
        side, _, name = text.partition(OF)
        by_side[side].append(name)
    what = " and ".join(side + OF + " and ".join(names) for side, names in by_side.items())
    return {"": Scored(what, sum(scored.count for scored in distinct))} if distinct else {}
