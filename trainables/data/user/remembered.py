"""Which files a set reads, without parsing its tables again while all that they met is the same."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from trainables.data.cache import note_of
from trainables.data.pictures import files_in, pictures_in
from trainables.data.user.layout.sheets import SUFFIXES
from trainables.data.user.table import PictureTable


def files_read(
    path: Path, read: Callable[[], PictureTable], stamp: Callable[[Iterable[Path], str], str]
) -> list[Path]:
    """`stamp` changes with the source's options, with these files, and with the text."""
    near = files_in(path) if path.is_dir() else sorted(path.parent.glob("*"))
    tables = [file for file in near if file.suffix.lower() in SUFFIXES]
    names = json.dumps([str(path), *map(str, near if path.is_dir() else ())])
    note = note_of(f"{stamp(tables, names)}.files")
    # Absent or damaged: either way the tables are parsed.
    with suppress(OSError, ValueError):
        files, probed, searched = json.loads(note.read_text())
        is_same = searched is None or searched == list(map(str, pictures_in(path.parent)))
        if is_same and all(os.path.isfile(name) == was for name, was in probed.items()):  # noqa: PTH113
            known = {str(file): file for file in near}  # Making a Path is most of the time.
            return [known.get(name) or Path(name) for name in files]
    table = read()
    note.write_text(json.dumps([table.files, table.probed, table.searched], default=str))
    return table.files
