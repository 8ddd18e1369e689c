"""Text files and CSV tables, as editors and spreadsheets save them."""

import csv
import io
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from study.spec.errors import Mistake

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""The first that fits is meant: text in another encoding is hardly ever valid UTF-8."""
OTHER_SCRIPT = re.compile(r"[^\0-~]{4}|(?<![a-z])(?=[^\0-~]*[à-ÿœšž])[^\0-~]{2,}+(?![a-z])", re.I)
"""Nearly any bytes fit Windows-1252, where Cyrillic or Chinese show as words like `êîò`."""
NEIGHBOURS = ("cp1250", "cp1254")
"""Central European and Turkish text fits Windows-1252 too, where `kočka` shows as `koèka`."""
WESTERN = re.compile(
    r"ñ[aeiouáéíóú]|çã|ão|õe|œ[iu]|ê(ch|p)e|ière|{C}è{C}+es?$|{C}ès$|[^\Waeiour]è$"
    r"|(?<!{C})[àå]|[àå](?!{C})|(?<![hkt])ø{C}|{C}æ{C}".format(C="[b-df-hj-np-tv-xz]"),
    re.IGNORECASE,
)
"""Spellings that would be unpronounceable in those languages."""
DELIMITERS = ",;\t|"
LINES_BEFORE_HEADER = 20

Line = tuple[int, list[str]]
"""Its number, and its cells."""


class NotText(Mistake):
    """A file is in an encoding that cannot be told for sure."""


def decode_text(content: bytes, where: object) -> str:
    """Without its byte order mark. `where` names the file in a message."""
    from charset_normalizer import from_bytes

    # No threshold and no ranking: both look for prose, which a list of file names is not.
    fitting = from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if best is None or (best.encoding == "cp1252" and OTHER_SCRIPT.search(str(best))):
        raise NotText(f"{where} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if best.encoding == "cp1252" and (readings := _in_doubt(content)):
        raise NotText(f"{where} may say {readings}, as its encoding is unknown. Save it as UTF-8.")
    return str(best)


def _in_doubt(content: bytes) -> str:
    """A word's other readings, unless half of the words that have any are spelled as Western."""
    doubtful, western = [], 0
    for word in sorted(set(re.findall(rb"[A-Za-z\x80-\xff]{2,}", content))):
        ours, *others = (word.decode(name, "replace") for name in ("cp1252", *NEIGHBOURS))
        pairs = ((other, pair) for other in others for pair in zip(ours, other, strict=True))
        if other := next((other for other, (a, b) in pairs if a != b and b.isalpha()), None):
            if WESTERN.search(ours):
                western += 1
            else:
                doubtful.append(f"{ours!r} or {other!r}")
    return doubtful[0] if len(doubtful) > western else ""


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), path)
    except OSError as error:
        raise Mistake(f"{path} cannot be read: {error.strerror}.") from None


def read_rows(path: Path, headings: Sequence[str]) -> Iterator[Line]:
    """Of each row, the cells under these headings."""
    text = read_text(path)
    if (found := under_header(path, text, [[heading] for heading in headings])) is None:
        raise Mistake(f"{path} needs a header row with {' and '.join(headings)}. {opening(text)}")
    header, lines = found
    places = [find_column(header, [heading]) or 0 for heading in headings]
    for line, cells in checked_lines(path, header, lines, places):
        yield line, [cell_at(cells, place) for place in places]


def under_header(
    path: Path, text: str, needed: Sequence[Sequence[str]]
) -> tuple[list[str], list[Line]] | None:
    """The first row that has a heading of each kind, and the rows under it."""
    for delimiter in DELIMITERS:
        lines = split_lines(path, text, delimiter)
        for _, header in first_lines(lines, LINES_BEFORE_HEADER):
            if all(find_column(header, names) is not None for names in needed):
                return header, list(lines)
    return None


def split_lines(path: Path, text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise Mistake(f"{path}, line {reader.line_num}: {error}.") from None


def first_lines(lines: Iterator[Line], most: int) -> Iterator[Line]:
    """Under the wrong delimiter, a sound file may not parse."""
    with suppress(Mistake):
        yield from itertools.islice(lines, most)


def checked_lines(
    path: Path, header: list[str], lines: Iterable[Line], places: Sequence[int]
) -> Iterator[Line]:
    """Those that have something in these columns, and do not repeat the header."""
    for line, cells in lines:
        used = "".join(cell_at(cells, place) for place in places)
        if any(map(str.strip, cells[len(header) :])) or "\n" in used:
            raise Mistake(
                f"{path}, line {line}: it does not fit the header. Check its quotes and separators."
            )
        if used and cells != header:
            yield line, cells


def cell_at(cells: Sequence[str], place: int) -> str:
    return tidy(cells[place]) if place < len(cells) else ""


def opening(text: str) -> str:
    first = text.strip().partition("\n")[0].strip()[:80]
    return f"It starts with {first!r}."


def find_column(header: Iterable[str], names: Sequence[str]) -> int | None:
    """Blind to letter case, spaces and punctuation."""

    def plain(heading: str) -> str:
        return re.sub(r"[\W_]", "", tidy(heading)).casefold()

    found = list(map(plain, header))
    return next((found.index(name) for name in map(plain, names) if name in found), None)


def plain_spaces(text: str) -> str:
    """Text that was pasted from a page has no-break spaces, and some of no width."""
    return re.sub(r"\s", " ", re.sub("[\u200b\u2060\ufeff]", "", text)).strip()


def tidy(text: str) -> str:
    """macOS spells an accent as a letter and a mark, and other systems as one character."""
    return unicodedata.normalize("NFC", text).strip()
