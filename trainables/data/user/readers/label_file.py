"""A file with a row for each picture, once it is settled what its columns are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from study import Mistake
from study.spec.wording import some
from study.store.text import Line, cell_at, checked_lines, find_column, tidy
from trainables.data.user.finding import Finder, home_of
from trainables.data.user.splits import split_in, splits_meant
from trainables.data.user.table import (
    SIGNS,
    UNLABELLED,
    NoLabels,
    Options,
    Picture,
    PictureTable,
    class_named,
    plain_value,
    table_of_files,
)

YES, NO = {"1", "true"}, {"0", "false", ""}


@dataclass
class Sheet:
    """A label file's cells, and the places of the columns that matter."""

    path: Path
    header: list[str]
    lines: list[Line]
    image: int
    headed: bool = True
    """If not, the columns are called 1, 2 and so on."""
    labels: Sequence[int] = ()
    """One column of labels, or one for each class, or none if the paths have the classes."""
    split: int | None = None
    signed: bool = False
    """Whether the label -1 is a class."""

    @property
    def others(self) -> list[int]:
        """The columns beside the pictures'."""
        return [n for n, heading in enumerate(self.header) if n != self.image and tidy(heading)]

    def place_of(self, heading: str) -> int | None:
        """A list with one other column and no header is called by its file's name."""
        if not self.headed and len(self.others) == 1 and heading == self.path.stem:
            return self.others[0]
        return find_column(self.header, [heading])

    def cells(self, place: int) -> Iterator[str]:
        """Without the rows that name no picture."""
        return (cell_at(cells, place) for _, cells in self.lines if cell_at(cells, self.image))

    def column(self, place: int) -> list[str]:
        return list(self.cells(place))

    @property
    def label_heading(self) -> str | None:
        return tidy(self.header[self.labels[0]]) if len(self.labels) == 1 and self.headed else None


def read_label_file(
    sheet: Sheet, finder: Finder, options: Options, split: str | None, alone: bool
) -> PictureTable:
    """`split` is the one in the file's name, which only helps to find pictures if it is `alone`."""
    rows, skipped = _rows(sheet, split or "train", options.attributes)
    paths = dict(zip(rows, finder.find(sheet.path, list(rows.values())), strict=True))
    found = {line: path for line, path in paths.items() if path}
    skipped |= {rows[line].name: "not found" for line in rows if line not in found}
    if not found:
        cause = next((f" The first, {name}, is {why}." for name, why in skipped.items()), "")
        raise NoLabels(
            f"{sheet.path} lists no usable picture.{cause} Paths start at {sheet.path.parent}."
        )
    homes = {line: home_of(path, rows[line].name) for line, path in found.items()}
    meant: dict[str, str | None] = {}
    if sheet.split is not None:
        meant = splits_meant((rows[line].split for line in found), options.splits, sheet.path)
        splits = {line: name for line in found if (name := meant[rows[line].split])}
    elif split and not alone:
        splits = dict.fromkeys(found, split)
    else:
        folders = homes if alone else {line: path.parent for line, path in found.items()}
        splits = _splits_of(folders, finder.top)
    pictures: dict[Path, Picture] = {}
    for line, name in splits.items():
        picture = rows[line]._replace(split=name, stored=found[line])
        add_once(pictures, found[line], picture, f"{sheet.path}, line {line}")
    table = table_of_files(pictures)
    table.skipped, table.notes = skipped, [_note(sheet, {*homes.values()}, finder.top)]
    table.split_names, table.classes = meant, SIGNS if sheet.signed else ()
    return table


def add_once(pictures: dict[Path, Picture], path: Path, picture: Picture, where: str) -> None:
    first = pictures.setdefault(path, picture)
    if (first.label, first.split) != (picture.label, picture.split):
        raise Mistake(f"{where}: {picture.name} is listed before, with another label or split.")


def tick(cell: str) -> str:
    return class_named(plain_value(cell.replace(",", "."))).lower()


def folder_of(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).parent.name


def _rows(
    sheet: Sheet, usual_split: str, attributes: Sequence[str]
) -> tuple[dict[int, Picture], dict[str, str]]:
    """By line, with their files still to be found, and why the others are skipped."""
    used = [sheet.image, *sheet.labels, *([] if sheet.split is None else [sheet.split])]
    places = {name: place for name in attributes if (place := sheet.place_of(name)) is not None}
    rows, skipped = {}, {}
    for line, cells in checked_lines(sheet.path, sheet.header, sheet.lines, used):
        name, labels = cell_at(cells, sheet.image), _labels_in(sheet, cells)
        if not name:
            skipped[f"line {line}"] = "without a path"
        elif len(labels) != 1:
            skipped[name] = "with several labels" if labels else UNLABELLED
        else:
            split = usual_split if sheet.split is None else plain_value(cell_at(cells, sheet.split))
            values = {heading: plain_value(cell_at(cells, n)) for heading, n in places.items()}
            rows[line] = Picture(name, labels[0], split, Path(name), values)
    return rows, skipped


def _labels_in(sheet: Sheet, cells: list[str]) -> list[str]:
    if len(sheet.labels) > 1:
        ticked = (tidy(sheet.header[n]) for n in sheet.labels if tick(cell_at(cells, n)) in YES)
        # Roboflow gives the pictures of no class a column too.
        return [name for name in ticked if name != "Unlabeled"]
    name = cell_at(cells, sheet.image)
    cell = cell_at(cells, sheet.labels[0]) if sheet.labels else folder_of(name)
    return [label] if (label := class_named(cell, signed=sheet.signed)) else []


def _splits_of(folders: dict[int, Path], top: Path) -> dict[int, str]:
    """By line. All is for training, unless each picture is in a split, and not all in one."""
    inside = (folder for folder in set(folders.values()) if folder.is_relative_to(top))
    named = {f: split for f in inside if (split := split_in(f.relative_to(top).as_posix()))}
    if named.keys() != set(folders.values()) or not {"train"} < set(named.values()):
        return dict.fromkeys(folders, "train")
    return {line: named[folder] for line, folder in folders.items()}


def _note(sheet: Sheet, homes: set[Path], top: Path) -> str:
    if len(sheet.labels) == 1:
        source = f"its column {tidy(sheet.header[sheet.labels[0]])!r}"
    else:
        source = "a column for each class" if sheet.labels else "the folders in its paths"
    below = (home for home in homes - {top, sheet.path.parent} if home.is_relative_to(top))
    folders = sorted(home.relative_to(top).as_posix() for home in below)
    where = f", found in {some(folders, 3)}" if folders else ""
    name, image = sheet.path.relative_to(top).as_posix(), tidy(sheet.header[sheet.image])
    return (
        f"{name}: pictures are named in its column {image!r}{where}, and labels come from {source}."
    )
