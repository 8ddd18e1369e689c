"""Printing that keeps users' text as text."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box, filesize
from rich.console import Console
from rich.table import Table
from rich.text import Text

HEADING_WIDTH = 11
# Off a terminal nothing should wrap or be cut: logs are searched by line.
LOG_WIDTH = 10_000


def _console(stream: TextIO) -> Console:
    width = None if stream.isatty() else LOG_WIDTH
    plain = {"markup": False, "emoji": False, "highlight": False, "force_jupyter": False}
    return Console(file=stream, width=width, **plain)  # type: ignore[arg-type]


console, errors = _console(sys.stdout), _console(sys.stderr)


def attach() -> None:
    """Keep to the streams as they are now. An inline trial replaces them, for its own log."""
    global console, errors
    console, errors = _console(sys.stdout), _console(sys.stderr)


def say(text: str = "", style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


def problem(text: str) -> None:
    # On a terminal, only the display's own console can print above the live display.
    target = console if console.is_terminal and errors.is_terminal else errors
    target.print(text, style="red", soft_wrap=True)


def item(heading: str, *lines: str, style: str = "") -> None:
    """A heading in the margin, and its lines beside it."""
    for line in "\n".join(lines).splitlines():
        text = Text.assemble((heading.ljust(HEADING_WIDTH), "bold"), (line, style))
        console.print(text, soft_wrap=True)
        heading = ""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        shown.add_column(Text(heading), overflow="fold")
    for row in rows:
        shown.add_row(*map(Text, row))
    console.print(shown)


def size(in_bytes: int) -> str:
    return filesize.decimal(in_bytes)
