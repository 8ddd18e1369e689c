"""The manual's scoreboards, tables and figures, from docs/results."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import vl_convert
from PIL import Image

from analysis.exhibits import Exhibit, Plot, Table
from analysis.folder import Folder, ReportedVerdict
from analysis.papers import bundled_papers
from analysis.scoreboard import tally
from analysis.sections import make_section
from analysis.site.sentences import ContrastText
from analysis.writing.files import PNG_SCALE
from analysis.writing.tables import as_markdown
from study.claims.wording import STOPS

RESULTS = Path(__file__).parent / "results"


@cache
def folder() -> Folder:
    return Folder(RESULTS)


@cache
def exhibits(study: str) -> dict[str, Exhibit]:
    (results,) = folder().studies([study], "laptop")
    return {own.name: own for own in make_section(results).findings}


def verdicts(paper: str) -> list[ReportedVerdict]:
    """On the paper's own claims. Our follow-ups are not counted with them."""
    return [own for own in _all_verdicts() if own.study in bundled_papers()[paper].spaces]


def scoreboard(paper: str) -> str:
    return f"**{tally(verdicts(paper))}.**\n\n{_board(verdicts(paper))}"


def judged(*studies: str) -> str:
    return _board([own for own in _all_verdicts() if own.study in studies])


def seeds(paper: str, *claims: str) -> str:
    """The first comparison of each of these claims, seed by seed."""
    rows = ["| Id | Comparison | Difference in each seed, in points |", "|---|---|---|"]
    for verdict in verdicts(paper):
        if verdict.id in claims:
            told = ContrastText(verdict.findings[0], verdict)
            *_, each = told.facts.values()
            rows.append(f"| {verdict.id} | {told.sentence} | {each} |")
    return "\n".join(rows)


def table(study: str, name: str, *prefixes: str) -> str:
    """With its title. Given `prefixes`, only the columns whose headings start with one."""
    found = exhibits(study)[name]
    assert isinstance(found, Table)
    columns = [own for own in found.frame.columns if own.startswith(prefixes or "")]
    return as_markdown(replace(found, frame=found.frame[columns], notes=[])).rstrip()


def grid(study: str, name: str, *prefixes: str) -> str:
    return table(study, name, *prefixes).partition("\n\n")[2]


def draw(path: Path) -> None:
    """`path` ends in STUDY/FIGURE.png. A palette makes the file a third as large."""
    figure = exhibits(path.parent.name)[path.stem]
    assert isinstance(figure, Plot)
    picture = Image.open(io.BytesIO(vl_convert.vegalite_to_png(figure.json, scale=PNG_SCALE)))
    path.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


@cache
def _all_verdicts() -> list[ReportedVerdict]:
    return folder().verdicts([], "laptop")


def _board(shown: list[ReportedVerdict]) -> str:
    rows = (
        f"| {own.id} | {own.text} | **{own.word}**{_evidence(own)} | {'<br>'.join(_found(own))} |"
        for own in shown
    )
    return "\n".join(["| Id | Claim | Verdict | What we found |", "|---|---|---|---|", *rows])


def _evidence(verdict: ReportedVerdict) -> str:
    if verdict.word == "not run":
        return ""
    spans = any(reason.code == "spans_versions" for reason in verdict.reasons)
    seeds = f"{verdict.look or verdict.n} seeds{' ‡' * spans}"
    return f"<br><sub>{'; '.join(filter(None, [seeds, STOPS.get(verdict.stop or '')]))}</sub>"


def _found(verdict: ReportedVerdict) -> Iterator[str]:
    for finding in verdict.findings:
        if finding.interval:
            told = ContrastText(finding, verdict)
            facts = told.facts
            ours, paper = next(iter(facts.values())), facts.get("The paper has", "")
            cited = f"; the paper has {paper.partition(' (')[0]}" if paper else ""
            yield f"{told.sentence} <sub>{told.quantity}: {ours}{cited}.</sub>"
