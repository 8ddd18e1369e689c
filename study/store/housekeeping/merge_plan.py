"""How a bundle's results arrive, so that no study's numbers change on either side.

One version of a trial can have two results, as on two GPUs. The one that arrives then gets a mark
on its version, and only its own studies accept that.
"""

from dataclasses import replace

from study.store.catalog import Catalog
from study.store.housekeeping.bundle import Bundle
from study.store.housekeeping.counted import counted_records
from study.store.manifest import Manifest
from study.store.records import Record, version_of


class MergePlan:
    def __init__(self, bundle: Bundle, here: Catalog, studies_here: list[Manifest]) -> None:
        self.records: dict[str, Record] = {}
        """Each of the bundle's as it will be here, by its name there."""
        self.apart: set[str] = set()
        """The trials that have other numbers here."""
        self._here = here
        # A study of an earlier release shows any result of that release, whatever its code.
        older = (manifest for manifest in studies_here if manifest.versions is None)
        self._planned = {trial: c.code for m in older for c in m.cells for trial in c.trials}
        for name, record in bundle.records.items():
            self._place(name, record)
        self.manifests = [self._listing(m, bundle.counted[m.folder]) for m in bundle.manifests]

    def agrees(self, counted: dict[str, Record], ours: Manifest) -> bool:
        """Whether their results and ours could be one study's: no task or input is in dispute."""
        placed = [self.records[name] for name in counted if not counted[name].failure]
        here = [
            record for record in counted_records(ours, self._here).values() if not record.failure
        ]
        names, keys = {record.name for record in here}, {record.key for record in here}
        inputs = [
            {item for record in side for item in record.inputs.items()} for side in (placed, here)
        ]
        shared = {key for key, _ in inputs[0]} & {key for key, _ in inputs[1]}
        same_inputs = all(key not in shared for key, _ in inputs[0] ^ inputs[1])
        return same_inputs and all(r.name in names or r.key not in keys for r in placed)

    def _place(self, name: str, record: Record) -> None:
        if (start := record.start) and (stage := self.records.get(start.name)):
            record = replace(record, start=replace(start, attempt=stage.attempt))
        ours = self._here.every(record.key)
        twins = [other for other in ours if _alike(other, record)]
        if twins:
            record = max(twins, key=lambda twin: twin.attempt == record.attempt)
        elif self._has_a_rival(record, [other for other in ours if not other.failure]):
            self.apart.add(record.key.trial)
            record = replace(record, version=f"{record.basis}+{version_of(name)[:6]}")
        self.records[name] = record

    def _has_a_rival(self, record: Record, results: list[Record]) -> bool:
        if not record.is_old:
            return any(other.basis == record.basis for other in results)
        is_other_code = self._planned.get(record.key, "") not in ("", record.code)
        return is_other_code or any(other.is_old for other in results)

    def _listing(self, manifest: Manifest, counted: dict[str, Record]) -> Manifest:
        """A manifest that shows the records that it showed there, and none of their rivals."""
        placed = {self.records[name].name: self.records[name] for name in counted}
        versions = {*(manifest.versions or ()), *(record.version for record in placed.values())}
        keys = {record.key for record in placed.values() if not record.failure}
        others = [*(r for key in keys for r in self._here.every(key)), *self.records.values()]
        rivals = {r.name for r in others if r.key in keys and r.version in versions} - placed.keys()
        if manifest.versions is None and not rivals and not self.apart:
            return manifest
        return replace(manifest, versions=sorted(versions), replaced=sorted(rivals), before=None)


def _alike(one: Record, other: Record) -> bool:
    same_rule = one.selection == other.selection or not one.for_weights
    files, other_files = ((r.status, r.checksums, r.basis) for r in (one, other))
    same_weights = (one.start and one.start.checksum) == (other.start and other.start.checksum)
    return files == other_files and same_rule and one.stage == other.stage and same_weights
