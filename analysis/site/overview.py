"""The first page: each paper's studies and claims."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from analysis import scoreboard
from analysis.charts.dots import Dot, dot_plot
from analysis.charts.theme import LOOK
from analysis.exhibits import Plot, attempt
from analysis.folder import ReportedVerdict
from analysis.provenance import standing
from analysis.results import Results
from analysis.site.pages import ASSETS, write_page
from analysis.site.sentences import ContrastText
from analysis.writing.files import TABLE_FORMATS, Writer, size_of
from analysis.writing.ledger import digest
from study.claims.contrasts import WORDS
from study.spec.figures import Paper

NO_PAPER = Paper("Studies")


@dataclass
class Group:
    paper: Paper
    scale: str
    studies: list[Results] = field(default_factory=list)
    verdicts: list[ReportedVerdict] = field(default_factory=list)

    @property
    def id(self) -> str:
        return f"paper-{digest(f'{self.paper} {self.scale}')[:6]}"


def write_overview(
    verdicts: list[ReportedVerdict],
    studies: Mapping[str, Results],
    titles: Mapping[str, Mapping[str, str]],
    writer: Writer,
) -> bool:
    """`titles` are those of each study's findings, by name. Returns whether all was drawn."""
    groups: dict[tuple[Paper, str], Group] = {}
    out, faults = writer.ledger.root, []

    def group(paper: Paper | None, scale: str) -> Group:
        key = (paper or NO_PAPER, scale)
        return groups.setdefault(key, Group(*key))

    def strip(told: ContrastText) -> tuple[str, list[int]] | None:
        """Its file and size."""
        name = digest(f"{claim_anchor(told.verdict)} {told.judged} {told.finding.contrast}")
        stem = out / ASSETS / name
        if fault := attempt(name, lambda: writer.draw(stem, _strip(told), "svg").result()):
            faults.append(fault)
        return None if fault else (f"{ASSETS}/{name}.svg", size_of(stem.with_suffix(".svg")))

    for study in studies.values():
        group(study.paper.paper, study.manifest.scale).studies.append(study)
    for verdict in verdicts:
        group(verdict.paper, verdict.scale).verdicts.append(verdict)
    claims = Counter(group.paper for group in groups.values() for _ in group.verdicts)
    makers = (scoreboard.claims_table, scoreboard.contrasts_table, scoreboard.seeds_table)
    faults += writer.start([make(verdicts) for make in makers], out)()
    write_page(
        "overview.html",
        out,
        writer.ledger,
        root="",
        groups=sorted(groups.values(), key=lambda group: (-claims[group.paper], group.paper.name)),
        verdicts=verdicts,
        words=WORDS,
        titles=titles,
        told=_told,
        strip=strip,
        figure_of=_figure_of,
        scoreboard=scoreboard,
        standing=standing,
        table_formats=TABLE_FORMATS,
    )
    return not faults


def claim_anchor(verdict: ReportedVerdict) -> str:
    return f"claim-{digest(f'{verdict.id} {verdict.study} {verdict.scale}')[:8]}"


def _told(verdict: ReportedVerdict) -> tuple[str, list[ContrastText], list[ContrastText]]:
    """Its anchor, its contrasts with one that gave the verdict first, and those beside them."""
    findings = sorted(verdict.findings, key=lambda finding: finding.word != verdict.word)
    beside = [
        ContrastText(finding, verdict, judged=False) for finding in verdict.beside if finding.means
    ]
    return claim_anchor(verdict), [ContrastText(finding, verdict) for finding in findings], beside


def _figure_of(verdict: ReportedVerdict, titles: Mapping[str, str]) -> str:
    """The one that the claim names, or else the first of its metric."""
    metrics = {term.score.metric for finding in verdict.findings for term in finding.contrast.terms}
    of_metric = (name for name in titles if titles[name].rpartition(", at the")[0] in metrics)
    named = (name for name in titles if verdict.figure and name.startswith(verdict.figure))
    return next((f"exhibit-{name}" for name in [*named, *of_metric, *titles]), "figures")


def _strip(told: ContrastText) -> str:
    unit = " (%)" if told.quantity == "Mean" else " (points)"
    title, times = (told.quantity + unit, 100) if told.in_percent else (told.quantity, 1)
    finding, contrast = told.finding, told.finding.contrast
    assert finding.interval
    values = {seed: times * value for seed, value in finding.values.items()}
    dot = Dot("", title, values, finding.paper and times * finding.paper, finding.interval * times)
    bounds = [times * bound for bound in (contrast.above, contrast.below) if bound is not None]
    chart = dot_plot([dot], rules=bounds, width=300)
    chart.config = LOOK | {"legend": {"disable": True}, "padding": 4}
    return Plot("", chart).json
