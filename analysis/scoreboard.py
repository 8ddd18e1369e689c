"""Verdicts as text and tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from analysis.exhibits import Table
from analysis.folder import ReportedVerdict
from study.claims.contrasts import WORDS, ContrastFinding
from study.spec.claims import Contrast, Score
from study.stats.interval import Interval
from study.stats.rounding import MINUS, number
from study.store.manifest import Label, cell_name

CLAIM_COLUMNS = ("id", "verdict", "claim", "rule", "paper", "ours", "difference")
ORIGIN_COLUMNS = ("n", "scale", "data", "study", "note", "look", "stop", "agree", "over")
NUMBERS = ("above", "below", "estimate", "low", "high", "paper", "difference")
KEY = (
    "Each contrast is paired by seed, with its 95% t interval, or 99% under the sequential rule. "
    "`over` says what the interval covers, and `agree` how many seeds lie where the claim says."
)
PAPER_KEY = (
    "The paper's values are reference marks: "
    "they have no part in a verdict, and `difference` is ours less the paper's."
)


@dataclass(frozen=True)
class Line:
    """One contrast of a claim, in words."""

    rule: str
    paper: str
    ours: str
    difference: str
    word: str
    seeds: str
    agree: str
    over: str


def tally(verdicts: Sequence[ReportedVerdict]) -> str:
    counts = Counter(verdict.word for verdict in verdicts)
    return ", ".join(f"{counts[word]} {word}" for word in WORDS if counts[word])


def lines(verdict: ReportedVerdict) -> list[Line]:
    scores = [term.score for finding in verdict.findings for term in finding.contrast.terms]
    return [_line(finding, shared_levels(scores), verdict.percent) for finding in verdict.findings]


def setting(verdict: ReportedVerdict) -> str:
    """What all of the claim's contrasts have in common."""
    scores = [term.score for finding in verdict.findings for term in finding.contrast.terms]
    shared = cell_name(shared_levels(scores)) if scores else ""
    look = f"the look at {verdict.look} seeds" if verdict.look else "no look yet"
    said = {
        f"At {shared}.": shared,
        "In per cent.": verdict.percent,
        f"Sequential rule, {look}.": verdict.sequential,
    }
    return " ".join(text for text, applies in said.items() if applies)


def in_words(verdict: ReportedVerdict) -> list[str]:
    """For a terminal."""
    numbers = (
        text
        for line in lines(verdict)
        if line.ours
        for text in (
            f"{line.rule}; ours: {line.ours}",
            f"  {line.agree} seeds agree" + (line.over and f"; the interval is over {line.over}"),
            f"  by seed: {line.seeds}",
        )
    )
    head = f"{verdict.id}, {verdict.word}: {verdict.text}. {setting(verdict)}".rstrip()
    return [head, *(f"  {text}" for text in (*numbers, *verdict.notes, verdict.limit) if text)]


def claims_table(verdicts: Sequence[ReportedVerdict]) -> Table:
    def listed(verdict: ReportedVerdict, names: Sequence[str]) -> list[str]:
        columns = ([getattr(line, name) for line in lines(verdict)] for name in names)
        return ["; ".join(text or "n/a" for text in c) if any(c) else "" for c in columns]

    rows = [
        (
            verdict.id,
            verdict.word,
            verdict.text,
            *listed(verdict, CLAIM_COLUMNS[3:]),
            verdict.n,
            verdict.scale,
            ", ".join(verdict.data),
            verdict.study,
            " ".join([setting(verdict), *verdict.notes, verdict.limit]).strip(),
            verdict.look,
            verdict.stop,
            *listed(verdict, ["agree", "over"]),
        )
        for verdict in verdicts
    ]
    schema = dict.fromkeys(CLAIM_COLUMNS + ORIGIN_COLUMNS, pl.String) | {
        "n": pl.Int64,
        "look": pl.Int64,
    }
    return Table("claims", "Claims", pl.DataFrame(rows, schema, orient="row"), _key(verdicts))


def contrasts_table(verdicts: Sequence[ReportedVerdict]) -> Table:
    """The same in numbers, one contrast a row, in the metrics' own units."""
    rows = [
        {
            "id": verdict.id,
            "contrast": _terms(finding.contrast, {}),
            "finding": finding.word,
            **vars(finding.contrast),
            **(vars(finding.interval) if finding.interval else {}),
            "paper": finding.paper,
            "difference": _difference(finding),
            "scale": verdict.scale,
            "data": ", ".join(verdict.data),
            "study": verdict.study,
            "widened_low": finding.widened and finding.widened.low,
            "widened_high": finding.widened and finding.widened.high,
            "agree": finding.agreement,
        }
        for verdict in verdicts
        for finding in verdict.findings
    ]
    schema = {
        **dict.fromkeys(("id", "contrast", "finding"), pl.String),
        **dict.fromkeys(NUMBERS, pl.Float64),
        "n": pl.Int64,
        **dict.fromkeys(("scale", "data", "study"), pl.String),
        **dict.fromkeys(("widened_low", "widened_high"), pl.Float64),
        **dict.fromkeys(("agree", "over"), pl.String),
    }
    frame = pl.DataFrame([[row.get(name) for name in schema] for row in rows], schema, orient="row")
    return Table("contrasts", "The claims' contrasts", frame, _key(verdicts))


def seeds_table(verdicts: Sequence[ReportedVerdict]) -> Table:
    rows = [
        (verdict.id, _terms(finding.contrast, {}), seed, value, verdict.scale, verdict.study)
        for verdict in verdicts
        for finding in verdict.findings
        for seed, value in finding.values.items()
    ]
    schema = {"id": str, "contrast": str, "seed": int, "value": float, "scale": str, "study": str}
    return Table(
        "seeds", "The contrasts' values by seed", pl.DataFrame(rows, schema, orient="row"), []
    )


def _key(verdicts: Sequence[ReportedVerdict]) -> list[str]:
    cites = any(f.paper is not None for verdict in verdicts for f in verdict.findings)
    return [f"{KEY} {PAPER_KEY}" if cites else KEY]


def _line(finding: ContrastFinding, stated: dict[str, Label], percent: bool) -> Line:
    contrast, difference = finding.contrast, _difference(finding)
    in_percent = percent and not contrast.ratio

    def worked(values: Sequence[float | None], result: str, by: Interval | None = None) -> str:
        shown = [number(value, percent, by) for value in values if value is not None]
        return result if len(values) == 1 else f"{_joined(contrast, shown)} = {result}"

    cited = [term.score.paper for term in contrast.terms]
    return Line(
        f"{_terms(contrast, stated)} {_bounds(contrast, in_percent)}",
        "" if finding.paper is None else worked(cited, number(finding.paper, in_percent)),
        worked(finding.means, finding.in_words(percent), finding.interval)
        if finding.interval
        else "",
        "" if difference is None else number(difference, in_percent),
        finding.word,
        ", ".join(number(value, in_percent, finding.interval) for value in finding.values.values()),
        finding.agreement,
        finding.interval.over if finding.interval and finding.interval.low is not None else "",
    )


def _difference(finding: ContrastFinding) -> float | None:
    if finding.interval is None or finding.paper is None:
        return None
    return finding.interval.estimate - finding.paper


def _terms(contrast: Contrast, stated: dict[str, Label]) -> str:
    """What the terms share comes first and once, as in `accuracy: (a=2) - (a=1)`."""
    scores = [term.score for term in contrast.terms]
    shared = shared_levels(scores)
    metric = scores[0].metric if len({score.metric for score in scores}) == 1 else ""
    common = cell_name({f: level for f, level in shared.items() if f not in stated})
    head = " at ".join(filter(None, [metric, common])) if metric else common

    def named(score: Score) -> str:
        levels = cell_name({f: level for f, level in score.levels.items() if f not in shared})
        where = [score.study, levels, score.stage and f"stage {score.stage}"]
        inside = ", ".join(filter(None, where))
        return ("" if metric else score.metric) + (f"({inside})" if inside else "")

    return ": ".join(filter(None, [head, _joined(contrast, list(map(named, scores)))]))


def _joined(contrast: Contrast, texts: list[str]) -> str:
    signs = {1: " × ", -1: " / "} if contrast.ratio else {1: " + ", -1: f" {MINUS} "}
    rest = zip(contrast.terms[1:], texts[1:], strict=True)
    return texts[0] + "".join(signs[term.sign] + text for term, text in rest)


def _bounds(contrast: Contrast, percent: bool) -> str:
    above, below = (
        None if bound is None else number(bound, percent).removesuffix(".0")
        for bound in (contrast.above, contrast.below)
    )
    return (
        f"from {above} to {below}" if above and below else f"> {above}" if above else f"< {below}"
    )


def shared_levels(scores: Sequence[Score]) -> dict[str, Label]:
    return {
        factor: level
        for factor, level in scores[0].levels.items()
        if all(factor in score.levels and score.levels[factor] == level for score in scores)
    }
