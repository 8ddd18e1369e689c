"""Lists that each tell a part: one has the labels, another the splits, a third the ids."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from study import Mistake
from study.spec.wording import some
from study.store import text
from study.store.text import NotText, cell_at, find_column, read_text
from trainables.data.pictures import SUFFIXES
from trainables.data.user.finding import Finder
from trainables.data.user.layout.columns import split_place
from trainables.data.user.layout.sheets import read_sheet
from trainables.data.user.readers.label_file import Sheet
from trainables.data.user.readers.paths import matching
from trainables.data.user.splits import (
    SPLIT_COLUMNS,
    lists_splits,
    split_of_table,
    splits_meant,
    words_of,
)
from trainables.data.user.table import Options, Picture, PictureTable, plain_value


class Lists:
    """Text files, by their paths from the top: each split into cells, or with its fault."""

    def __init__(
        self, names: Iterable[str], finder: Finder, options: Options, given: str = ""
    ) -> None:
        """The file that was `given` as the set has its labels, whatever it is called."""
        self.top, self.finder, self.options = finder.top, finder, options
        self.sheets: dict[str, Sheet] = {}
        self.faults: dict[str, Mistake] = {}
        self.index_of: dict[str, str] = {}
        """For a list that names pictures by an id, the list that gives each id's file."""
        for name in dict.fromkeys(names):
            try:
                self.sheets[name] = read_sheet(self.top / name, options, finder)
            except Mistake as fault:
                self.faults[name] = fault
        self._named_for_splits = [
            name for name in (*self.faults, *self.sheets) if lists_splits(name)
        ]
        # Where pictures are called 1.png and so on, an id seems to name one.
        numbers = [n for n, s in self.sheets.items() if "".join(s.column(s.image)).isdecimal()]
        for name in [*self.faults, *numbers]:
            tried = {index: _by_ids(self.top / name, sheet) for index, sheet in self.sheets.items()}
            if len(fitting := {index: sheet for index, sheet in tried.items() if sheet}) == 1:
                self.index_of[name], self.sheets[name] = fitting.popitem()
                self.faults.pop(name, None)
        for name, sheet in self.sheets.items():
            sheet.split = split_place(sheet, options, has_labels=name == given)
        self.with_splits = [name for name, sheet in self.sheets.items() if sheet.split is not None]
        self.only_splits = [n for n in self.with_splits if len(self.sheets[n].others) == 1]

    def completed(self, table: PictureTable, split_lists: list[str]) -> PictureTable:
        """With the splits and attributes that lie elsewhere than its labels."""
        if split_lists and table.splits == {"train"} and not table.split_names:
            self._add_splits(table, split_lists)
        for name in self._named_for_splits if table.splits == {"train"} else ():
            if not table.split_names and _has_no_rows(self.top / name):
                raise Mistake(f"{self.top / name} gives no picture a split. Fill it, or remove it.")
        layout = self.options.layout or ""
        if names := {*re.findall(r"\{(\w+)\}", layout)} - {"label", "split"}:
            fields = matching(self.top, list(table.by_file), layout)
            for name in sorted(names):
                _add_attribute(table, name, {path: found[name] for path, found in fields.items()})
        for name in self.options.attributes:
            if not all(name in row.attributes for row in table.rows):
                _add_attribute(table, name, self._column(name, table))
        return table

    def cells(self, name: str, place: int) -> dict[Path, str]:
        sheet, split = self.sheets[name], split_of_table(name) or "train"
        rows = [Picture(cell, "", split, Path(cell)) for cell in sheet.column(sheet.image)]
        paths = self.finder.find(sheet.path, rows)
        return {p: plain_value(v) for p, v in zip(paths, sheet.column(place), strict=True) if p}

    def _add_splits(self, table: PictureTable, names: list[str]) -> None:
        listed = self._merged("splits", {name: self.sheets[name].split for name in names}, table)
        if not listed:
            return
        where, rows = some(names, 3), []
        table.split_names = splits_meant(listed.values(), self.options.splits, where)
        for path, row in table.by_file.items():
            if path not in listed:
                table.skipped[row.name] = f"not in {where}"
            elif split := table.split_names[listed[path]]:
                rows.append(row._replace(split=split))
        table.rows, table.splits = rows, {row.split for row in rows}
        table.notes.append(f"The splits come from {where}.")

    def _column(self, heading: str, table: PictureTable) -> dict[Path, str]:
        places = {name: sheet.place_of(heading) for name, sheet in self.sheets.items()}
        if set(places.values()) <= {None}:
            columns = [s.header[n] for s in self.sheets.values() if s.headed for n in s.others]
            raise Mistake(
                f"no table in {self.top} has the column {heading!r}. "
                f"They have {some([*dict.fromkeys(columns)], 12) or 'no headings'}."
            )
        return self._merged(f"values of {heading}", places, table)

    def _merged(
        self, what: str, places: Mapping[str, int | None], table: PictureTable
    ) -> dict[Path, str]:
        merged, rows = dict[Path, str](), table.by_file
        having = {name: place for name, place in places.items() if place is not None}
        for name, place in having.items():
            for path, value in self.cells(name, place).items():
                if path in rows and merged.setdefault(path, value) != value:
                    files = some([*having], 4)
                    raise Mistake(f"{files} give {rows[path].name} different {what}. Keep one.")
        return merged


def _by_ids(path: Path, index: Sheet) -> Sheet | None:
    """The file with paths in place of the ids in its first column, if it has most, each once.

    `index` gives each id's path, as CUB's images.txt does.
    """
    if not index.image or path.parent != index.path.parent:
        return None
    ids, paths = index.column(0), index.column(index.image)
    names = dict(zip(ids, paths, strict=True))
    if not 0 < len(ids) == len(names) or not paths[0].lower().endswith(SUFFIXES):
        return None
    try:
        content = re.sub(r" +(?=[\r\n]|$)", "", read_text(path))
    except Mistake:
        return None
    for delimiter in (*text.DELIMITERS, " "):
        split = text.first_lines(text.split_lines(path, content, delimiter), 3 * len(ids))
        lines = [(n, cell_at(cells, 0), cells) for n, cells in split if len(cells) > 1]
        rows = [(n, [names[key], *cells[1:]]) for n, key, cells in lines if key and key in names]
        if not len(ids) / 2 < len(rows) == len({cells[0] for _, cells in rows}):
            continue
        sheet = Sheet(path, [f"{n + 1}" for n in range(len(rows[0][1]))], rows, 0, headed=False)
        if not index.headed:
            return sheet if len(index.header) == 2 else None
        for _, key, cells in lines[: text.LINES_BEFORE_HEADER]:
            if find_column([key], index.header[:1]) == 0:
                return replace(sheet, header=cells, headed=True)
    return None


def _has_no_rows(path: Path) -> bool:
    """It is empty, or only a header."""
    with suppress(NotText):
        content = read_text(path).strip()
        return not content or (
            "\n" not in content and bool({*SPLIT_COLUMNS} & {*words_of(content)})
        )
    return False


def _add_attribute(table: PictureTable, name: str, values: Mapping[Path, str]) -> None:
    """To the pictures whose own row lacks it."""
    table.rows = [
        row._replace(attributes={name: values.get(path, ""), **row.attributes})
        for path, row in table.by_file.items()
    ]
