"""A column of numbers as a spreadsheet of any country writes it."""

import math
import re
from collections.abc import Iterable

MARKS = {".": ",", ",": "."}
"""For each decimal mark, the mark that then groups thousands."""
ABSENT = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "na", "n/a", "nan", "null", "none", "<na>"}
WRAPPED = re.compile(r"(?:[\w.]*\(|['\"])?(?:\[(?=[^,]*\]))?(.+?)(?:[\])'\".,;]|, \w+=.*)*")


def is_absent(text: str) -> bool:
    """`#N/A` and `#DIV/0!` are a spreadsheet's."""
    return text.lower() in ABSENT or text.startswith("#")


def number(text: str, mark: str) -> float | None:
    plain = text.replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[+-]?inf(inity)?", plain, re.IGNORECASE):
        return -math.inf if plain.startswith("-") else math.inf
    between_thousands = MARKS[mark] + "\\s'\N{RIGHT SINGLE QUOTATION MARK}"
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{between_thousands}]\d{{3}})+"
    form = rf"([+-]?)({whole})(?:[{mark}](\d*))?([eE][+-]?\d+)?\s?(%?)"
    if not (found := re.fullmatch(form, plain)) or not (found[2] or found[3]):
        return None
    sign, digits, decimals, exponent, percent = found.groups("")
    power = int(exponent[1:] or 0) - (2 if percent else 0)
    return float(f"{sign}{''.join(filter(str.isdigit, digits))}.{decimals}e{power}")


def unwrapped(text: str) -> str:
    """The number in `tensor(0.9, device='cuda:0')`, `np.float64(0.9)` or `(93%).`"""
    found = WRAPPED.fullmatch(text.strip())
    return found[1] if found else text


def marks_that_fit(texts: Iterable[str]) -> list[str]:
    """One, unless the two would give different numbers, as for 1,234."""
    given = [text for text in set(texts) if not is_absent(text)]
    read = {mark: [number(text, mark) for text in given] for mark in MARKS}
    fitting = [mark for mark, numbers in read.items() if None not in numbers]
    return fitting[:1] if read["."] == read[","] else fitting
