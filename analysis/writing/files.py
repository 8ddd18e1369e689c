"""Each figure and table as files. A figure that has not changed is not drawn again."""

import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from analysis.exhibits import Exhibit, Plot, Table, Undrawn, attempt
from analysis.writing import engine
from analysis.writing.ledger import Ledger, digest
from analysis.writing.tables import as_csv, as_latex, as_markdown

TABLE_FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
PICTURE_FORMATS = ("svg", "png", "pdf")
MOST_ENGINES = 4


class Writer(ThreadPoolExecutor):
    """Figures are drawn in the background, while the next are built."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(min(MOST_ENGINES, os.cpu_count() or 1))
        self.ledger = ledger

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)

    def start(self, exhibits: Iterable[Exhibit], folder: Path) -> Callable[[], list[Undrawn]]:
        """Returns a call that waits for them, and gives those that could not be drawn."""
        begun = [attempt(e.name, partial(self._start, e, folder)) for e in exhibits]
        ends = (one.result() if isinstance(one, Future) else one for one in begun)
        return lambda: list(filter(None, ends))

    def draw(self, stem: Path, spec: str, *formats: str) -> Future[Undrawn | None]:
        source, paths = digest(spec + engine.VERSION), [Path(f"{stem}.{f}") for f in formats]

        def write() -> None:
            if not all(self.ledger.keeps(path, source) for path in paths):
                for path, content in zip(paths, engine.draw(spec, formats), strict=True):
                    self.ledger.write(path, content, source)

        return self.submit(attempt, stem.name, write)

    def _start(self, exhibit: Exhibit, folder: Path) -> Future[Undrawn | None] | None:
        stem = folder / exhibit.name
        if isinstance(exhibit, Plot):
            self.ledger.write(Path(f"{stem}.csv"), as_csv(Table("", "", exhibit.frame)))
            return self.draw(stem, exhibit.json, *PICTURE_FORMATS)
        for suffix, write in TABLE_FORMATS.items():
            self.ledger.write(Path(f"{stem}.{suffix}"), write(exhibit))
        return None


def write_exhibits(
    exhibits: Iterable[Exhibit], folder: Path, root: Path | None = None
) -> list[Undrawn]:
    """To stay: no report in `root` will remove them."""
    with Writer(Ledger(root or folder, "lasting")) as writer:
        return writer.start(exhibits, folder)()


def formats_of(exhibit: Exhibit) -> Iterable[str]:
    return (*PICTURE_FORMATS, "csv") if isinstance(exhibit, Plot) else TABLE_FORMATS


def size_of(svg: Path) -> list[int]:
    """Its width and height, so that a page can keep its place free."""
    with svg.open(encoding="utf-8") as file:
        sizes = re.findall(r' (?:width|height)="(.*?)"', file.read(400))
    return [round(float(size)) for size in sizes[:2]]
