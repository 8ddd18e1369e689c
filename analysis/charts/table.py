"""Tables of means, as a paper prints them. Their CSV files also have each number by itself."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from analysis.charts.dots import CUT, DAGGER, Dot, divergence, interval_words, passes_bounds
from analysis.exhibits import Table
from study.stats.rounding import MINUS, decimals, number

SPREADS = {"sd": "± their standard deviation", "se": "± the standard error over seeds"}
PARTS = ("mean", "low", "high", "n", "paper", *SPREADS, "over", "diverged")


@dataclass(frozen=True)
class Column:
    """Its numbers all have the same decimals, which its narrowest interval sets."""

    dots: list[Dot]
    percent: bool
    spread: str
    signed: bool
    """Whether it holds differences."""

    @cached_property
    def is_cut(self) -> bool:
        shares = self.percent and not self.signed
        return shares and self.spread == "interval" and passes_bounds(self.dots)

    def text(self, dot: Dot) -> str:
        if interval := dot.interval:
            words = [self._number(interval.estimate, dot, self.signed)]
            if (deviation := self._deviation(dot)) is not None:
                words.append(f"± {self._number(deviation, dot)}")
            elif self.spread == "interval" and interval.low != interval.high:
                ends = [interval.low or 0, interval.high or 0]
                ends = [min(max(end, 0), 1) for end in ends] if self.is_cut else ends
                words.append(f"[{', '.join(self._number(end, dot) for end in ends)}]")
        else:
            words = ["undefined" if dot.values else "diverged" if dot.diverged else "not run"]
        words += [DAGGER] if dot.diverged else []
        words += [] if dot.paper is None else [f"({number(dot.paper, self.percent)})"]
        return " ".join(words)

    def numbers(self, dot: Dot) -> dict[str, object]:
        ours, unit = dot.interval, 100 if self.percent else 1
        given = {"mean": ours.estimate, "low": ours.low, "high": ours.high} if ours else {}
        given |= {"paper": dot.paper, self.spread: self._deviation(dot)}
        scaled = {part: float(f"{unit * v:.12g}") for part, v in given.items() if v is not None}
        over = ours.over if ours and ours.low is not None else None
        return {**scaled, "n": len(dot.values), "over": over, "diverged": dot.diverged or None}

    def best(self, end: str | None) -> list[Dot]:
        """All that print alike. A cell that has lost seeds is not in the running."""
        means = [(d.interval.estimate, d) for d in self.dots if d.interval and not d.diverged]
        if not end or self.signed or not means:
            return []
        top, winner = (max if end == "highest" else min)(means, key=lambda pair: pair[0])
        return [d for mean, d in means if self._number(mean, d) == self._number(top, winner)]

    @cached_property
    def _decimals(self) -> int | None:
        return decimals([dot.interval for dot in self.dots if dot.interval], self.percent)

    def _deviation(self, dot: Dot) -> float | None:
        if self.spread not in SPREADS or not dot.interval or len(dot.values) < 2:
            return None
        deviation = statistics.stdev(map(float, dot.values.values()))
        return deviation / len(dot.values) ** 0.5 if self.spread == "se" else deviation

    def _number(self, value: float, dot: Dot, signed: bool = False) -> str:
        """A sign stays where the digits are all 0, so that an end still shows its side."""
        if self._decimals is None:
            text = number(value, self.percent, dot.interval)
        else:
            text = f"{(100 if self.percent else 1) * value + 0.0:,.{self._decimals}f}"
        return f"+{text}" if signed and value > 0 else text.replace("-", MINUS)


def table_of(
    name: str,
    title: str,
    dots: Sequence[Dot],
    percent: Mapping[str, bool],
    notes: Sequence[str],
    spread: str = "interval",
    best: str | None = None,
    differences: Collection[str] = (),
) -> Table:
    """A dot's `levels` start its row and its `axis` is its column. `percent` is by column."""
    rows = {dot.row: dot.levels for dot in dots}
    headings = dict.fromkeys(heading for levels in rows.values() for heading in levels)
    texts = {h: [str(levels.get(h, "")) for levels in rows.values()] for h in headings}
    numbers, bold, cut = [], set[tuple[int, int]](), False
    for axis in percent:
        placed = {dot.row: dot for dot in dots if dot.axis == axis}
        column = Column([*placed.values()], percent[axis], spread, axis in differences)
        bold |= {([*rows].index(dot.row), len(texts)) for dot in column.best(best)}
        texts[axis] = [column.text(placed[row]) if row in placed else "" for row in rows]
        parts = [column.numbers(placed[row]) if row in placed else {} for row in rows]
        series = (pl.Series(f"{axis}: {p}", [entry.get(p) for entry in parts]) for p in PARTS)
        numbers += [part for part in series if part.count()]
        cut |= column.is_cut
    means = [dot for dot in dots if dot.axis not in differences]
    no_width = any(dot.interval and dot.interval.has_no_width for dot in dots)
    said = {
        interval_words(means, SPREADS.get(spread, "")): True,
        "In per cent.": any(percent.values()),
        CUT: cut,
        "An interval of no width is left out.": no_width and spread == "interval",
        "The paper's values are in parentheses.": any(dot.paper is not None for dot in dots),
        f"Bold is the {best}.": bold,
        divergence(means, lambda dot: " ".join(map(str, dot.levels.values())) or dot.axis): True,
    }
    notes = [*notes, *(text for text, applies in said.items() if applies)]
    frame = pl.DataFrame(texts)
    return Table(name, title, frame, [*filter(None, notes)], numbers, means=[*percent], bold=bold)
