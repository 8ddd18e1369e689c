"""Lists that each tell a part: one has the labels, another the splits, a third the ids."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from study import Mistake
from study.spec.wording import some
from study.store import text
from study.store.text import cell_at, find_column
from trainables.data.pictures import SUFFIXES as PICTURES
from trainables.data.user.finding import Finder
from trainables.data.user.layout.columns import split_place
from trainables.data.user.layout.sheets import read_sheet
from trainables.data.user.readers.label_file import Sheet
from trainables.data.user.splits import split_of_table, splits_meant
from trainables.data.user.table import Options, Picture, PictureTable, plain_value


class Sheets:
    """Text files, by their paths from the top: each split into cells, or with its fault."""

    def __init__(self, names: Iterable[str], finder: Finder, options: Options) -> None:
        self.finder, self.options, self.names = finder, options, list(dict.fromkeys(names))
        self.read: dict[str, Sheet] = {}
        self.faults: dict[str, Mistake] = {}
        self.index_of: dict[str, str] = {}
        """For a list that names pictures by an id, the list that gives each id's file."""
        for name in self.names:
            try:
                self.read[name] = read_sheet(finder.top / name, options, finder)
            except Mistake as fault:
                self.faults[name] = fault
        self._join_by_ids()
        self.splits = {
            name: place
            for name, sheet in self.read.items()
            if (place := split_place(sheet, options)) is not None
        }
        self.split_lists = [name for name in self.splits if len(self.read[name].others) == 1]
        """Those that have nothing else."""

    def cells(self, name: str, place: int) -> dict[Path, str]:
        sheet, split = self.read[name], split_of_table(name) or "train"
        rows = [Picture(cell, "", split, Path(cell)) for cell in sheet.column(sheet.image)]
        paths = self.finder.find(sheet.path, rows)
        return {p: plain_value(v) for p, v in zip(paths, sheet.column(place), strict=True) if p}

    def add_splits(self, table: PictureTable, names: list[str]) -> None:
        """From these files, to a table that has no splits."""
        listed = self._merged("splits", {name: self.splits[name] for name in names}, table)
        if not listed:
            return
        where = some(names, 3)
        table.split_names = splits_meant(listed.values(), self.options.splits, where)
        rows = []
        for path, row in table.by_file.items():
            if path not in listed:
                table.skipped[row.name] = f"not in {where}"
            elif split := table.split_names[listed[path]]:
                rows.append(row._replace(split=split))
        table.rows, table.splits = rows, {row.split for row in rows}
        table.notes.append(f"The splits come from {where}.")

    def add_attribute(self, table: PictureTable, attribute: str) -> None:
        """To the pictures whose own row lacks it."""
        if all(attribute in row.attributes for row in table.rows):
            return
        places = {name: sheet.place_of(attribute) for name, sheet in self.read.items()}
        having = {name: place for name, place in places.items() if place is not None}
        if not having:
            columns = [s.header[n] for s in self.read.values() if s.headed for n in s.others]
            raise Mistake(
                f"no table in {self.finder.top} has the column {attribute!r}. "
                f"They have {some([*dict.fromkeys(columns)], 12) or 'no headings'}."
            )
        listed = self._merged(f"values of {attribute}", having, table)
        table.rows = [
            row._replace(attributes={attribute: listed.get(path, ""), **row.attributes})
            for path, row in table.by_file.items()
        ]

    def _merged(self, what: str, places: Mapping[str, int], table: PictureTable) -> dict[Path, str]:
        merged, rows = dict[Path, str](), table.by_file
        for name, place in places.items():
            for path, value in self.cells(name, place).items():
                if path in rows and merged.setdefault(path, value) != value:
                    raise Mistake(
                        f"{some([*places], 4)} give {rows[path].name} different {what}. Keep one."
                    )
        return merged

    def _join_by_ids(self) -> None:
        """As in CUB, whose images.txt has an id and a path, and its other lists an id alone."""
        indices = {name: sheet for name, sheet in self.read.items() if _is_index(sheet)}
        for name in self.names:
            # Where pictures are called 1.png and so on, an id seems to name one.
            sheet = self.read.get(name)
            if not indices or (sheet and not "".join(sheet.column(sheet.image)).isdecimal()):
                continue
            fitting = {
                index: joined
                for index in indices
                if (joined := _by_ids(self.finder.top / name, indices[index]))
            }
            if len(fitting) == 1:
                self.index_of[name], self.read[name] = fitting.popitem()
                self.faults.pop(name, None)


def _is_index(sheet: Sheet) -> bool:
    ids, names = sheet.column(0), sheet.column(sheet.image)
    is_path = bool(names) and names[0].lower().endswith(PICTURES)
    return is_path and sheet.image > 0 and len(set(ids)) == len(ids)


def _by_ids(path: Path, index: Sheet) -> Sheet | None:
    """The file with names in place of the ids in its first column, if it lists most, each once."""
    names = dict(zip(index.column(0), index.column(index.image), strict=True))
    try:
        content = text.read_text(path) if path.parent == index.path.parent else ""
    except Mistake:
        return None
    for delimiter in (*text.DELIMITERS, " "):
        split = text.first_lines(text.split_lines(path, content, delimiter), 2 * len(names))
        lines = [(n, cells) for n, cells in split if len(cells) > 1 and cell_at(cells, 0)]
        rows = [
            (n, [names[key], *row[1:]]) for n, row in lines if (key := cell_at(row, 0)) in names
        ]
        if not len(names) / 2 < len(rows) == len({cells[0] for _, cells in rows}):
            continue
        above = [cells for n, cells in lines if n < rows[0][0] and len(cells) == len(rows[0][1])]
        numbered = [f"{n + 1}" for n in range(len(rows[0][1]))]
        sheet = Sheet(path, numbered, rows, 0, headed=False)
        if not index.headed:
            return sheet if len(index.header) == 2 else None
        if above and find_column(above[-1][:1], index.header[:1]) == 0:
            return replace(sheet, header=above[-1], headed=True)
    return None
