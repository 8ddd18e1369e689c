"""Which of the text files in a folder have labels, and for which split."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from study import Mistake
from study.spec.wording import some
from trainables.data.user.finding import Finder
from trainables.data.user.layout.columns import settle_columns
from trainables.data.user.layout.joins import Lists
from trainables.data.user.layout.sheets import SUFFIXES
from trainables.data.user.readers.label_file import add_once, read_label_file
from trainables.data.user.splits import SPLITS, split_of_table
from trainables.data.user.table import NoLabels, Options, Picture, PictureTable, table_of_files

NO_TABLE = re.compile(r"submission|readme|licen[cs]e", re.IGNORECASE)
MOST_TRIED = 40
"""Some formats keep a text file for each picture."""


class LabelFiles(Lists):
    """Those of a folder's lists that may have labels: each read, or with its fault."""

    def __init__(
        self, files: Sequence[Path], finder: Finder, options: Options, classes: Collection[str]
    ) -> None:
        named = tables_among(finder.top, files, options.tables)
        super().__init__([*named, *tables_among(finder.top, files)], finder, options)
        self.names = [name for name in named if name not in self.only_splits]
        self.split_lists = [name for name in self.only_splits if name in named] or self.only_splits
        self.tables: dict[str, PictureTable] = {}
        self.faults = {name: fault for name, fault in self.faults.items() if name in named}
        heading, classes = None, set(classes)
        # Training first, which shows what a label looks like.
        readable = (name for name in self.names if name in self.sheets)
        for name in sorted(readable, key=lambda n: (is_held_out(n), not split_of_table(n))):
            told = (classes, heading) if is_held_out(name) else ((), None)
            try:
                sheet = self.sheets[name] = settle_columns(self.sheets[name], options, *told)
                table = read_label_file(sheet, finder, options, split_of_table(name), alone=False)
                # A contest fills in a placeholder for the labels that it keeps secret.
                if len(table.labels) == 1 and split_of_table(name) == "test" and not options.tables:
                    raise NoLabels(f"{name} gives every picture the label {min(table.labels)!r}.")
            except Mistake as fault:
                self.faults[name] = fault
                continue
            self.tables[name] = table
            if not is_held_out(name):
                heading, classes = heading or sheet.label_heading, classes | table.labels
        # Of two lists that an id joins, one has the labels.
        for name, index in self.index_of.items():
            for first, second in (index, name), (name, index):
                if first in self.tables and self.sheets[first].labels:
                    self.tables.pop(second, None)
                    self.faults.pop(second, None)

    def joined(self, in_folders: dict[Path, Picture]) -> PictureTable:
        """Class folders supply the splits that no file does, if the classes match."""
        chosen = list(self.tables) if self.options.tables else self._one_a_split()
        # The file that came furthest has the fault to tell of.
        for name in sorted(self.faults, key=lambda name: isinstance(self.faults[name], NoLabels)):
            if not chosen or self._was_needed(name):
                raise self.faults[name]
        pictures: dict[Path, Picture] = {}
        for name in chosen:
            for path, picture in self.tables[name].by_file.items():
                add_once(pictures, path, picture, str(self.top / name))
        covered = {picture.split for picture in pictures.values()}
        trained = {picture.label for picture in pictures.values() if picture.split == "train"}
        if not trained or trained & {picture.label for picture in in_folders.values()}:
            pictures = {
                p: row for p, row in in_folders.items() if row.split not in covered
            } | pictures
        table = table_of_files(pictures)
        for name in chosen:
            table.skipped |= self.tables[name].skipped
            table.notes += self.tables[name].notes
            table.split_names |= self.tables[name].split_names
            table.classes = table.classes or self.tables[name].classes
        explained = [name for name in self.faults if split_of_table(name)]
        table.notes += [f"Not used: {self.faults[name]}" for name in explained]
        if unused := [name for name in self.names if name not in (*chosen, *explained)]:
            table.notes.append(f"Not used for labels: {some(unused, 6)}.")
        return table

    def _was_needed(self, name: str) -> bool:
        """Then its fault stops the launch."""
        split, column = split_of_table(name), self.options.label_column
        if self.options.tables and not is_held_out(name):
            return True
        if isinstance(self.faults[name], NoLabels):
            return bool(column) and split == "train" and all(map(is_held_out, self.tables))
        return bool(split or column)

    def _one_a_split(self) -> list[str]:
        """`train.csv` wins over `train_noisy.csv`, and both over `all.csv`."""
        chosen = []
        for split in dict.fromkeys(SPLITS.values()):
            rivals = [name for name in self.tables if split_of_table(name) == split]
            if split == "train" and not rivals:
                rivals = [name for name in self.tables if not split_of_table(name)]
            rivals = [name for name in rivals if Path(name).stem.lower() in SPLITS] or rivals
            if len(rivals) > 1:
                raise Mistake(
                    f"{self.top} has several tables of {split} pictures: {some(rivals, 6)}. "
                    f'Say which to read, as with tables="{rivals[0]}". A * takes all that fit.'
                )
            chosen += rivals
        return chosen


def is_held_out(name: str) -> bool:
    return split_of_table(name) in ("validation", "test")


def tables_among(top: Path, files: Sequence[Path], pattern: str | None = None) -> list[str]:
    names = [f.relative_to(top).as_posix() for f in files if f.suffix.lower() in SUFFIXES]
    if pattern is None:
        crowds = Counter(Path(name).parent for name in names)
        few = (name for name in names if crowds[Path(name).parent] <= MOST_TRIED)
        likely = (name for name in few if not NO_TABLE.search(Path(name).name))
        return sorted(likely, key=lambda name: name.count("/"))[:MOST_TRIED]
    if fitting := [name for name in names if name == pattern or fnmatchcase(name, pattern)]:
        return fitting
    raise Mistake(f"no table in {top} fits tables={pattern!r}. It has {some(names, 6) or 'none'}.")
