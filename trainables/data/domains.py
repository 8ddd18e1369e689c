"""Sets for testing across domains. The user supplies them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal

from study import Mistake
from trainables.data.folders import FolderSource, Listing
from trainables.data.pictures import folders_in, pictures_in

OFFICE_HOME = "OfficeHomeDataset_10072016"
Domain = Literal["Art", "Clipart", "Product", "Real World"]
DOMAINS: tuple[Domain, ...] = ("Art", "Clipart", "Product", "Real World")
"""The names of Office-Home's four domains."""
PACSDomain = Literal["art_painting", "cartoon", "photo", "sketch"]
PACS_DOMAINS: tuple[PACSDomain, ...] = ("art_painting", "cartoon", "photo", "sketch")


@dataclass(frozen=True)
class OfficeHome(FolderSource):
    """One domain of Office-Home (Venkateswara et al. 2017). It has no test split."""

    optional: ClassVar[bool] = True
    domain: Domain
    side: int = 224

    @property
    def name(self) -> str:
        return f"Office-Home {self.domain}"

    @property
    def sides(self) -> tuple[int, int]:
        return self.side, self.side * 8 // 7

    @property
    def classes(self) -> int:
        return 65

    @property
    def domains(self) -> list["OfficeHome"]:
        return [replace(self, domain=own) for own in DOMAINS]

    @property
    def stand_ins(self) -> tuple["PACS"]:
        return (PACS(PACS_DOMAINS[DOMAINS.index(self.domain)]),)

    def missing(self, root: Path) -> str | None:
        folder = root / OFFICE_HOME / self.domain
        return None if folder.is_dir() else f"it needs a manual download. Unpack it as {folder}."

    def listing(self, root: Path) -> Listing:
        return _listing(root / OFFICE_HOME, self.domain, DOMAINS, self.classes)


@dataclass(frozen=True)
class PACS(FolderSource):
    """One domain of PACS (Li et al. 2017), shrunk to 64 px. It has no test split."""

    optional: ClassVar[bool] = True
    domain: PACSDomain

    @property
    def name(self) -> str:
        return f"{self.collection} {self.domain}"

    @property
    def collection(self) -> str:
        return "pacs-64px"

    @property
    def sides(self) -> tuple[int, int]:
        return 64, 64

    @property
    def classes(self) -> int:
        return 7

    @property
    def domains(self) -> list["PACS"]:
        return [PACS(own) for own in PACS_DOMAINS]

    def missing(self, root: Path) -> str | None:
        folder = root / self.collection / self.domain
        return None if folder.is_dir() else f"there is no folder {folder}, and it has no download."

    def listing(self, root: Path) -> Listing:
        return _listing(root / self.collection, self.domain, PACS_DOMAINS, self.classes)


def _listing(top: Path, domain: str, domains: Sequence[str], classes: int) -> Listing:
    # From all domains, so that a class that one lacks does not shift its labels.
    names = sorted({own.name.lower() for each in domains for own in folders_in(top / each)})
    if len(names) > classes:
        raise Mistake(f"{top} has {len(names)} classes, not {classes}.")
    listed = [
        (path, names.index(own.name.lower()))
        for own in folders_in(top / domain)
        for path in pictures_in(own)
    ]
    if not listed:
        raise Mistake(f"{top / domain} has no pictures in class folders.")
    return {"train": listed}
