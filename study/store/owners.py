"""Which question each id answers, where the id alone cannot tell.

An id names a function by its file's name, and leaves out types that JSON lacks. So two files called
exp.py, or a config and its subclass, arrive at one id. The first to launch keeps it, and any other
gets it extended. Each launch writes its new owners to a file of its own, which never changes.
"""

import secrets
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import OWNERS


@dataclass(frozen=True)
class Owner:
    question: str
    """A hash of all that enters the id but the seed."""
    types: str
    """A hash of what a trainable can see of its config, and the id cannot."""
    place: str
    """A hash of where the user's own files lie, seen from the results. Empty if it uses none."""
    code: str
    study: str
    extension: str = ""

    def likeness(self, other: "Owner") -> tuple[bool, ...]:
        """What the two share, the most telling first."""
        return self.place == other.place, self.study == other.study, self.code == other.code

    def is_like(self, other: "Owner") -> bool:
        """An edited file keeps its place or its study, and a copy keeps its code."""
        return self.types == other.types and any(self.likeness(other))


OWNERS_JSON = TypeAdapter(list[Owner])


class Owners:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._paths: set[str] = set()
        self._owners: dict[str, list[Owner]] = defaultdict(list)
        self._unstored: list[Owner] = []
        for owner in self._read_new():
            self._owners[owner.question].append(owner)

    def of(self, question: str) -> list[Owner]:
        return self._owners[question]

    def add(self, owner: Owner) -> None:
        self._owners[owner.question].append(owner)
        self._unstored.append(owner)

    def store(self) -> None:
        """Each launcher writes before it looks, so of two that collide at least one sees it."""
        if not self._unstored:
            return
        path = write_owners(self.files, self._unstored)
        self._paths.add(path)
        ours, self._unstored = {(o.question, o.extension): o for o in self._unstored}, []
        for other in self._read_new():
            rival = ours.get((other.question, other.extension))
            if rival and not rival.is_like(other):
                self.files.delete(path)
                raise Mistake(
                    f"A launch of {other.study!r} has just taken these trials' ids for other "
                    "code. Launch again, and this study gets trials of its own."
                )
            self._owners[other.question].append(other)

    def _read_new(self) -> list[Owner]:
        found = read_owners(self.files, self._paths)
        self._paths.update(found)
        return [owner for owners in found.values() for owner in owners]


def read_owners(files: Files, but: Container[str] = ()) -> dict[str, list[Owner]]:
    """The owners, by file. A damaged file costs little: a trial's own record then decides."""
    paths = (path for path in sorted(files.paths(OWNERS)) if path.endswith(".json"))
    return {path: files.parsed(path, OWNERS_JSON) or [] for path in paths if path not in but}


def write_owners(files: Files, owners: list[Owner]) -> str:
    path = f"{OWNERS}/{secrets.token_hex(8)}.json"
    files.write(path, OWNERS_JSON.dump_json(owners))
    return path


def rename_owner(files: Files, old: str, new: str) -> None:
    """Owners follow a renamed study, so that a later one under the old name is not taken for it."""
    for path, owners in read_owners(files).items():
        if any(owner.study == old for owner in owners):
            write_owners(files, [replace(o, study=new) if o.study == old else o for o in owners])
            files.delete(path)
