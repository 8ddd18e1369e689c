"""Keeping a report's folder up to date. If it is, no record is read and no chart library loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from analysis.site.keys import page_keys
from analysis.writing.ledger import Ledger, digest
from study.spec.errors import Mistake
from study.spec.paths import expanded
from study.store.files import Files
from study.store.layout import open_results, reason
from study.store.listing import list_studies, read_manifest


@dataclass
class Site:
    location: str
    names: list[str]
    """Those that have not been launched are passed over."""
    scale: str | None
    out: Path
    _key: str = ""

    def update(self) -> list[list[str]]:
        """Returns what to print, or nothing if the results are as at the last call."""
        files = open_results(self.location)
        asked = (
            study
            for study in list_studies(files)
            if (not self.names or study.study in self.names) and self.scale in (None, study.scale)
        )
        manifests = [read_manifest(files, *study) for study in asked]
        keys = page_keys(files, self.location, manifests)
        keys[""] = digest(repr([keys, not self.names]))
        if keys[""] == self._key:
            return []
        ledger = Ledger(self.out)
        if not manifests or (said := ledger.reuse("", keys[""])) is None:
            from analysis.site.building import build_site

            said = build_site(self.location, manifests, not self.names, keys, ledger)
        self._key = keys[""]
        return said


@contextmanager
def report_folder(files: Files, given: Path | None) -> Iterator[Path]:
    out = expanded(given or (files.folder or Path()) / "report").absolute()
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield out
    except OSError as error:
        raise Mistake(f"Cannot write the report to {out}: {reason(error)}. Give --out.") from None
