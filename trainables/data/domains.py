"""Office-Home, for testing across domains. The user supplies it."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from study import Mistake
from trainables.data.folders import FolderSource, Listing
from trainables.data.pictures import folders_in, pictures_in

OFFICE_HOME = "OfficeHomeDataset_10072016"
Domain = Literal["Art", "Clipart", "Product", "Real World"]
DOMAINS: tuple[Domain, ...] = ("Art", "Clipart", "Product", "Real World")


@dataclass(frozen=True)
class OfficeHome(FolderSource):
    """One domain (Venkateswara et al. 2017). It has no test split: probe another's side `all`."""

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

    def missing(self, root: Path) -> str | None:
        folder = root / OFFICE_HOME / self.domain
        return None if folder.is_dir() else f"it needs a manual download. Unpack it as {folder}."

    def listing(self, root: Path) -> Listing:
        # From all domains, so that a class that one lacks does not shift its labels.
        every = (own for domain in DOMAINS for own in folders_in(root / OFFICE_HOME / domain))
        names = sorted({own.name.lower() for own in every})
        if len(names) > self.classes:
            raise Mistake(f"{root / OFFICE_HOME} has {len(names)} classes, not {self.classes}.")
        folder = root / OFFICE_HOME / self.domain
        listed = [
            (path, names.index(own.name.lower()))
            for own in folders_in(folder)
            for path in pictures_in(own)
        ]
        if not listed:
            raise Mistake(f"{folder} has no pictures in class folders.")
        return {"train": listed}
