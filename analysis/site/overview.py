"""The first page: each paper's studies and claims."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from analysis import scoreboard
from analysis.charts.contrast import contrast_strip
from analysis.exhibits import Plot, attempt
from analysis.folder import ReportedVerdict
from analysis.provenance import standing
from analysis.sections import Section
from analysis.site.pages import ASSETS, write_page
from analysis.site.sentences import ContrastText
from analysis.writing.files import TABLE_FORMATS, digest, size_of, write_exhibits
from study.claims.contrasts import WORDS
from study.spec.figures import Paper

NO_PAPER = Paper("Studies")


@dataclass
class Group:
    paper: Paper
    scale: str
    sections: list[Section] = field(default_factory=list)
    verdicts: list[ReportedVerdict] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"paper-{digest(f'{self.paper} {self.scale}')[:6]}"


def write_overview(
    verdicts: list[ReportedVerdict], sections: list[Section], out: Path, live: bool
) -> None:
    groups: dict[tuple[Paper, str], Group] = {}

    def group(paper: Paper | None, scale: str) -> Group:
        key = (paper or NO_PAPER, scale)
        return groups.setdefault(key, Group(*key))

    for section in sections:
        group(section.results.paper.paper, section.results.manifest.scale).sections.append(section)
    for verdict in verdicts:
        group(verdict.paper, verdict.scale).verdicts.append(verdict)
    claims = Counter(group.paper for group in groups.values() for _ in group.verdicts)
    makers = (scoreboard.claims_table, scoreboard.contrasts_table, scoreboard.seeds_table)
    write_exhibits([make(verdicts) for make in makers], out)
    write_page(
        "overview.html",
        out,
        root="",
        live=live,
        groups=sorted(groups.values(), key=lambda group: (-claims[group.paper], group.paper.name)),
        verdicts=verdicts,
        words=WORDS,
        sections={section.folder: section for section in sections},
        told=_told,
        strip=lambda told: _strip(told, out),
        figure_of=_figure_of,
        scoreboard=scoreboard,
        standing=standing,
        table_formats=TABLE_FORMATS,
    )


def claim_anchor(verdict: ReportedVerdict) -> str:
    return f"claim-{digest(f'{verdict.id} {verdict.study} {verdict.scale}')[:8]}"


def _told(verdict: ReportedVerdict) -> tuple[str, list[ContrastText], list[ContrastText]]:
    """Its anchor, its contrasts with one that gave the verdict first, and those beside them."""
    findings = sorted(verdict.findings, key=lambda finding: finding.word != verdict.word)
    beside = [
        ContrastText(finding, verdict, judged=False) for finding in verdict.beside if finding.means
    ]
    return claim_anchor(verdict), [ContrastText(finding, verdict) for finding in findings], beside


def _figure_of(verdict: ReportedVerdict, sections: Mapping[str, Section]) -> str:
    """The one that the claim names, or else the first of its metric."""
    section = sections[f"{verdict.study}/{verdict.scale}"]
    names = {exhibit.name: exhibit for exhibit in section.findings}
    metrics = {term.score.metric for finding in verdict.findings for term in finding.contrast.terms}
    of_metric = (
        n for n, exhibit in names.items() if exhibit.title.rpartition(", at the")[0] in metrics
    )
    named = (name for name in names if verdict.figure and name.startswith(verdict.figure))
    return (
        f"exhibit-{name}" if (name := next(iter([*named, *of_metric, *names]), "")) else "figures"
    )


def _strip(told: ContrastText, out: Path) -> tuple[str, list[int]] | None:
    """Its file and size."""
    if told.finding.interval is None:
        return None
    name = digest(f"{claim_anchor(told.verdict)} {told.judged} {told.finding.contrast}")
    unit = " (%)" if told.quantity == "Mean" else " (points)"
    title, times = (told.quantity + unit, 100) if told.in_percent else (told.quantity, 1)
    figure = attempt(name, lambda: Plot(name, contrast_strip(told.finding, title, times)))
    if not isinstance(figure, Plot) or write_exhibits([figure], out / ASSETS, ["svg"]):
        return None
    return f"{ASSETS}/{name}.svg", size_of(out / ASSETS / f"{name}.svg")
