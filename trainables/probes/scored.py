"""Which pictures a probe scores, in words and as a count, for the plan."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from study import PreparedData, Scored
from study.spec.wording import some
from trainables.data.parts import View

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
    part, names = view.part, view.part.source.class_names(data)
    classes = np.unique(part.class_numbers(data))
    if labels is not None:
        classes = classes[np.isin(part.relabel(classes, data), list(labels))]
    name = data[part.source].name or part.source.name
    what = f"{SIDES.get(view.side, view.side)}{OF}{name}"
    if len(classes) < len(names):
        what += f" in class{'es' * (len(classes) > 1)} {some([names[c] for c in classes], NAMED)}"
    if view.side in ("train", "validation"):
        # These follow the training set, so cells of different sizes are not expected to agree.
        what += f", from a part of {part.size('train', data) + part.size('validation', data):,}"
    sizes = part.class_sizes(view.side, data) if sizes is None else sizes
    return Scored(what, sum(sizes[label] for label in classes.tolist()))


def together(each: Iterable[Scored]) -> dict[str, Scored]:
    """An evaluation's answer to `scored_on`. Pictures under several operations count once."""
    distinct = dict.fromkeys(each)
    by_side = defaultdict(list)
    for text in dict.fromkeys(scored.what for scored in distinct):
        side, _, name = text.partition(OF)
        by_side[side].append(name)
    what = " and ".join(side + OF + " and ".join(names) for side, names in by_side.items())
    return {"": Scored(what, sum(scored.count for scored in distinct))} if distinct else {}
