"""A verdict on each claim, by rules that are the same for every study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from analysis.results import Results
from analysis.statistics.prospects import prospect
from study.design.case import Case
from study.spec.claims import Claim, Score
from study.spec.errors import unknown
from study.spec.figures import Paper
from study.spec.wording import count, some
from study.stats.contrasts import Finding, Word, combined, measure
from study.stats.sequential import Decision, Stop, looks_of
from study.store.manifest import Manifest, cell_name, has_levels

NAMED = 3
SPANS_VERSIONS = "Its seeds were made by more than one version of the code."
STOPS = {
    "cap": "It has had the last look that its launch allowed.",
    "budget": "The launch ran out of its hours.",
    "futile": "It was stopped, with a chance of under 10% of a decision by the last look allowed.",
}


@dataclass(frozen=True)
class Studies:
    """The studies of one results folder, as a claim needs them."""

    find: Callable[[str, str], Results | None]
    """By name and scale."""
    command: Callable[[str, str, Manifest | None], str]
    """What launches a study of this name and scale."""
    until_decided: Callable[[list[Manifest]], str]
    """What adds seeds to these studies."""


@dataclass(frozen=True)
class Verdict:
    id: str
    text: str
    study: str
    scale: str
    word: Word
    notes: list[str]
    findings: list[Finding] = field(default_factory=list)
    data: list[str] = field(default_factory=list)
    percent: bool = False
    sequential: bool = False
    look: int | None = None
    stop: Stop | None = None
    figure: str = ""
    limit: str = ""
    beside: list[Finding] = field(default_factory=list)
    """Measured on all seeds, and not judged."""
    paper: Paper | None = None
    words: Mapping[str, str] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return min((f.interval.n if f.interval else 0 for f in self.findings), default=0)


def judge(claim: Claim, own: Results, studies: Studies) -> Verdict:
    manifest, rule = own.manifest, own.manifest.sequential
    case = Case(claim, own, lambda name: studies.find(name, manifest.scale))
    stored = case.parts(claim.rule)
    if rule:
        decision = case.decide(rule.cap)
        # What blocked it lies in the look that could not be made.
        later = (look for look in looks_of(claim, rule.cap) if look > (decision.look or 0))
        faults = case.faults(decision.unsettled, next(later)) if decision.stop == "blocked" else []
        needed = case.parts(decision.unsettled) if decision.next_look else []
    else:
        findings = [
            measure(contrast, case.read(contrast), len(claim.rule)) for contrast in claim.rule
        ]
        decision = Decision(combined([finding.word for finding in findings]), findings, None)
        faults, needed = case.faults(claim.rule), stored
    notes = [
        f"{name} has no results at this scale. Run: {studies.command(name, manifest.scale, None)}"
        for name, home in case.homes.items()
        if name and home is None
    ]
    notes += [note for score, home in needed for note in _gaps(score, home, studies)]
    verdict = Verdict(
        claim.id,
        claim.text,
        manifest.study,
        manifest.scale,
        decision.word,
        [],
        decision.findings,
        _distinct(name for score, home in stored for name in _data_names(score, home)),
        claim.percent or all(own.in_percent(score.metric) for score in claim.scores),
        bool(rule),
        decision.look,
        "budget" if rule and rule.out_of_time and decision.next_look else decision.stop,
        claim.figure,
        claim.limit,
        [measure(contrast, case.read(contrast), 1) for contrast in claim.beside],
        manifest.paper if isinstance(manifest.paper, Paper) else None,
        manifest.words,
    )
    if faults and (verdict.word != "not run" or not notes):
        verdict = replace(verdict, word="inconclusive")
        named = some(faults, NAMED, "; ")
        notes.append(f"A model that the rule needs did not learn, or has no score: {named}.")
    elif verdict.word == "not run" and not notes:
        notes.append("No seed has finished in all of the cells that the rule compares.")
    used = [home.manifest for _, home in stored]
    notes += _cautions(verdict, claim, manifest, used)
    if verdict.word != "not run":
        if len({case.planned(score).start for score in claim.scores}) > 1:
            notes.append("Its cells ran on different seeds, which are paired in order.")
        if _spans_versions(stored):
            notes.append(SPANS_VERSIONS)
        notes += filter(None, (home.manifest.unlike.get(s.metric) for s, home in stored))
    if verdict.word == "inconclusive" and not faults and all(f.values for f in verdict.findings):
        notes.append(prospect(case, verdict.findings, studies.until_decided([manifest, *used])))
    return replace(verdict, notes=_distinct(notes))


def _spans_versions(stored: list[tuple[Score, Results]]) -> bool:
    """Cells with other classes have other hashes, so only like is compared with like."""
    hashes, current = defaultdict(set), set()
    for score, home in stored:
        wanted = (None, score.metric, score.metric.rpartition("/")[0])
        for cell in home.cells(score.levels):
            for seed in cell.seeds:
                for name, record in home.records(cell, seed):
                    if name in wanted:
                        kind = (cell.code or cell.trials[0], name and cell.evaluations[name])
                        hashes[kind].add(record.code)
                    if name is None and cell.code:
                        current.add(record.code == cell.code)
    return len(current) > 1 or any(len(own) > 1 for own in hashes.values())


def _gaps(score: Score, home: Results, studies: Studies) -> Iterator[str]:
    """What is missing, and what would supply it."""
    manifest, cells = home.manifest, home.cells(score.levels)
    left_out = [cell for cell in manifest.left_out if has_levels(cell.levels, score.levels)]
    for absent in left_out:
        yield f"Its cells are left out: {absent.reason.rstrip('.')}."
    if not cells and not left_out:
        yield f"{manifest.study} has no cell with {cell_name(score.levels)}."
    for cell in cells:
        values = home.values(cell, score.metric, score.stage)
        for seed, trial in zip(cell.seeds, cell.trials, strict=True):
            if seed in values or home.diverged(cell, seed):
                continue
            state = home.standings[trial].name
            command = studies.command(manifest.study, manifest.scale, manifest)
            if state == "failed":
                yield f"Some of its trials failed. Run: {command} --retry-failed"
            elif state != "done":
                yield f"Some of its trials have not finished. Run: {command}"
            elif score.stage is not None:
                yield f"Its cells have no {score.metric} in a stage called {score.stage!r}."
            elif score.metric in home.metrics:
                yield f"The cell {cell_name(cell.levels)} has no {score.metric}."
            else:
                yield str(unknown("metric", score.metric, home.metrics))


def _cautions(verdict: Verdict, claim: Claim, own: Manifest, used: list[Manifest]) -> Iterator[str]:
    if verdict.word == "not run":
        return
    planned = min(manifest.seeds for manifest in used)
    if verdict.stop in STOPS:
        yield STOPS[verdict.stop]
    if own.sequential and (seen := max(m.sequential.seen for m in (own, *used) if m.sequential)):
        yield f"The study had been launched with {count(seen, 'seed')} before this rule was chosen."
    if not own.sequential and any(manifest.sequential for manifest in used):
        yield "Results chose the number of some of its seeds, which this interval ignores."
    if 0 < verdict.n < planned and not own.sequential:
        yield f"Provisional: {verdict.n} of {planned} seeds."
    if verdict.n == 1:
        yield "One seed gives no interval."
    if any(finding.interval and finding.interval.has_no_width for finding in verdict.findings):
        yield "An interval has no width: every seed gives the same value."
    if any(finding.means and not finding.interval for finding in verdict.findings):
        yield "A contrast is undefined: a ratio's term is not over 0, or a difference overflows."
    if claim.id in own.late_claims:
        yield "The rule was written or changed after the study had results."
    for manifest in used:
        if manifest.first_seeds not in (None, manifest.seeds) and not own.sequential:
            change = "added" if manifest.seeds > (manifest.first_seeds or 0) else "dropped"
            yield (
                f"Seeds were {change} after {manifest.study} had results "
                f"({manifest.first_seeds}, now {manifest.seeds})."
            )
        if manifest.search_changed:
            yield f"The search of {manifest.study} was changed after a winner had been confirmed."
        for name, value in manifest.overrides.items():
            yield f"{manifest.study} ran with {name} set to {value}."
        for name, other in manifest.stand_ins.items():
            if name in verdict.data:
                yield f"{name} stands in for {other}."
        for name in verdict.data:
            if len({m.data[name] for m in (own, manifest) if name in m.data}) > 1:
                yield f"{name} differs between {own.study} and {manifest.study}."


def _data_names(score: Score, home: Results) -> Iterator[str]:
    for cell in home.cells(score.levels):
        for seed in cell.seeds:
            wanted = (None, score.metric, score.metric.rpartition("/")[0])
            own = [record for name, record in home.records(cell, seed) if name in wanted]
            yield from (name for r in (*own, *home.stage_records(cell, seed)) for name in r.data)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
