"""A verdict on each claim, by rules that are the same for every study."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from analysis.results import BySeed, Results, finite
from study.spec.claims import Claim, Score
from study.spec.errors import unknown
from study.spec.wording import some
from study.stats.contrasts import Finding, Word, combined, measure, paired
from study.store.manifest import Cell, Manifest, cell_name, has_levels

NAMED = 3


@dataclass(frozen=True)
class Studies:
    """The studies of one results folder, as a claim needs them."""

    find: Callable[[str, str], Results | None]
    """By name and scale."""
    command: Callable[[str, str, Manifest | None], str]
    """What launches a study of this name and scale."""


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

    @property
    def n(self) -> int:
        return min((f.interval.n if f.interval else 0 for f in self.findings), default=0)


def judge(claim: Claim, own: Results, studies: Studies) -> Verdict:
    manifest = own.manifest
    homes = {
        name: own if name is None else studies.find(name, manifest.scale)
        for name in dict.fromkeys(score.study for score in claim.scores)
    }
    parts = [part for score in claim.scores for part in score.parts]
    stored = [(part, home) for part in parts if (home := homes[part.study])]

    def by_seed(score: Score) -> BySeed:
        home = homes[score.study]
        if home is None or any(has_levels(c.levels, score.levels) for c in home.manifest.left_out):
            return {}
        return home.score(score)

    def planned(score: Score) -> range:
        home = homes[score.study]
        cells = home.cells(score.levels) if home else []
        return cells[0].seeds if cells else range(0)

    findings = []
    for contrast in claim.rule:
        scores = [term.score for term in contrast.terms]
        by_term = paired([*map(by_seed, scores)], [*map(planned, scores)])
        findings.append(measure(contrast, by_term, len(claim.rule)))
    unlearnt = _distinct(fault for score, home in stored for fault in _faults(claim, score, home))
    verdict = Verdict(
        claim.id,
        claim.text,
        manifest.study,
        manifest.scale,
        combined([finding.word for finding in findings]),
        [],
        findings,
        _distinct(name for score, home in stored for name in _data_names(score, home)),
        claim.percent,
    )
    notes = [
        f"{name} has no results at this scale. Run: {studies.command(name, manifest.scale, None)}"
        for name, home in homes.items()
        if name and home is None
    ]
    notes += _distinct(note for score, home in stored for note in _gaps(score, home, studies))
    if unlearnt and (verdict.word != "not run" or not notes):
        verdict = replace(verdict, word="inconclusive")
        notes.append(f"A model that the rule needs did not learn: {some(unlearnt, NAMED, '; ')}.")
    elif verdict.word == "not run" and not notes:
        notes.append("No seed has finished in all of the cells that the rule compares.")
    notes += _cautions(verdict, claim, manifest, [home.manifest for _, home in stored])
    if verdict.word != "not run":
        if len({planned(score).start for score in claim.scores}) > 1:
            notes.append("Its cells ran on different seeds, which are paired in order.")
        if _spans_versions(stored):
            notes.append("Its seeds were made by more than one version of the code.")
        notes += filter(None, (home.manifest.unlike.get(s.metric) for s, home in stored))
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


def _faults(claim: Claim, score: Score, home: Results) -> Iterator[str]:
    """The trials whose model cannot carry a conclusion."""
    floors = claim.learnt if score.learnt is None else score.learnt
    for cell in home.cells(score.levels):
        values = home.values(cell, score.metric, score.stage)
        for seed, trial in zip(cell.seeds, cell.trials, strict=True):
            label = cell.trial_name(seed)
            if _diverged(home, cell, seed, trial):
                yield f"{label} diverged"
            elif seed in values and seed not in finite(values):
                yield f"{label} has {score.metric} {values[seed]}"
            for metric, floor in floors.items() if seed in values else ():
                reached = home.values(cell, metric, score.stage).get(seed)
                if reached is None:
                    yield f"{label} has no {metric}"
                elif not reached >= floor:
                    yield f"{label} has {metric} {reached:.3g}, under {floor:g}"


def _diverged(home: Results, cell: Cell, seed: int, trial: str) -> bool:
    chain = [trial, *(cell.trial(seed, stage) for stage in cell.stages)]
    return any(home.standings[key].name == "diverged" for key in chain)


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
            if seed in values or _diverged(home, cell, seed, trial):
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
    if 0 < verdict.n < planned:
        yield f"Provisional: {verdict.n} of {planned} seeds."
    if verdict.n == 1:
        yield "One seed gives no interval."
    if any(finding.interval and finding.interval.has_no_width for finding in verdict.findings):
        yield "An interval has no width: every seed gives the same value."
    if any(finding.means and not finding.interval for finding in verdict.findings):
        yield "A ratio is undefined, because one of its terms is not over 0."
    if claim.id in own.late_claims:
        yield "The rule was written or changed after the study had results."
    for manifest in used:
        if manifest.first_seeds not in (None, manifest.seeds):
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
