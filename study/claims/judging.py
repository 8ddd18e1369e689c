"""A verdict on each claim, by rules that are the same for every study."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from study.claims.case import Case, Find
from study.claims.contrasts import ContrastFinding, Decision, Stop, Word, measure
from study.claims.reader import Reader, reader_of
from study.claims.sequential import needs_pictures, seeds_needed
from study.claims.wording import Reason
from study.spec.claims import LOOKS, Claim, Score
from study.stats.summary import HUGE
from study.store.catalog import Catalog
from study.store.listing import last_manifest
from study.store.manifest import Cell, Manifest, cell_name, has_levels
from study.store.records import Record


@dataclass(frozen=True)
class Verdict:
    id: str
    text: str
    study: str
    scale: str
    word: Word
    reasons: list[Reason]
    findings: list[ContrastFinding] = field(default_factory=list)
    beside: list[ContrastFinding] = field(default_factory=list)
    """Measured on all seeds, and not judged."""
    data: list[str] = field(default_factory=list)
    percent: bool = False
    sequential: bool = False
    look: int | None = None
    stop: Stop | None = None

    @property
    def n(self) -> int:
        return min((f.interval.n if f.interval else 0 for f in self.findings), default=0)

    @property
    def deciding(self) -> ContrastFinding | None:
        """The first contrast that has the claim's own word, or else the first."""
        return min(self.findings, key=lambda finding: finding.word != self.word, default=None)


def verdicts(manifest: Manifest, catalog: Catalog) -> list[Verdict]:
    """On each claim of a study. Any other study that they read is read as it is stored."""

    @cache
    def find(name: str) -> Reader | None:
        stored = last_manifest(catalog.files, name, manifest.scale)
        return reader_of(stored, catalog) if stored else None

    home = reader_of(manifest, catalog)
    return [judge(claim, home, find) for claim in manifest.claims]


def judge(claim: Claim, home: Reader, find: Find) -> Verdict:
    case, manifest, rule = Case(claim, home, find), home.manifest, home.manifest.sequential
    decision = case.decide()
    reasons, faults = _missing(case, decision), _faults(case, decision)
    word = decision.word
    if faults and (word != "not run" or not reasons):
        fails = any(finding.word == "contradicted" for finding in decision.findings)
        word = "contradicted" if fails else "inconclusive"
        reasons.append(Reason("faults", {"faults": faults}))
    elif word == "not run" and not reasons:
        reasons.append(Reason("no_shared_seed"))
    data = (
        name
        for score, study in case.parts(claim.rule)
        for cell in study.cells(score.levels)
        for seed in cell.seeds
        for record in (
            *_behind(score, study, cell, seed).values(),
            *study.stage_records(cell, seed),
        )
        for name in record.data
    )
    verdict = Verdict(
        claim.id,
        claim.text,
        manifest.study,
        manifest.scale,
        word,
        reasons,
        decision.findings,
        [measure(contrast, case.read(contrast), 1) for contrast in claim.beside],
        list(dict.fromkeys(data)),
        in_percent(claim, manifest.shares),
        bool(rule),
        decision.look,
        "budget" if rule and rule.out_of_time and decision.next_look else decision.stop,
    )
    if word != "not run":
        reasons = [*reasons, *_cautions(case, verdict)]
    unlike = [factor for contrast in claim.rule for factor in case.unlike(contrast)]
    reasons += [Reason("unlike_sides", {"factor": factor}) for factor in unlike]
    if (
        word == "inconclusive"
        and not (faults or unlike)
        and all(f.values for f in verdict.findings)
    ):
        reasons += _forecast(case, verdict.findings)
    return replace(verdict, reasons=[r for n, r in enumerate(reasons) if r not in reasons[:n]])


def in_percent(claim: Claim, shares: set[str]) -> bool:
    return claim.percent or all(score.metric in shares for score in claim.scores)


def _faults(case: Case, decision: Decision) -> list[Reason]:
    rule = case.claim.rule
    if not case.home.manifest.sequential:
        return list(case.faults(rule))
    return [f for place, look in decision.stuck.items() for f in case.faults([rule[place]], look)]


def _missing(case: Case, decision: Decision) -> list[Reason]:
    """The results that the rule still needs."""
    scale, needed = case.home.manifest.scale, list(case.claim.rule)
    if case.home.manifest.sequential:
        needed = decision.unsettled if decision.next_look else []
    absent = [name for name, study in case.studies.items() if study is None]
    reasons = [Reason("no_study", {"study": name, "launch": (name, scale)}) for name in absent]
    for reason in (reason for part in case.parts(needed) for reason in _gaps(*part)):
        if reason not in reasons:
            reasons.append(reason)
    return reasons


def _gaps(score: Score, study: Reader) -> Iterator[Reason]:
    manifest, cells = study.manifest, study.cells(score.levels)
    left_out = [cell for cell in manifest.left_out if has_levels(cell.levels, score.levels)]
    for absent in left_out:
        yield Reason("left_out", {"reason": absent.reason.rstrip(".")})
    if not cells and not left_out:
        yield Reason("no_cell", {"study": manifest.study, "levels": score.levels})
    for cell in cells:
        values = study.values(cell, score.metric, score.stage)
        for seed in cell.seeds:
            if seed in values or study.diverged(cell, seed):
                continue
            if (state := study.standing(cell, seed)) != "done":
                yield Reason("failed" if state == "failed" else "unfinished", {"again": manifest})
            elif score.stage is not None:
                yield Reason("no_stage", {"metric": score.metric, "stage": score.stage})
            elif score.metric in study.metrics:
                yield Reason("no_metric", {"metric": score.metric, "levels": cell.levels})
            else:
                yield Reason("unknown_metric", {"among": (score.metric, study.metrics)})


def _cautions(case: Case, verdict: Verdict) -> Iterator[Reason]:
    home, parts = case.home.manifest, case.parts(case.claim.rule)
    used = list({study.manifest.study: study.manifest for _, study in parts}.values())
    planned, findings = min(manifest.seeds for manifest in used), verdict.findings
    rules = [manifest.sequential for manifest in (home, *used) if manifest.sequential]
    seen = max((rule.seen for rule in rules), default=0)
    one_runs = [cell_name(c.levels) for c, one_run in case.one_runs(case.claim.rule) if one_run]
    seeded = [f.interval.n for f in findings if f.interval and not case.is_one_run(f.contrast)]
    n = min(seeded, default=0)
    applies = {
        "stopped": verdict.stop in ("cap", "budget", "futile"),
        "one_run": one_runs,
        "late_rule": home.sequential and seen,
        "chosen_seeds": rules and not home.sequential,
        "provisional": 0 < n < planned and not home.sequential,
        "one_seed": n == 1,
        "no_width": any(f.interval and f.interval.has_no_width for f in findings),
        "undefined": any(f.means and not f.interval for f in findings),
        "late_claim": verdict.id in home.late_claims,
        "other_seeds": len({case.planned(score).start for score in case.claim.scores}) > 1,
        "spans_versions": _spans_versions(parts),
    }
    facts = {"stop": verdict.stop, "seen": seen, "n": n, "planned": planned, "cells": one_runs}
    yield from (Reason(code, facts) for code in applies if applies[code])
    for manifest in used:
        study, first = {"study": manifest.study}, manifest.first_seeds
        if first is not None and first != manifest.seeds and not home.sequential:
            code = "seeds_added" if manifest.seeds > first else "seeds_dropped"
            yield Reason(code, study | {"first": first, "now": manifest.seeds})
        if manifest.search_changed:
            yield Reason("search_changed", study)
        for name, value in manifest.overrides.items():
            yield Reason("override", study | {"name": name, "value": value})
        for name in verdict.data:
            if (whole := manifest.collections.get(name, name)) in manifest.stand_ins:
                yield Reason("stand_in", {"name": whole, "other": manifest.stand_ins[whole]})
            if len({m.data[name] for m in (home, manifest) if name in m.data}) > 1:
                yield Reason("other_data", study | {"name": name, "other": home.study})
    for score, reader in parts:
        warnings = reader.manifest.unlike
        if warning := warnings.get(score.metric, warnings.get(score.metric.rpartition("/")[0])):
            yield Reason("unlike", {"warning": warning})


def _behind(score: Score, study: Reader, cell: Cell, seed: int) -> dict[str | None, Record]:
    """The records of the training, and of the evaluation that gave the score."""
    wanted = (None, score.metric, score.metric.rpartition("/")[0])
    return {name: record for name, record in study.records(cell, seed).items() if name in wanted}


def _spans_versions(parts: list[tuple[Score, Reader]]) -> bool:
    """Only a study from before results had versions can. Like is compared with like."""
    hashes, current = defaultdict(set), set()
    for score, study in parts:
        for cell in study.cells(score.levels) if study.manifest.versions is None else ():
            for seed in cell.seeds:
                for name, record in _behind(score, study, cell, seed).items():
                    kind = (cell.code or cell.trials[0], name and cell.evaluations[name])
                    hashes[kind].add(record.code)
                    if name is None and cell.code:
                        current.add(record.code == cell.code)
    return len(current) > 1 or any(len(alike) > 1 for alike in hashes.values())


def _forecast(case: Case, findings: list[ContrastFinding]) -> Iterator[Reason]:
    """What it would take to decide a claim that is inconclusive."""
    unsettled = [finding for finding in findings if finding.word == "inconclusive"]
    studies = [case.home, *(study for _, study in case.parts(case.claim.rule))]
    grow, least = {"grow": [study.manifest for study in studies]}, case.claim.first_look
    if one_runs := [finding for finding in unsettled if case.is_one_run(finding.contrast)]:
        yield Reason("needs_pictures" if one_runs[0].luck.variance else "no_seeds")
        return
    if any(len(finding.sums) < 2 for finding in unsettled):
        code, seeds = "needs_seeds", least
    elif any(abs(value) > HUGE**0.75 for finding in unsettled for value in finding.sums):
        yield Reason("no_forecast", grow)
        return
    elif needs_pictures(findings):
        yield Reason("needs_pictures")
        return
    elif (needed := seeds_needed(findings)) == math.inf:
        yield Reason("never_decided", grow)
        return
    elif needed > LOOKS[-1]:
        code, seeds = "too_many_seeds", int(float(f"{needed:.2g}"))
    else:
        code, seeds = "enough_seeds", next(look for look in LOOKS if look >= max(needed, least))
    seconds = case.seconds_to([finding.contrast for finding in unsettled], seeds)
    yield Reason(code, {"seeds": seeds, "seconds": max(1.0, seconds)})
    # A study that was launched with --only has cells that the command would start too.
    compared = {id(cell) for cell, _ in case.cells(case.claim.rule)}
    waiting = {
        trial
        for study in filter(None, case.studies.values())
        for cell in study.manifest.cells
        for trial in cell.trials
        if id(cell) not in compared and study.standings[trial].name == "waiting"
    }
    if waiting:
        yield Reason("other_work", {"trials": len(waiting)})
    yield Reason("add_seeds", grow)
