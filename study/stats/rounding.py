"""Numbers and intervals as they are printed, with as many digits as the interval needs."""

import math
from collections.abc import Iterable, Sequence

from study.spec.wording import some
from study.stats.interval import Interval

MINUS = "\N{MINUS SIGN}"
MOST_DIGITS = 12


def number(value: float, percent: bool = False, by: Interval | None = None) -> str:
    """To a tenth of a per cent or to three digits, and finer where the interval `by` is narrow.

    Give the same interval for the numbers that it was worked out from, so that they add up.
    """
    unit = 100 if percent else 1
    shown, step = unit * value + 0.0, unit * _step(by) if by else math.inf
    if by and shown and value in (by.low, by.high):
        step = min(step, 2 * abs(shown))  # An end that is rounded to 0 would hide its side.
    needed = -_exponent(step) if math.isfinite(step) else -math.inf
    if abs(shown) < 1e9 and (percent or abs(shown) >= 1000):
        places = int(min(max(percent, needed), MOST_DIGITS))
        text = f"{round(shown, places) + 0.0:{'' if percent else ','}.{places}f}"
    else:
        digits = _exponent(shown) + 1 + needed if shown and math.isfinite(shown) else 0
        text = f"{shown:#.{min(digits, MOST_DIGITS)}g}" if digits > 3 else f"{shown:.3g}"
    return text.replace("-", MINUS, 1) if text[0] == "-" else text


def with_interval(interval: Interval, percent: bool = False) -> str:
    estimate = number(interval.estimate, percent, interval)
    if interval.low is None or interval.high is None:
        return estimate
    low, high = (number(end, percent, interval) for end in (interval.low, interval.high))
    return f"{estimate} [{low}, {high}]"


def decimals(column: Sequence[Interval], percent: bool) -> int | None:
    """One number of decimals for a whole column, or None if its magnitudes allow none."""
    unit = 100 if percent else 1
    largest = max((unit * abs(interval.estimate) for interval in column), default=0)
    usual = 0.1 if percent else min(largest / 100, 1) or 1
    needed = -_exponent(min([usual, *(unit * _step(interval) for interval in column)]))
    return needed if needed <= 6 and largest < 1e6 else None


def over_what(kinds: Iterable[tuple[str, str]]) -> str:
    """From what each interval is over, and of which score. Those are named if they differ."""
    names: dict[str, dict[str, None]] = {}
    for over, name in kinds:
        names.setdefault(over, {})[name] = None
    each = [f"over {over} ({some([*scores], 4)})" for over, scores in names.items()]
    return ", or ".join(each) if len(each) > 1 else f"over {next(iter(names), 'seeds')}"


def _step(interval: Interval) -> float:
    """What the last digit must resolve: half the interval, or a value that has no spread."""
    margin = ((interval.high or 0) - (interval.low or 0)) / 2
    return margin or abs(interval.estimate) or math.inf


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))
