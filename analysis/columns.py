"""The columns of a file of results, or of a data frame."""

import csv
import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from study.spec.errors import Mistake, require
from study.spec.paths import expanded
from study.store.columns import Columns, columns_in
from study.store.numbers import MARKS
from study.store.text import read_text, under_header

WORKBOOKS = (".xlsx", ".xls")
TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", *WORKBOOKS)


def read_columns(given: Any, wanted: Sequence[str], decimal: str | None = None) -> Columns:
    require(decimal in (None, *MARKS), "The decimal mark", "a point or a comma", decimal)
    if not isinstance(given, str | Path):
        return _of_frame("the frame", given, decimal)
    if (path := expanded(given)).suffix.lower() in WORKBOOKS:
        return columns_in(path, _sheet_as_csv(path, wanted), wanted, decimal)
    if path.suffix.lower() != ".parquet":
        return columns_in(path, read_text(path), wanted, decimal)
    try:
        return _of_frame(path.name, pl.read_parquet(path, glob=False), decimal)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise Mistake(f"{path} cannot be read as Parquet: {error}") from None


def _of_frame(name: str, frame: Any, decimal: str | None) -> Columns:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif hasattr(frame, "reset_index"):  # pandas
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        frame = frame.astype(object).where(frame.notna(), None)
    require(
        hasattr(frame, "columns"), "The runs", "a file, or a Polars or pandas frame", type(frame)
    )
    each = frame.get_columns() if isinstance(frame, pl.DataFrame) else dict(frame.items()).values()
    if len(each) < len(frame.columns):
        raise Mistake("Two columns of the frame have one name. Keep one.")
    cells, places = [column.to_list() for column in each], [f"row {n}" for n in range(len(frame))]
    return Columns(name, [*map(str, frame.columns)], cells, places, decimal)


def _sheet_as_csv(path: Path, wanted: Sequence[str]) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = partial(book.get_sheet_by_name, load_merged_cells=True)
            sheets = {name: _as_csv(sheet(name)) for name in book.sheet_names}
    except (OSError, CalamineError) as error:
        raise Mistake(f"{path} cannot be read as a workbook: {error}") from None
    needed = [[name] for name in wanted]
    fitting = [name for name, content in sheets.items() if under_header(path, content, needed)]
    if len(fitting) > 1:
        raise Mistake(
            f"{path.name} has these columns in the sheets {' and '.join(fitting)}. "
            "Save the one that you mean as CSV."
        )
    return sheets[fitting[0]] if fitting else max(sheets.values(), key=len)


def _as_csv(sheet: Any) -> str:
    rows = sheet.to_python(skip_empty_area=False)
    # A level that is merged over several rows is stored in the first alone.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    csv.writer(content := io.StringIO()).writerows(rows)
    return content.getvalue()
