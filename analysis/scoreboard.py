"""Verdicts as text and tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import polars as pl

from analysis.exhibits import Table
from analysis.folder import ReportedVerdict
from study.claims.contrasts import WORDS, ContrastFinding
from study.spec.claims import Contrast, Score
from study.stats.interval import Interval
from study.stats.rounding import MINUS, number
from study.store.manifest import Label, Manifest, cell_name

CLAIMS_SHOWN = 6
Row = dict[str, Any]
CLAIM_COLUMNS = {
    **dict.fromkeys(("id", "verdict", "claim", "rule", "paper", "ours", "difference"), str),
    **{"n": int, "scale": str, "data": str, "study": str, "note": str, "look": int},
    **dict.fromkeys(("stop", "agree", "over"), str),
}
CONTRAST_COLUMNS = {
    **dict.fromkeys(("id", "contrast", "finding"), str),
    **dict.fromkeys(("above", "below", "estimate", "low", "high", "paper", "difference"), float),
    **{"n": int, "scale": str, "data": str, "study": str},
    **{"widened_low": float, "widened_high": float, "agree": str, "over": str},
}
IN_WORDS = ("rule", "paper", "ours", "difference", "agree", "over")
SEED_COLUMNS = {"id": str, "contrast": str, "seed": int, "value": float, "scale": str, "study": str}
KEY = (
    "Each contrast is paired by seed, with its 95% t interval, or 99% under the sequential rule. "
    "`over` says what the interval covers, and `agree` how many seeds lie where the claim says."
)
PAPER_KEY = (
    "The paper's values are reference marks: "
    "they have no part in a verdict, and `difference` is ours less the paper's."
)


def tally(verdicts: Sequence[ReportedVerdict]) -> str:
    counts = Counter(verdict.word for verdict in verdicts)
    return ", ".join(f"{counts[word]} {word}" for word in WORDS if counts[word])


def terminal_items(verdicts: list[ReportedVerdict], studies: list[Manifest]) -> Iterator[list[str]]:
    """For each scale, a heading, a style and lines."""
    for scale, group in groupby(verdicts, lambda verdict: verdict.scale):
        judged = list(group)
        lines = (line for v in judged if len(judged) <= CLAIMS_SHOWN for line in in_words(v))
        at = "" if all(study.only_scale for study in studies) else f"at {scale} scale: "
        yield ["Claims", "", f"{at}{tally(judged)}", *lines]


def in_words(verdict: ReportedVerdict) -> Iterator[str]:
    yield f"{verdict.id}, {verdict.word}: {verdict.text}. {_setting(verdict)}".rstrip()
    for line in (line for line in _lines(verdict) if line["ours"]):
        over = line["over"] and f"; the interval is over {line['over']}"
        yield f"  {line['rule']}; ours: {line['ours']}"
        yield f"    {line['agree']} seeds agree{over}"
        yield f"    by seed: {line['seeds']}"
    yield from (f"  {text}" for text in (*verdict.notes, verdict.limit) if text)


def claims_table(verdicts: Sequence[ReportedVerdict]) -> Table:
    def listed(lines: list[dict[str, str]]) -> Row:
        columns = {name: [line[name] for line in lines] for name in IN_WORDS}
        return {n: "; ".join(t or "n/a" for t in c) if any(c) else "" for n, c in columns.items()}

    rows = [
        vars(verdict)
        | listed(_lines(verdict))
        | {"verdict": verdict.word, "claim": verdict.text, "n": verdict.n}
        | {"note": " ".join(filter(None, [_setting(verdict), verdict.limit, *verdict.notes]))}
        for verdict in verdicts
    ]
    return _table("claims", "Claims", rows, CLAIM_COLUMNS, _key(verdicts))


def contrasts_table(verdicts: Sequence[ReportedVerdict]) -> Table:
    """The same in numbers, one contrast a row, in the metrics' own units."""
    rows = [
        {
            **vars(verdict),
            **vars(finding.contrast),
            **(vars(finding.interval) if finding.interval else {}),
            "contrast": _terms(finding.contrast, {}),
            "finding": finding.word,
            "paper": finding.paper,
            "difference": _difference(finding),
            "widened_low": finding.widened and finding.widened.low,
            "widened_high": finding.widened and finding.widened.high,
            "agree": finding.agreement,
        }
        for verdict in verdicts
        for finding in verdict.findings
    ]
    return _table("contrasts", "The claims' contrasts", rows, CONTRAST_COLUMNS, _key(verdicts))


def seeds_table(verdicts: Sequence[ReportedVerdict]) -> Table:
    rows = [
        vars(verdict) | {"contrast": _terms(finding.contrast, {}), "seed": seed, "value": value}
        for verdict in verdicts
        for finding in verdict.findings
        for seed, value in finding.values.items()
    ]
    return _table("seeds", "The contrasts' values by seed", rows, SEED_COLUMNS, [])


def _table(name: str, title: str, rows: list[Row], schema: Row, notes: list[str]) -> Table:
    rows = [row | {"data": ", ".join(row["data"])} for row in rows]
    frame = pl.DataFrame([[*map(row.get, schema)] for row in rows], schema, orient="row")
    return Table(name, title, frame, notes)


def _setting(verdict: ReportedVerdict) -> str:
    shared = cell_name(_stated(verdict))
    look = f"the look at {verdict.look} seeds" if verdict.look else "no look yet"
    said = {
        f"At {shared}.": shared,
        "In per cent.": verdict.percent,
        f"Sequential rule, {look}.": verdict.sequential,
    }
    return " ".join(text for text, applies in said.items() if applies)


def _stated(verdict: ReportedVerdict) -> dict[str, Label]:
    """What all of the claim's contrasts have in common."""
    scores = [term.score for finding in verdict.findings for term in finding.contrast.terms]
    return shared_levels(scores) if scores else {}


def _key(verdicts: Sequence[ReportedVerdict]) -> list[str]:
    cites = any(f.paper is not None for verdict in verdicts for f in verdict.findings)
    return [f"{KEY} {PAPER_KEY}" if cites else KEY]


def _lines(verdict: ReportedVerdict) -> list[dict[str, str]]:
    return [_line(finding, _stated(verdict), verdict.percent) for finding in verdict.findings]


def _line(finding: ContrastFinding, stated: dict[str, Label], percent: bool) -> dict[str, str]:
    """One contrast in words."""
    contrast, difference = finding.contrast, _difference(finding)
    in_percent = percent and not contrast.ratio

    def worked(values: Sequence[float | None], result: str, by: Interval | None = None) -> str:
        shown = [number(value, percent, by) for value in values if value is not None]
        return result if len(values) == 1 else f"{_joined(contrast, shown)} = {result}"

    cited, ours = [term.score.paper for term in contrast.terms], finding.interval
    return {
        "rule": f"{_terms(contrast, stated)} {_bounds(contrast, in_percent)}",
        "paper": "" if finding.paper is None else worked(cited, number(finding.paper, in_percent)),
        "ours": worked(finding.means, finding.in_words(percent), ours) if ours else "",
        "difference": "" if difference is None else number(difference, in_percent),
        "seeds": ", ".join(number(value, in_percent, ours) for value in finding.values.values()),
        "agree": finding.agreement,
        "over": ours.over if ours and ours.low is not None else "",
    }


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
