"""Which stored results a launch accepts: today's version, and those that the user has kept."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from pathlib import Path

from study.planning.code.snapshot import Snapshot
from study.planning.code.statements import AS_MODULE, AS_SCRIPT
from study.planning.jobs import Call
from study.planning.versions.observer.sitecustomize import CODE
from study.planning.versions.planned import Code
from study.planning.versions.project import CHANGED, LISTED, Project, in_words
from study.planning.versions.scripts import unobserved_inputs
from study.spec.wording import some
from study.store.catalog import Catalog
from study.store.manifest import Accepted, Manifest
from study.store.records import Inputs, Record, version_of

FILES_SHOWN = 8
COMMIT_SECONDS = 0.05
OLD_RESULTS = "the results of an earlier release"


class Acceptance:
    def __init__(
        self, snapshot: Snapshot, project: Project, calls: Mapping[str, Call], last: Manifest | None
    ) -> None:
        self.replaced = set(last.replaced if last else ())
        self.keeps: Accepted | None = None
        """The results that --keep-results is meant for."""
        self.mark = secrets.token_hex(3)
        """Sets a result of this launch apart from another of the same version."""
        self.versions: set[str] = set()
        self.inputs: Inputs = {}
        """Of all the versions that it has accepted."""
        self._snapshot, self._project, self._calls, self._last = snapshot, project, calls, last
        self._listed = set(last.versions or () if last else ())
        self._equal = {
            version: group for group in (last.equal if last else ()) for version in group
        }
        self._known: set[str] = set()
        """The results that this launch has made or has accepted, by name."""
        self._is_output = cache(self._changed_in_a_trial)
        self._kept: set[str] = set()
        self._today: dict[tuple[str, frozenset[str]], Inputs | None] = {}

    def seen_through(self, catalog: Catalog) -> Catalog:
        self._catalog = catalog.accepting(self._accepts)
        self._today.clear()
        self._known.clear()
        return self._catalog

    def hear(self, record: Record) -> list[str]:
        """Of a new result. Returns the inputs that were not as the launch first saw them."""
        digests = self._project.digests
        for key, digest in record.inputs.items():
            # The launcher may lack a file that the nodes have.
            if not digests.get(key) and digest not in (digests.get(key), CHANGED):
                digests[key] = self.inputs.get(key, digest)
                self._today = {asked: found for asked, found in self._today.items() if found}
        self._known.add(record.name)
        return self._project.changed(record.inputs)

    def changes(self, record: Record) -> set[str]:
        """The inputs that keep a result from being today's, as far as they are known."""
        is_unknown = record.is_old and record.basis not in self._equal
        return set() if is_unknown else self._nearest(record)[1]

    def described(self, manifest: Manifest, keys: Iterable[str]) -> Manifest:
        """With lists by which any reader accepts just what this does, of these tasks."""
        catalog, planned = self._catalog, set()
        records: list[Record] = []
        for key in keys:
            planned.add(self._calls[key].planned.version)
            records += catalog.every(key)
        refused = [record for record in records if not self._accepts(record)]
        versions = planned | self.versions
        self.replaced.update(record.name for record in refused if record.version in versions)
        kept = list(self._last.kept if self._last else ())
        if self._kept:
            kept.append(f"{date.today()}: {some(in_words(self._kept), FILES_SHOWN, '; ')}")
        return replace(
            manifest,
            versions=sorted(versions),
            replaced=sorted(name for name in self.replaced if catalog.has(name)),
            equal=list({id(group): group for group in self._equal.values()}.values()),
            kept=kept,
        )

    def _accepts(self, record: Record) -> bool:
        if record.name in self.replaced or record.key not in self._calls:
            return False
        if (asked := (record.basis, self._calls[record.key].planned.required)) not in self._today:
            inputs, changes = self._nearest(record)
            if changes and self.keeps and self.keeps.accepts(record):
                self._kept |= {OLD_RESULTS} if record.is_old else changes
                inputs, changes = self._keep(record, inputs), set()
            self._today[asked] = None if changes else inputs
        if (todays := self._today[asked]) is None or self._is_another_studys_redo(record):
            return False
        self.versions.add(record.version)
        self.inputs |= todays
        self._known.add(record.name)
        return True

    def _nearest(self, record: Record) -> tuple[Inputs, set[str]]:
        """Of its inputs and those called equal to them, the most like today's, and what differs."""
        call, equal = self._calls.get(record.key), self._equal.get(record.basis, {})
        required = call.planned.required if call else frozenset()
        each = [
            (inputs, {*self._project.changed(inputs, record.home), *required - inputs.keys()})
            for inputs in [*filter(None, equal.values())] or [record.inputs]
        ]
        return min(each, key=lambda pair: len(pair[1]))

    def _is_another_studys_redo(self, record: Record) -> bool:
        """The study then stays with the numbers that it has."""
        is_known = record.version in self._listed or record.name in self._known
        if is_known or not record.key.trains or len(self._catalog.attempts[record.key]) == 1:
            return False
        return any(
            other.version in self._listed and other.status == "done" and self._catalog.counts(other)
            for other in self._catalog.every(record.key)
        )

    def _keep(self, record: Record, earlier: Inputs) -> Inputs:
        today = self._restated(earlier, self._calls[record.key].planned, record)
        group = self._equal.setdefault(version_of(today), {version_of(today): today})
        joining = self._equal.get(record.basis) or {record.basis: {} if record.is_old else earlier}
        group.update(joining)
        self._equal |= dict.fromkeys(joining, group)
        return today

    def _changed_in_a_trial(self, path: str) -> bool:
        changed, catalog = Path(path).stat().st_mtime, self._catalog
        records = (r for key in catalog.attempts for r in catalog.every(key) if r.finished)
        ages = ((datetime.fromisoformat(r.finished).timestamp() - changed, r) for r in records)
        return any(0 <= age <= record.seconds + COMMIT_SECONDS for age, record in ages)

    def _restated(self, earlier: Inputs, code: Code, record: Record) -> Inputs:
        """What a call that once had these inputs would have today, as far as that can be told."""
        project, parts = self._project, [key.partition("::") for key in earlier]
        scripts = {file for file, _, name in parts if name == AS_MODULE}
        names = {(project.path(file), name) for file, _, name in parts if file in scripts and name}
        files = ["".join(part) for part in parts if not part[1] or LISTED in part[2]]
        files += [key for key in earlier if key.startswith("$")]
        named = code.named if record.is_old or code.is_program else ()
        # The edit may have named a new file. One that changed while trials ran is their output.
        spelled = [path for path in code.spelled if not self._is_output(path)]
        for path in [*named, *spelled]:
            if path.endswith(".py"):
                names.add((project.absolute(path), AS_SCRIPT))
            else:
                files.append(project.key(path))
        for read in code.kept_reads(self._snapshot):
            if read.kind != CODE:
                files.append(project.key_of(read))
            elif read.path not in code.lines:
                names.add((read.path, AS_SCRIPT))
        inputs = unobserved_inputs(project, names, code.lines, {}) if names else {}
        return dict(sorted((inputs | code.inputs | {f: project.digest(f) for f in files}).items()))
