"""Each figure and table as files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import vl_convert

from analysis.exhibits import Exhibit, Figure
from analysis.writing.tables import as_csv, as_latex, as_markdown
from study.spec.errors import Mistake
from study.spec.paths import expanded
from study.store.files import Files
from study.store.layout import reason

PNG_SCALE = 2
TABLE_FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
FIGURE_FORMATS = ("svg", "png", "pdf")


@contextmanager
def report_folder(files: Files, given: Path | None) -> Iterator[Path]:
    out = expanded(given or (files.folder or Path()) / "report").absolute()
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield out
    except OSError as error:
        raise Mistake(f"Cannot write the report to {out}: {reason(error)}. Give --out.") from None


def write_exhibits(exhibits: Iterable[Exhibit], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for exhibit in exhibits:
        for suffix, content in _contents(exhibit).items():
            (folder / f"{exhibit.name}.{suffix}").write_bytes(content)


def formats_of(exhibit: Exhibit) -> Iterable[str]:
    return FIGURE_FORMATS if isinstance(exhibit, Figure) else TABLE_FORMATS


def _contents(exhibit: Exhibit) -> dict[str, bytes]:
    if not isinstance(exhibit, Figure):
        return {suffix: write(exhibit).encode() for suffix, write in TABLE_FORMATS.items()}
    svg = vl_convert.vegalite_to_svg(exhibit.spec)
    drawn = (svg.encode(), vl_convert.svg_to_png(svg, PNG_SCALE), vl_convert.svg_to_pdf(svg))
    return dict(zip(FIGURE_FORMATS, drawn, strict=True))
