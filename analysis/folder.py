"""A results folder: its studies, each read once, and the verdicts on their claims."""

import re
from pathlib import Path

from analysis.papers import BUNDLED_SPACES, PAPERS, with_paper
from analysis.results import Results, read_results
from analysis.statistics.verdicts import Studies, Verdict, judge
from study.cli.command import command_line
from study.spec.claims import LOOKS
from study.spec.space import SCALES
from study.store.layout import open_results
from study.store.listing import find_manifests, list_studies, read_manifest
from study.store.manifest import IN_MEMORY, Manifest


class Folder:
    def __init__(self, location: str | Path) -> None:
        self.files, self._given = open_results(location), str(location)
        self._read: dict[tuple[str, str], Results] = {}

    def studies(self, names: list[str], scale: str | None) -> list[Results]:
        return [self._results(manifest) for manifest in find_manifests(self.files, names, scale)]

    def verdicts(self, names: list[str], scale: str | None) -> list[Verdict]:
        """With no study named, a paper that has been begun also lists its claims still to run."""
        chosen, studies = (
            self.studies(names, scale),
            Studies(self.find, self._command, self._until_decided),
        )
        found = [
            judge(claim, own.confirmed, studies) for own in chosen for claim in own.manifest.claims
        ]
        if not names:
            found += self._still_to_run([results.manifest for results in chosen])
        return sorted(found, key=lambda v: (SCALES.index(v.scale), _natural(v.id), v.study))

    def _still_to_run(self, manifests: list[Manifest]) -> list[Verdict]:
        judged = {(m.space, m.scale) for m in manifests if m.claims}
        return [
            Verdict(
                claim,
                paper.about(claim)["text"],
                name,
                scale,
                "not run",
                [self._how_to_run(name, scale)],
                paper=paper.heading,
            )
            for paper in PAPERS.values()
            for scale in {
                m.scale for m in manifests if m.paper == paper.heading and m.space in paper.spaces
            }
            for name, space in paper.spaces.items()
            if (name, scale) not in judged
            for claim in space.claims
        ]

    def _how_to_run(self, name: str, scale: str) -> str:
        space = BUNDLED_SPACES[name]
        offered = scale if scale in space.scales else space.scales[0]
        return f"{space.needs} Run: {self._command(name, offered, None)}".lstrip()

    def _results(self, manifest: Manifest) -> Results:
        key = manifest.study, manifest.scale
        if key not in self._read:
            self._read[key] = with_paper(read_results(self.files, manifest))
        return self._read[key]

    def find(self, study: str, scale: str) -> Results | None:
        if scale not in list_studies(self.files).get(study, ()):
            return None
        return self._results(read_manifest(self.files, study, scale)).confirmed

    def _command(self, study: str, scale: str, last: Manifest | None) -> str:
        if last is None:
            file = study if study in BUNDLED_SPACES else f"{study}.py"
            flags = [] if scale == "demo" else ["--scale", scale]
            return command_line("study.launch", file, *flags, results=self._given)
        if last.sequential:
            return self._until_decided([last], last.sequential.cap)
        return self._launching([last], *([] if last.search else ["--seeds", str(last.seeds)]))

    def relaunch(self, last: Manifest, flag: str, *value: str) -> str:
        """The study's last launch, with one more flag."""
        if last.space == IN_MEMORY:
            keyword = f"{flag[2:].replace('-', '_')}={value[0] if value else True!r}"
            return f"study.run(space, name={last.study!r}, {keyword})"
        return self._launching([last], flag, *value)

    def _until_decided(self, studies: list[Manifest], cap: int = LOOKS[-1]) -> str:
        capped = ["--max-seeds", str(cap)] if cap < LOOKS[-1] else []
        return self._launching(
            [*{m.study: m for m in studies}.values()], "--until-decided", *capped
        )

    def _launching(self, studies: list[Manifest], *more: str) -> str:
        """With the flags that the first was launched with."""
        last = studies[0]
        if last.space == IN_MEMORY:
            until_decided = ", until_decided=True" * ("--until-decided" in more)
            return f"study.run(space, name={last.study!r}{until_decided})"
        stand_ins = dict.fromkeys(name for own in studies for name in own.stand_ins)
        flags = [] if last.scale == "demo" else ["--scale", last.scale]
        flags += [] if last.study == last.space else ["--name", last.study]
        flags += ["--data", last.launched_with_data] if last.launched_with_data else []
        flags += [word for name in stand_ins for word in ("--stand-in", name)]
        flags += [w for name, to in last.overrides.items() for w in ("--set", f"{name}={to}")]
        flags += ["--budget", str(last.search.budget)] if last.search else []
        files = (
            m.launched_as or (m.space if m.space in BUNDLED_SPACES else f"{m.space}.py")
            for m in studies
        )
        return command_line("study.launch", *files, *flags, *more, results=self._given)


def _natural(text: str) -> list[str | int]:
    """So that H2 comes before H10."""
    return [int(p) if place % 2 else p for place, p in enumerate(re.split(r"([0-9]+)", text))]
