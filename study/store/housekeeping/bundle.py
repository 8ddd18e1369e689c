"""What travels with some studies: the attempts that count, the searches' points and the owners."""

import re
from collections.abc import Iterator

import pyarrow as pa

from study.spec.errors import Mistake
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.housekeeping.counted import counted_records
from study.store.layout import require_study_name
from study.store.manifest import MANIFEST, Manifest
from study.store.owners import Owner, read_owners
from study.store.records import FOLDS, METRICS, WEIGHTS, Record
from study.store.searches import read_searches

ID = r"[0-9a-f]{16}"
SUFFIX = rf"(?:{WEIGHTS}|{FOLDS}|(?:[A-Za-z0-9_-]+\.)?{METRICS})"


class Bundle:
    """Some studies' results. It trusts nothing in their files, which may be a stranger's."""

    def __init__(self, files: Files, manifests: list[Manifest], *, weights: bool) -> None:
        self.manifests, self.catalog = manifests, Catalog(files)
        self.searches = {m.folder: read_searches(files, m.folder) or {} for m in manifests}
        self._weights, self._paths = weights, set(self.catalog.paths)
        for manifest in manifests:
            self._check(manifest)
        self.counted = {m.folder: counted_records(m, self.catalog) for m in manifests}
        self.records = {name: r for found in self.counted.values() for name, r in found.items()}
        if path := next(iter(self.catalog.damaged.values()), None):
            raise self._damaged(path, "Launching its study again redoes that trial.")

    def suffixes(self, record: Record) -> list[str]:
        """The suffixes of the attempt's files that travel. Its weights may have been freed."""
        kept = self._weights and record.path(WEIGHTS) in self._paths
        return [suffix for suffix in record.checksums if suffix != WEIGHTS or kept]

    def read(self, record: Record, suffix: str) -> bytes:
        content = self.catalog.read(record, suffix) if re.fullmatch(SUFFIX, suffix) else None
        if content is None:
            raise self._damaged(record.path(suffix), "Launching its study with --rerun redoes it.")
        return content

    def verify(self) -> None:
        """Reads every file that travels, so that damage shows before anything is written."""
        self.metric_names()
        self.catalog.files.map(lambda part: len(self.read(*part)), self.parts())

    def parts(self) -> list[tuple[Record, str]]:
        return [(r, suffix) for r in self.records.values() for suffix in self.suffixes(r)]

    def metric_names(self) -> set[str]:
        return {name for record in self.records.values() for name in self._names_in(record)}

    def owners(self) -> list[Owner]:
        """An owner names no trial, so it is told by its study or by its code."""
        studies = {manifest.study for manifest in self.manifests}
        codes = {record.code for record in self.records.values()}
        every = (owner for owners in read_owners(self.catalog.files).values() for owner in owners)
        return [owner for owner in every if owner.study in studies or owner.code in codes]

    def _names_in(self, record: Record) -> Iterator[str]:
        try:
            history = self.catalog.history(record) if record.status != "failed" else {}
        except (pa.ArrowException, ValueError):
            raise self._damaged(record.path(METRICS)) from None
        return (name for numbers in history.values() for name in numbers)

    def _check(self, manifest: Manifest) -> None:
        require_study_name(manifest.study)
        for cell in manifest.cells:
            staged = [trial for stage in cell.stages for trial in stage.trials]
            ids = [*cell.trials, *cell.evaluations.values(), *staged]
            paired = all(len(stage.trials) >= len(cell.trials) for stage in cell.stages)
            if not (paired and all(re.fullmatch(ID, name) for name in ids)):
                raise self._damaged(f"{manifest.folder}/{MANIFEST}")

    def _damaged(self, path: str, advice: str = "") -> Mistake:
        return Mistake(f"{path} in {self.catalog.files.location} is damaged. {advice}".rstrip())
