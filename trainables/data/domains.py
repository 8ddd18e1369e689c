"""Sets for testing across domains. The user supplies them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, Self

from study import Mistake
from trainables.data.folders import FolderSource, Listing
from trainables.data.pictures import folders_in, pictures_in

Domain = Literal["Art", "Clipart", "Product", "Real World"]
DOMAINS: tuple[Domain, ...] = ("Art", "Clipart", "Product", "Real World")
"""The names of Office-Home's four domains."""
PACSDomain = Literal["art_painting", "cartoon", "photo", "sketch"]
PACS_DOMAINS: tuple[PACSDomain, ...] = ("art_painting", "cartoon", "photo", "sketch")


@dataclass(frozen=True)
class OneDomain(FolderSource):
    """`<top>/<domain>/<class>/`, with no test split."""

    optional: ClassVar[bool] = True
    top: ClassVar[str]
    all_domains: ClassVar[tuple[str, ...]]
    domain: str

    @property
    def name(self) -> str:
        return f"{self.collection} {self.domain}"

    @property
    def domains(self) -> list[Self]:
        return [replace(self, domain=domain) for domain in self.all_domains]

    def missing(self, root: Path) -> str | None:
        folder = root / self.top / self.domain
        return None if folder.is_dir() else f"it needs a manual download. Unpack it as {folder}."

    def listing(self, root: Path) -> Listing:
        top = root / self.top
        # From all domains, so that a class that one lacks does not shift its labels.
        folders = {domain: folders_in(top / domain) for domain in self.all_domains}
        names = sorted({folder.name.lower() for each in folders.values() for folder in each})
        if len(names) > self.classes:
            raise Mistake(f"{top} has {len(names)} classes, not {self.classes}.")
        listed = [
            (path, names.index(folder.name.lower()))
            for folder in folders_in(top / self.domain)
            for path in pictures_in(folder)
        ]
        if not listed:
            raise Mistake(f"{top / self.domain} has no pictures in class folders.")
        return {"train": listed}


@dataclass(frozen=True)
class OfficeHome(OneDomain):
    """One domain of Office-Home (Venkateswara et al. 2017). It has no test split."""

    top = "OfficeHomeDataset_10072016"
    collection = "Office-Home"
    all_domains = DOMAINS
    classes = 65
    domain: Domain
    side: int = 224

    @property
    def sides(self) -> tuple[int, int]:
        return self.side, self.side * 8 // 7

    @property
    def stand_ins(self) -> tuple["PACS"]:
        return (PACS(PACS_DOMAINS[DOMAINS.index(self.domain)]),)


@dataclass(frozen=True)
class PACS(OneDomain):
    """One domain of PACS (Li et al. 2017), shrunk to 64 px. It has no test split."""

    top = collection = "pacs-64px"
    all_domains = PACS_DOMAINS
    classes = 7
    sides = (64, 64)
    domain: PACSDomain
