"""Each figure and table as files. What has not changed is neither drawn nor written again."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import vl_convert

from analysis.exhibits import Exhibit, Plot, Table, Undrawn, attempt
from analysis.writing.tables import as_csv, as_latex, as_markdown
from study.spec.errors import Mistake
from study.spec.paths import expanded
from study.store.files import Files
from study.store.layout import reason

PNG_SCALE = 2
TABLE_FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
FIGURE_FORMATS = ("svg", "png", "pdf", "csv")
DRAWN = ".drawn.json"
"""A hash of each figure in a folder, as it was last drawn."""


@contextmanager
def report_folder(files: Files, given: Path | None) -> Iterator[Path]:
    out = expanded(given or (files.folder or Path()) / "report").absolute()
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield out
    except OSError as error:
        raise Mistake(f"Cannot write the report to {out}: {reason(error)}. Give --out.") from None


def write_exhibits(
    exhibits: Iterable[Exhibit], folder: Path, formats: Sequence[str] = FIGURE_FORMATS
) -> list[Undrawn]:
    """Returns those that could not be drawn, whose older files are removed."""
    drawn: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):
        drawn |= json.loads((folder / DRAWN).read_bytes())
    undrawn = []
    for exhibit in exhibits:
        if fault := attempt(exhibit.name, partial(_write, exhibit, folder, formats, drawn)):
            undrawn.append(fault)
            for suffix in formats_of(exhibit):
                (folder / f"{exhibit.name}.{suffix}").unlink(missing_ok=True)
    return undrawn


def write_if_changed(path: Path, content: str | bytes) -> None:
    content = content.encode() if isinstance(content, str) else content
    with suppress(FileNotFoundError):
        if path.read_bytes() == content:
            return
    Files(path.parent).write(path.name, content)


def formats_of(exhibit: Exhibit) -> Iterable[str]:
    return FIGURE_FORMATS if isinstance(exhibit, Plot) else TABLE_FORMATS


def size_of(svg: Path) -> list[int]:
    """Its width and height, so that a page can keep its place free."""
    with svg.open(encoding="utf-8") as file:
        return [
            round(float(size))
            for size in re.findall(r' (?:width|height)="(.*?)"', file.read(400))[:2]
        ]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _write(exhibit: Exhibit, folder: Path, formats: Sequence[str], drawn: dict[str, str]) -> None:
    paths = {suffix: folder / f"{exhibit.name}.{suffix}" for suffix in formats_of(exhibit)}
    if isinstance(exhibit, Table):
        for suffix, write in TABLE_FORMATS.items():
            write_if_changed(paths[suffix], write(exhibit))
        return
    now = digest(exhibit.json + vl_convert.__version__)  # type: ignore[attr-defined]
    if drawn.get(exhibit.name) == now and all(paths[suffix].is_file() for suffix in formats):
        return
    # Forgotten first, so that an interruption cannot leave new files under an old hash.
    if drawn.pop(exhibit.name, None):
        write_if_changed(folder / DRAWN, json.dumps(drawn))
    svg = vl_convert.vegalite_to_svg(exhibit.json)
    makers = {
        "svg": svg.encode,
        "png": lambda: vl_convert.svg_to_png(svg, PNG_SCALE),
        "pdf": lambda: vl_convert.svg_to_pdf(svg),
        "csv": lambda: as_csv(Table("", "", exhibit.frame)).encode(),
    }
    for suffix in formats:
        write_if_changed(paths[suffix], makers[suffix]())
    drawn[exhibit.name] = now
    write_if_changed(folder / DRAWN, json.dumps(drawn))
