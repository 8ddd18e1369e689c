"""From the names in a table to picture files."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from study import Mistake
from study.store.text import tidy
from trainables.data.pictures import SUFFIXES
from trainables.data.user.splits import SPLITS, split_in
from trainables.data.user.table import Picture

Key = tuple[str, ...]


class Finder:
    """A name may lack its suffix or its first folders, or start with another machine's."""

    def __init__(self, top: Path, pictures: Callable[[], Sequence[Path]], only: bool) -> None:
        """With `only`, no file but those of `pictures` is found."""
        self.top, self.pictures = top, pictures
        self.probed: dict[str, bool] = {}
        self._allowed = set(pictures()) if only else None

    def knows(self, name: str, folder: Path) -> bool:
        is_path = name.lower().endswith(SUFFIXES)
        return bool((is_path and self._exact(name, folder)) or self._candidates(name, folder))

    def find(self, table: Path, rows: Sequence[Picture]) -> list[Path | None]:
        exact = [self._exact(row.name, table.parent) for row in rows]
        if exact.count(None) <= len(rows) / 2:
            return exact
        found: list[Path | None] = []
        won, lost = set(), set()
        for row, path in zip(rows, exact, strict=True):
            rivals = self._candidates(row.name, table.parent)
            found.append(path := path or self._best(table, row, rivals))
            if path and len(rivals) > 1:
                won.add(home_of(path, row.name))
                lost |= {home_of(rival, row.name) for rival in rivals}
        # If train/7.png is missing, test/7.png must not get its label.
        lost -= won
        return [
            None if path is None or home_of(path, row.name) in lost else path
            for row, path in zip(rows, found, strict=True)
        ]

    def _best(self, table: Path, row: Picture, rivals: Sequence[Path]) -> Path | None:
        split = SPLITS.get(row.split.lower(), row.split)
        signs: list[Callable[[Path], bool]] = [
            lambda path: path.is_relative_to(table.parent),
            lambda path: split_in(path.parent.relative_to(self.top).as_posix()) == split,
            lambda path: tidy(path.parent.name) == row.label,
            lambda path: _parts(row.name)[-1] in (path.name, path.stem),
        ]
        for sign in signs:
            if len(rivals) > 1:
                rivals = list(filter(sign, rivals)) or rivals
        if len(rivals) > 1:
            first, second = (path.relative_to(self.top) for path in rivals[:2])
            layout = first.parent / f"*{first.suffix * (first.parent == second.parent)}"
            raise Mistake(
                f"In {table}, {row.name} could be {first} or {second}. Say which pictures are "
                f'meant, as with layout="{layout.as_posix()}".'
            )
        return rivals[0] if rivals else None

    def _exact(self, name: str, folder: Path) -> Path | None:
        """The sheet may come from a system that spells separators or accents in another way."""
        for spelling in dict.fromkeys((name, unicodedata.normalize("NFD", name))):
            path = folder / spelling.replace("\\", "/")
            # Unlike Path's, this one takes a cell that is too long for a file's name.
            is_file = self.probed[str(path)] = os.path.isfile(path)  # noqa: PTH113
            if is_file and (self._allowed is None or path in self._allowed):
                return path
        return None

    def _candidates(self, name: str, folder: Path) -> Sequence[Path]:
        key = _key(name)
        if key in self._by_ending or len(key) < 2:
            return self._by_ending.get(key, ())
        for start in range(1, len(key)):
            ending = key[start:]
            paths = self._by_ending.get(ending, ())
            if whole := [p for p in paths if p.parents[len(ending) - 1] in (self.top, folder)]:
                return whole
        return ()

    @cached_property
    def _by_ending(self) -> dict[Key, list[Path]]:
        endings = defaultdict(list)
        for path in self.pictures():
            key = _key(path.relative_to(self.top).as_posix())
            for start in range(len(key)):
                endings[key[start:]].append(path)
        return dict(endings)


def home_of(path: Path, name: str) -> Path:
    """The folder that the name starts from."""
    return Path(*path.parts[: -len(_parts(name))])


def _parts(name: str) -> list[str]:
    return [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")] or [""]


def _key(name: str) -> Key:
    """Blind to letter case, to the suffix, and to the leading zeros that a spreadsheet drops."""
    *folders, file = _parts(tidy(name).casefold())
    stem = file.rpartition(".")[0] if file.endswith(SUFFIXES) else file
    return *folders, (stem.lstrip("0") or "0") if stem.isdecimal() else stem
