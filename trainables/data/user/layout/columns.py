"""Which columns of a label file have the labels and the split."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from study.spec.wording import some
from study.store.text import find_column, tidy
from trainables.data.user.readers.label_file import NO, YES, Sheet, folder_of, tick
from trainables.data.user.splits import (
    SPLIT_COLUMNS,
    SPLITS,
    lists_splits,
    may_be_splits,
    split_column,
)
from trainables.data.user.table import LABEL_COLUMNS, NoLabels, Options, are_signs, class_named

LEAST_WITH_ONE_TICK = 0.8


def settle_columns(
    sheet: Sheet, options: Options, classes: Collection[str] = (), heading: str | None = None
) -> Sheet:
    """A file of test pictures may hold anything, so it is told training's classes and heading."""
    if options.label_column or (heading and sheet.headed):
        names = [options.label_column] if options.label_column else [f"{heading}", *LABEL_COLUMNS]
        if not (labels := [n for n in map(sheet.place_of, names) if n is not None][:1]):
            header = ", ".join(sheet.header)
            raise NoLabels(f"{sheet.path} has no column {names[0]!r}, only {header}.")
    else:
        labels = _label_columns(sheet, options, classes)
    signed = len(labels) == 1 and are_signs({*sheet.cells(labels[0]), *classes, *options.classes})
    return replace(sheet, labels=labels, signed=signed)


def split_place(sheet: Sheet, options: Options, has_labels: bool) -> int | None:
    """A file with the usual headings is read by its headings, and another by its values too."""
    label = sheet.place_of(options.label_column) if options.label_column else None
    others = [place for place in sheet.others if place != label]
    header = [heading if n in others else "" for n, heading in enumerate(sheet.header)]
    if (place := split_column(header, sheet.column, options)) is not None:
        return place
    usual = options.image_headings, options.label_headings
    if all(find_column(sheet.header, names) is not None for names in usual):
        return None
    if len(sheet.others) == len(others) == 1 and not has_labels and lists_splits(sheet.path.name):
        return others[0] if may_be_splits(sheet.column(others[0]), options) else None
    if find_column(sheet.header, SPLIT_COLUMNS) is not None:
        return None
    return next((place for place in others if _names_splits(sheet.cells(place))), None)


def possible_labels(sheet: Sheet, options: Options) -> dict[int, list[str]]:
    """The cells of each column that has no other use."""
    used = sheet.split, *map(sheet.place_of, options.attributes)
    return {
        place: values
        for place in sheet.others
        if place not in used and any(values := sheet.column(place)) and not _names_splits(values)
        # An id before the path.
        if not (place < sheet.image and len(set(values)) == len(values) > 2 and values[0].isdigit())
    }


def _label_columns(sheet: Sheet, options: Options, classes: Collection[str]) -> list[int]:
    others = possible_labels(sheet, options)
    if len(others) > 1:
        others = {place: values for place, values in others.items() if not _counts_rows(values)}
    ticks = _ticks_by_row(list(others.values())) if sheet.headed else []
    usual = find_column(sheet.header, LABEL_COLUMNS)
    # A class may be called `label` or `target`.
    if usual is not None and not (len(others) > 2 and set(ticks) == {1}):
        return [usual]
    if ticks and ticks.count(1) >= LEAST_WITH_ONE_TICK * len(ticks):
        return list(others)
    if not others:
        if len({folder_of(name) for name in sheet.column(sheet.image)}) > 1:
            return []
        raise NoLabels(f"{sheet.path} names pictures, but has no labels.")
    likely = [n for n, cells in others.items() if {*map(class_named, cells)} <= {*classes, ""}]
    if len(likely) == 1:
        return likely
    # Captions and measurements seldom repeat.
    repeats = all(len({*cells}) <= len(cells) / 2 for cells in others.values())
    if len(others) == 1 and (repeats or not sheet.headed):
        return list(others)
    choices = [
        f"{tidy(sheet.header[place])!r} (such as {max(cells[:9])[:20]!r})"
        for place, cells in others.items()
    ]
    several = sum(number > 1 for number in ticks)
    cause = f"{several:,} pictures have several classes" if several else "no column is called label"
    raise NoLabels(f"In {sheet.path}, {cause}. Give label_column= one of {some(choices, 12)}.")


def _names_splits(values: Iterable[str]) -> bool:
    return all(value.lower() in SPLITS for value in values)


def _counts_rows(values: list[str]) -> bool:
    numbers = [f"{n}" for n in range(len(values) + 1)]
    return len(values) > 2 and values in (numbers[:-1], numbers[1:])


def _ticks_by_row(columns: Sequence[Sequence[str]]) -> list[int]:
    """Empty unless there are several columns, and all say only yes or no."""
    if len(columns) < 2 or any({*map(tick, set(cells))} - YES - NO for cells in columns):
        return []
    return [sum(tick(cell) in YES for cell in row) for row in zip(*columns, strict=True)]
