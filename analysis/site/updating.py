"""Keeping a report's folder up to date. If it is, no record is read and no chart library loaded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from analysis.site.keys import page_keys
from analysis.writing.ledger import Ledger, digest
from study.spec.errors import Mistake
from study.spec.paths import expanded
from study.store.files import Files
from study.store.layout import open_results, reason
from study.store.listing import list_studies, read_manifest
from study.store.manifest import Manifest
from study.store.typed import read_typed


@dataclass
class Site:
    location: str
    names: list[str]
    """Those that have not been launched are passed over."""
    scale: str | None
    out: Path
    _key: str = ""

    def told(self) -> list[list[str]]:
        """As `update`, for a terminal. What the report keeps of its claims names no folder."""
        said = self.update()
        claims = [item for item in said if item[0] == "Claims"]
        if not re.search("DIR|study.launch", str(claims)):
            return said
        from analysis.folder import Folder
        from analysis.scoreboard import terminal_items

        folder, manifests = Folder(self.location), self._manifests()
        folder.commands = replace(folder.commands, typed=partial(read_typed, folder.files))
        verdicts = folder.judged([*map(folder.read, manifests)], not self.names)
        return [*said[: -len(claims)], *terminal_items(verdicts, manifests)]

    def update(self) -> list[list[str]]:
        """Returns what to print, or nothing if the results are as at the last call."""
        manifests = self._manifests()
        keys = page_keys(open_results(self.location), self.location, manifests)
        keys[""] = digest(repr([keys, not self.names]))
        if keys[""] == self._key:
            return []
        ledger = Ledger(self.out)
        if not manifests or (said := ledger.reuse("", keys[""])) is None:
            from analysis.site.building import build_site

            said = build_site(self.location, manifests, not self.names, keys, ledger)
        self._key = keys[""]
        return said

    def _manifests(self) -> list[Manifest]:
        files = open_results(self.location)
        return [
            read_manifest(files, study, scale)
            for study, scale in list_studies(files)
            if (not self.names or study in self.names) and self.scale in (None, scale)
        ]


@contextmanager
def report_folder(files: Files, given: Path | None) -> Iterator[Path]:
    out = expanded(given or (files.folder or Path()) / "report").absolute()
    try:
        out.mkdir(parents=True, exist_ok=True)
        yield out
    except OSError as error:
        raise Mistake(f"Cannot write the report to {out}: {reason(error)}. Give --out.") from None
