"""One table of pictures and their labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from study import Mistake
from study.spec.wording import some
from study.store.text import find_column, rows_by_role, tidy
from trainables.data.own.contents import UNLABELLED, Columns, NoLabels, Picture, class_named
from trainables.data.own.finding import Finder, Wanted, home_of
from trainables.data.own.sheets import Sheet, read_sheet
from trainables.data.own.splits import (
    SPLIT_COLUMNS,
    SPLITS,
    split_called,
    split_column,
    split_in,
    split_of_table,
)

YES, NO = {"1", "true"}, {"0", "false", ""}
LEAST_WITH_ONE_TICK = 0.8


@dataclass
class Listed:
    pictures: dict[Path, Picture]
    skipped: dict[str, str]
    note: str
    heading: str | None
    """Of its labels, if they are in one column under a header."""


def read_table(
    table: Path,
    finder: Finder,
    columns: Columns,
    alone: bool,
    known: Collection[str] = (),
    heading: str | None = None,
) -> Listed:
    """A table that is given `alone` is for training, whatever its name.

    A table of test pictures may hold anything but labels, so it is told the training classes, as
    `known`, and their `heading`.
    """
    sheet = read_sheet(table, columns, finder)
    if heading and not columns.label and sheet.headed:
        labels = _one_column(sheet, (heading, *columns.labels))
    else:
        labels = _label_columns(sheet, columns, known)
    roles = {"image": sheet.image, **{f"{place}": place for place in labels}}
    split_roles = _split_roles(sheet, columns, labels)
    rows = list(rows_by_role(table, sheet.header, sheet.lines, roles | split_roles))
    given = split_column({name: [row[name] for _, row in rows] for name in split_roles})
    named = split_of_table(table.relative_to(finder.top).as_posix())
    wanted, skipped = {}, {}
    for (line, row), split in zip(rows, given or [named or "train"] * len(rows), strict=True):
        name, own = row["image"], _labels_in(sheet, row, labels)
        if not name:
            skipped[f"line {line}"] = "without a path"
        elif len(own) != 1:
            skipped[name] = "with several labels" if own else UNLABELLED
        else:
            wanted[line] = Wanted(name, own[0], SPLITS.get(split.lower(), split))
    paths = dict(zip(wanted, finder.find(table, list(wanted.values())), strict=True))
    found = {line: path for line, path in paths.items() if path}
    skipped |= {wanted[line].name: "not found" for line in wanted if line not in found}
    if not found:
        cause = next((f" The first, {name}, is {why}." for name, why in skipped.items()), "")
        raise NoLabels(f"{table} lists no usable picture.{cause} Paths start at {table.parent}.")
    homes = {line: home_of(path, wanted[line].name) for line, path in found.items()}
    if given:
        splits = {line: split_called(wanted[line].split, f"{table}, line {line}") for line in found}
    elif named and not alone:
        splits = dict.fromkeys(found, named)
    else:
        folders = homes if alone else {line: path.parent for line, path in found.items()}
        splits = _splits_of(folders, finder.top)
    pictures: dict[Path, Picture] = {}
    for line, path in found.items():
        picture = Picture(wanted[line].name, splits[line], wanted[line].label, path)
        add_once(pictures, path, picture, f"{table}, line {line}")
    one = tidy(sheet.header[labels[0]]) if len(labels) == 1 and sheet.headed else None
    return Listed(pictures, skipped, _note(sheet, labels, {*homes.values()}, finder.top), one)


def add_once(pictures: dict[Path, Picture], path: Path, picture: Picture, where: str) -> None:
    if pictures.setdefault(path, picture)._replace(name=picture.name) != picture:
        raise Mistake(f"{where}: {picture.name} is listed before, with another label or split.")


def _one_column(sheet: Sheet, names: Sequence[str]) -> list[int]:
    if (place := find_column(sheet.header, names)) is not None:
        return [place]
    raise NoLabels(f"{sheet.path} has no column {names[0]!r}, only {', '.join(sheet.header)}.")


def _label_columns(sheet: Sheet, columns: Columns, known: Collection[str]) -> list[int]:
    """One column of labels, or one for each class, or none if the paths have the classes."""
    if columns.label:
        return _one_column(sheet, columns.labels)
    others = {
        place: values
        for place, heading in enumerate(sheet.header)
        if place != sheet.image and tidy(heading) and any(values := sheet.column(place))
        if not _names_splits(values)
    }
    if len(others) > 1:
        others = {place: own for place, own in others.items() if not _counts_rows(own)}
    ticks = _ticks_by_row(list(others.values())) if sheet.headed else []
    usual = find_column(sheet.header, columns.labels)
    # A class may be called `label` or `target`.
    if usual is not None and not (len(others) > 2 and set(ticks) == {1}):
        return [usual]
    several = sum(number > 1 for number in ticks)
    if ticks and ticks.count(1) >= LEAST_WITH_ONE_TICK * len(ticks):
        return list(others)
    if not others and len({_folder_of(name) for name in sheet.column(sheet.image)}) > 1:
        return []
    likely = [n for n, own in others.items() if {*map(class_named, own)} <= {*known, ""}]
    if len(likely) == 1:
        return likely
    # Captions and measurements seldom repeat.
    repeats = all(len({*own}) <= len(own) / 2 for own in others.values())
    if len(others) == 1 and (repeats or not sheet.headed):
        return list(others)
    if not others:
        raise NoLabels(f"{sheet.path} names pictures, but has no labels.")
    choices = [
        f"{tidy(sheet.header[n])!r} (such as {max(own[:9])[:20]!r})" for n, own in others.items()
    ]
    cause = f"{several:,} pictures have several classes" if several else "no column is called label"
    raise NoLabels(f"In {sheet.path}, {cause}. Give label_column= one of {some(choices, 12)}.")


def _names_splits(values: Sequence[str]) -> bool:
    return {value.lower() for value in values} <= SPLITS.keys()


def _counts_rows(values: list[str]) -> bool:
    numbers = [f"{n}" for n in range(len(values) + 1)]
    return len(values) > 2 and values in (numbers[:-1], numbers[1:])


def _ticks_by_row(columns: Sequence[Sequence[str]]) -> list[int]:
    """Empty unless there are several columns, and all say only yes or no."""
    if len(columns) < 2 or any({*map(_tick, set(own))} - YES - NO for own in columns):
        return []
    return [sum(_tick(cell) in YES for cell in row) for row in zip(*columns, strict=True)]


def _tick(cell: str) -> str:
    return class_named(cell.replace(",", ".")).lower()


def _folder_of(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).parent.name


def _labels_in(sheet: Sheet, row: dict[str, str], places: Sequence[int]) -> list[str]:
    if len(places) > 1:
        ticked = (tidy(sheet.header[n]) for n in places if _tick(row[f"{n}"]) in YES)
        # Roboflow gives the pictures of no class a column too.
        return [name for name in ticked if name != "Unlabeled"]
    label = class_named(row[f"{places[0]}"] if places else _folder_of(row["image"]))
    return [label] if label else []


def _split_roles(sheet: Sheet, columns: Columns, labels: Sequence[int]) -> dict[str, int]:
    """A table with the usual headings is read by its headings, and another by its values too."""
    places = {name: find_column(sheet.header, [name]) for name in SPLIT_COLUMNS}
    roles = {name: place for name, place in places.items() if place is not None}
    usual = columns.images, columns.labels
    if roles or all(find_column(sheet.header, own) is not None for own in usual):
        return roles
    others = (place for place in range(len(sheet.header)) if place not in labels)
    return next(({"split": place} for place in others if _names_splits(sheet.column(place))), {})


def _splits_of(folders: dict[int, Path], top: Path) -> dict[int, str]:
    """By line. All is for training, unless each picture is in a split, and not all in one."""
    inside = (folder for folder in set(folders.values()) if folder.is_relative_to(top))
    named = {own: split for own in inside if (split := split_in(own.relative_to(top).as_posix()))}
    if named.keys() != set(folders.values()) or not {"train"} < set(named.values()):
        return dict.fromkeys(folders, "train")
    return {line: named[folder] for line, folder in folders.items()}


def _note(sheet: Sheet, labels: Sequence[int], homes: set[Path], top: Path) -> str:
    if len(labels) == 1:
        source = f"its column {tidy(sheet.header[labels[0]])!r}"
    else:
        source = "a column for each class" if labels else "the folders in its paths"
    below = (home for home in homes - {top, sheet.path.parent} if home.is_relative_to(top))
    folders = sorted(home.relative_to(top).as_posix() for home in below)
    where = f", found in {some(folders, 3)}" if folders else ""
    name, image = sheet.path.relative_to(top).as_posix(), tidy(sheet.header[sheet.image])
    return (
        f"{name}: pictures are named in its column {image!r}{where}, and labels come from {source}."
    )
