"""Lists that name pictures by an id, as CUB's do, whose images.txt gives each id's path."""

import re
from dataclasses import replace
from pathlib import Path

from study import Mistake
from study.store import text
from study.store.text import cell_at, find_column
from trainables.data.pictures import SUFFIXES
from trainables.data.user.readers.label_file import Sheet


def by_ids(path: Path, index: Sheet) -> Sheet | None:
    """The file with paths in place of the ids in its first column, if it has most, each once."""
    if not index.image or path.parent != index.path.parent:
        return None
    ids, paths = index.column(0), index.column(index.image)
    names = dict(zip(ids, paths, strict=True))
    if not 0 < len(ids) == len(names) or not paths[0].lower().endswith(SUFFIXES):
        return None
    try:
        content = re.sub(r" +(?=[\r\n]|$)", "", text.read_text(path))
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
