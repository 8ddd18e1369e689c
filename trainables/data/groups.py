"""Groups of pictures: each is one combination of the values of some attributes."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice, product

import numpy as np

from study import PreparedData
from study.spec.errors import require, unknown
from trainables.data.parts import Part, Side

Attributes = Mapping[str, np.ndarray]
Group = tuple[str | int, ...]
LABEL = "label"
NAMED = 3


def attribute_names(given: str | Sequence[str], subject: str, least: int = 1) -> tuple[str, ...]:
    names = tuple(given) if isinstance(given, list | tuple) else (given,)
    fits = len(names) >= least and all(isinstance(name, str) for name in names)
    require(fits, subject, 'names of attributes, as in ("label", "place")', given)
    return tuple(dict.fromkeys(names))


def attributes_of(parts: Sequence[Part], side: Side, seed: int, data: PreparedData) -> Attributes:
    """The label, and the attributes that all parts have, in the order of `load_images`."""
    each = []
    for part in parts:
        split, rows = part.source.open(data)[part.split(side, data)], part.draw(side, seed, data)
        labels = part.relabel(np.asarray(split.labels[rows], np.int64), data)
        each.append({name: v[rows] for name, v in split.attributes.items()} | {LABEL: labels})
    shared = (name for name in each[0] if all(name in columns for columns in each))
    return {name: np.concatenate([columns[name] for columns in each]) for name in shared}


def groups_of(attributes: Attributes, by: Sequence[str]) -> tuple[list[Group], np.ndarray]:
    """The groups that have pictures, in order, and each picture's place among them."""
    if absent := [name for name in by if name not in attributes]:
        raise unknown("attribute", absent[0], attributes)
    pictures = list(zip(*(attributes[name].tolist() for name in by), strict=True))
    places = {group: place for place, group in enumerate(sorted(set(pictures)))}
    return list(places), np.array([places[group] for group in pictures], np.int64)


class GroupNames:
    """All groups that some parts could have, with pictures or without, and what they are called."""

    def __init__(self, parts: Sequence[Part], by: Sequence[str], data: PreparedData) -> None:
        self._by, self._classes = by, dict[str | int, str]()
        values: dict[str, set[str | int]] = {name: set() for name in by}
        for part in parts:
            numbers, names = part.class_numbers(data), part.source.class_names(data)
            for label in part.relabel(np.array(numbers), data).tolist():
                self._classes.setdefault(label, names[label - part.label_offset])
            for split, name in product(part.source.open(data).values(), by):
                found = np.unique(split.attributes.get(name, [])).tolist()
                taken = dict(part.where).get(name)
                values[name] |= {value for value in found if not taken or str(value) in taken}  # type: ignore[operator]
        values[LABEL] = set(self._classes)
        self.values = [sorted(values[name], key=lambda v: (type(v) is str, v)) for name in by]

    def of_values(self, group: Group) -> list[str]:
        pairs = zip(self._by, group, strict=True)
        return [self._classes[value] if name == LABEL else str(value) for name, value in pairs]

    def __call__(self, group: Group) -> str:
        return ", ".join(map("=".join, zip(self._by, self.of_values(group), strict=True)))


def groups_in_words(
    parts: Sequence[Part], side: Side, by: Sequence[str], data: PreparedData
) -> str:
    """For the plan: how many the first seed draws, the smallest, and those with no pictures."""
    groups, places = groups_of(attributes_of(parts, side, 0, data), by)
    named, sizes, present = GroupNames(parts, by, data), np.bincount(places), set(groups)
    text = f"in {len(groups):,} groups; the smallest is ({named(groups[sizes.argmin()])}), with"
    text += f" {sizes.min():,}"
    if empty := math.prod(map(len, named.values)) - len(groups):
        first = islice((group for group in product(*named.values) if group not in present), NAMED)
        text += f"; none is in {', '.join(f'({named(group)})' for group in first)}"
        text += f" or {empty - NAMED:,} more" if empty > NAMED else ""
    return text


def balanced_draw(places: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As many as there are, from each group alike. A group is used up before any repeats."""
    members = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])
    counts = np.bincount(np.resize(random.permutation(len(members)), len(places)))
    drawn = [
        np.resize(random.permutation(rows), n) for rows, n in zip(members, counts, strict=True)
    ]
    return random.permutation(np.concatenate(drawn))
