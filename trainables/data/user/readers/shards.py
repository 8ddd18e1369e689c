"""Files that hold the pictures themselves, in a column beside the labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from study import Mistake
from study.store.text import find_column
from trainables.data.pictures import Stored
from trainables.data.user.splits import split_column, splits_meant
from trainables.data.user.table import (
    SIGNS,
    UNLABELLED,
    Options,
    Picture,
    PictureTable,
    are_signs,
    class_named,
    plain_value,
)


@dataclass
class Shard:
    name: str
    split: str
    """For the rows that name none."""
    columns: Sequence[str]
    image: str
    label: str
    values: Callable[[str], list[Any]]
    pictures: Callable[[str], Iterator[Stored | None]]
    classes: Sequence[str] = ()


def read_shards(shards: Sequence[Shard], options: Options) -> PictureTable:
    """The labels are read at once, and the pictures as they are asked for."""
    first, labels = shards[0], [shard.values(shard.label) for shard in shards]
    if len({tuple(shard.classes) for shard in shards}) > 1:
        raise Mistake("its files declare different classes. Give one set's folder.")
    if any(isinstance(label, list | dict) for each in labels for label in each):
        raise Mistake(f"{first.label!r} must hold one label for each picture.")
    signed = not first.classes and are_signs(label for each in labels for label in each)
    table = PictureTable([], set(), classes=SIGNS if signed else first.classes)
    named = [_split_values(shard, options) for shard in shards]
    table.split_names = splits_meant(
        [x for each in named for x in each], options.splits, first.name
    )
    rows = []
    for shard, each, names in zip(shards, labels, named, strict=True):
        splits = [table.split_names[name] for name in names] or [shard.split] * len(each)
        classes = [class_named(label, first.classes, signed) for label in each]
        table.splits |= {s for s, label in zip(splits, classes, strict=True) if s and label}
        others = [
            shard.values(column_of(shard.name, shard.columns, [a])) for a in options.attributes
        ]
        rows.append(list(zip(classes, splits, *others, strict=True)))

    def pictures() -> Iterator[Picture]:
        for shard, listed in zip(shards, rows, strict=True):
            for row, stored in enumerate(shard.pictures(shard.image)):
                (label, split, *values), name = listed[row], f"{shard.name} row {row}"
                attributes = dict(zip(options.attributes, map(plain_value, values), strict=True))
                if not label or stored is None:
                    table.skipped[name] = "without a picture's bytes" if label else UNLABELLED
                elif split:
                    yield Picture(name, label, split, stored, attributes)

    table.rows = pictures()
    table.notes = [f"Pictures are in the column {first.image!r}, and labels in {first.label!r}."]
    return table


def column_of(where: str, columns: Sequence[str], wanted: Sequence[str], option: str = "") -> str:
    if (place := find_column(columns, wanted)) is None:
        advice = f" Name yours with {option}=." if option else ""
        raise Mistake(f"{where} has no column {wanted[0]!r}, only {', '.join(columns)}.{advice}")
    return columns[place]


def _split_values(shard: Shard, options: Options) -> list[str]:
    columns = [name for name in shard.columns if name not in (shard.image, shard.label)]
    place = split_column(columns, lambda n: map(plain_value, shard.values(columns[n])), options)
    return [] if place is None else list(map(plain_value, shard.values(columns[place])))
