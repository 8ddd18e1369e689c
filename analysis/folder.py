"""A results folder: its studies, each read once, and the verdicts on their claims."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from pathlib import Path

from analysis.commands import Commands
from analysis.papers import bundled_papers
from analysis.results import Results, read_results
from study.claims.judging import Verdict, judge
from study.claims.wording import Reason, notes
from study.spec.claims import Claim
from study.spec.errors import Mistake
from study.spec.figures import Paper
from study.spec.space import SCALES
from study.store.housekeeping import privacy
from study.store.layout import open_results
from study.store.listing import find_manifests, list_studies, read_manifest
from study.store.manifest import Manifest


@dataclass(frozen=True)
class ReportedVerdict(Verdict):
    """With its reasons in words, and what its space says for the report."""

    notes: list[str] = field(default_factory=list)
    figure: str = ""
    limit: str = ""
    paper: Paper | None = None
    words: Mapping[str, str] = field(default_factory=dict)


class Folder:
    def __init__(self, location: str | Path, masked: bool = False) -> None:
        """If `masked`, what it gives names no folder of this machine."""
        self.files, self._masked = open_results(location), masked
        self.commands = Commands(privacy.masked(str(location)) if masked else str(location))
        self._read: dict[tuple[str, str], Results] = {}

    def studies(self, names: list[str], scale: str | None) -> list[Results]:
        return [self.read(manifest) for manifest in find_manifests(self.files, names, scale)]

    def study(self, name: str, scale: str | None, option: str = "scale=...") -> Results:
        manifests = find_manifests(self.files, [name], scale)
        if len(manifests) > 1:
            scales = " and ".join(manifest.scale for manifest in manifests)
            raise Mistake(f"{name!r} has results at {scales} scale. Choose one with {option}")
        return self.read(manifests[0])

    def find(self, study: str, scale: str) -> Results | None:
        if (study, scale) not in list_studies(self.files):
            return None
        return self.read(read_manifest(self.files, study, scale)).confirmed

    def verdicts(self, names: list[str], scale: str | None) -> list[ReportedVerdict]:
        return self.judged(self.studies(names, scale), not names)

    def judged(self, studies: list[Results], whole: bool) -> list[ReportedVerdict]:
        """In the `whole` folder, a paper that has been begun also lists its claims still to run."""
        chosen = [results.confirmed for results in studies]
        found = [self._judged(claim, study) for study in chosen for claim in study.manifest.claims]
        if whole:
            found += self._still_to_run([results.manifest for results in chosen])
        return sorted(found, key=lambda v: (SCALES.index(v.scale), _natural(v.id), v.study))

    def _judged(self, claim: Claim, results: Results) -> ReportedVerdict:
        manifest, about = results.manifest, results.paper.about(claim.id)
        verdict = judge(claim, results, partial(self.find, scale=manifest.scale))
        percent = claim.percent or all(results.in_percent(score.metric) for score in claim.scores)
        return ReportedVerdict(
            **vars(replace(verdict, percent=percent)),
            notes=notes(verdict.reasons, self.commands),
            figure=claim.figure or about.get("figure", ""),
            limit=claim.limit or about.get("limit", ""),
            paper=results.paper.paper,
            words={**results.paper.words, **manifest.words},
        )

    def _still_to_run(self, manifests: list[Manifest]) -> Iterator[ReportedVerdict]:
        judged = {(m.space, m.scale) for m in manifests if m.claims}
        for key, paper in bundled_papers().items():
            begun = {m.scale for m in manifests if m.paper == key and m.space in paper.spaces}
            for name, scale in sorted(set(product(paper.spaces, begun)) - judged):
                space = paper.spaces[name]
                offered = scale if scale in space.get("scales", SCALES) else space["scales"][0]
                reasons = [Reason("not_launched", {"launch": (name, offered)})]
                said = [*space.get("needs", ()), *notes(reasons, self.commands)]
                for claim in space["claims"]:
                    text = paper.about(claim)["text"]
                    verdict = ReportedVerdict(claim, text, name, scale, "not run", reasons)
                    yield replace(verdict, notes=said, paper=paper.paper)

    def read(self, manifest: Manifest) -> Results:
        key = manifest.study, manifest.scale
        if key not in self._read:
            self._read[key] = read_results(self.files, manifest, self._masked)
        return self._read[key]


def _natural(text: str) -> list[str | int]:
    """So that H2 comes before H10."""
    return [int(p) if place % 2 else p for place, p in enumerate(re.split(r"([0-9]+)", text))]
