"""Figures and tables, and what each says about its evidence."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from study.spec.errors import Mistake
from study.stats.interval import Interval
from study.stats.rounding import number

INTERVAL_PART = re.compile(r"(?:ci_)?(estimate|low|high)(?: \(points\))?")
ILLEGIBLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Plot:
    name: str
    """Safe as a file name."""
    chart: Any
    """An Altair chart of any kind."""

    @cached_property
    def spec(self) -> dict[str, Any]:
        # Validating takes longer than drawing. The tests do it.
        return drawable(self.chart.to_dict(validate=False))

    @cached_property
    def json(self) -> str:
        return json.dumps(self.spec, separators=(",", ":"))

    @property
    def title(self) -> str:
        return self.spec.get("title", {}).get("text", self.name)

    @property
    def frame(self) -> pl.DataFrame:
        """The plotted numbers. A field that starts with _ only serves the drawing."""
        marks = (row for rows in self.spec.get("datasets", {}).values() for row in rows)
        rows = dict.fromkeys(tuple(i for i in row.items() if i[0][0] != "_") for row in marks)
        return pl.DataFrame(
            [dict(row) for row in rows if row], strict=False, infer_schema_length=None
        )


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    frame: pl.DataFrame
    notes: list[str] = field(default_factory=list)
    numbers: Sequence[pl.Series] = ()
    """Further columns of the CSV file, for what the frame has as text."""
    on_page: pl.DataFrame | None = None
    """What the page shows in place of the frame."""
    means: Collection[str] = ()
    """The headings of the columns in which a mean is followed by its spread."""
    bold: Collection[tuple[int, int]] = ()
    """By row and column."""

    @property
    def shown(self) -> "Table":
        return self if self.on_page is None else replace(self, frame=self.on_page)

    @property
    def texts(self) -> list[list[str]]:
        """The rows as they are printed. The CSV file has the numbers in full."""
        parts = [found and found[1] for found in map(INTERVAL_PART.fullmatch, self.frame.columns)]

        def texts(row: tuple[Any, ...]) -> Iterator[str]:
            ends = {p: v for p, v in zip(parts, row, strict=True) if p and type(v) is float}
            interval = Interval(n=0, **ends) if "estimate" in ends else None  # type: ignore[arg-type]
            for part, value in zip(parts, row, strict=True):
                if type(value) is float:
                    yield number(value, by=interval if part else None)
                else:
                    yield "" if value is None else legible(str(value))

        return [list(texts(row)) for row in self.frame.iter_rows()]


@dataclass(frozen=True)
class Undrawn:
    name: str
    reason: str


Exhibit = Plot | Table


def attempt(name: str, make: Callable[[], Any]) -> Any:
    """What `make` returns, or an Undrawn: one figure's fault must not cost the others."""
    try:
        return make()
    except OSError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        said = str(error).strip().partition("\n    at ")[0][:400]
        return Undrawn(
            name, said if isinstance(error, Mistake) else f"{type(error).__name__}: {said}"
        )


def legible(text: str) -> str:
    """SVG and HTML cannot hold a control character, so it is spelled out."""
    return ILLEGIBLE.sub(lambda found: f"[U+{ord(found[0]):04X}]", text)


def drawable(value: Any) -> Any:
    """As JSON and SVG can hold it."""
    if isinstance(value, dict):
        return {drawable(key): drawable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(drawable, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return legible(value) if isinstance(value, str) else value


def file_name(prefix: str, place: int, text: str) -> str:
    """The place keeps apart two texts that differ only in what a file name cannot hold."""
    return f"{prefix}{place}-{re.sub(r'[^A-Za-z0-9_]+', '-', text)[:60]}".rstrip("-")
