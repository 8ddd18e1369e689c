"""Keeping two questions that arrive at one id from sharing its result."""

import os
import sys
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from study.planning.code.objects import MAIN
from study.planning.code.snapshot import Snapshot
from study.planning.identity import content_hash, unseen_types
from study.spec.contents import Objects, definitions_in
from study.store.catalog import Catalog
from study.store.manifest import Manifest
from study.store.owners import Owner, Owners


class Ownership:
    def __init__(
        self, owners: Owners, snapshot: Snapshot, study: str, last: Manifest | None
    ) -> None:
        self._owners, self._files, self._snapshot = owners, owners.files, snapshot
        self._study, self._last = study, last
        self._place, self._hash = cache(self._place_of), cache(content_hash)

    def extension(
        self, question: str, asked: list[Any], held: Objects, code: str, plain: list[str]
    ) -> str:
        """What to extend the `plain` ids with: nothing, unless they answer another question."""
        modules = frozenset(definition.__module__ for definition in definitions_in(held))
        types, place = self._hash(tuple(unseen_types(asked))), self._place(modules)
        asker, known = Owner(question, types, place, code, self._study), self._owners.of(question)
        if alike := list(filter(asker.is_like, known)):
            return max(alike, key=asker.likeness).extension
        taken = any(not other.extension for other in known) or self._held_by_another(asker, plain)
        extension = content_hash([types, place, self._study]) if taken else ""
        self._owners.add(replace(asker, extension=extension) if taken else asker)
        return extension

    def _place_of(self, modules: frozenset[str]) -> str:
        """A hash of the user's paths, seen from the results, so that the two may move together."""
        paths = [self._snapshot.paths[name] for name in modules & {*self._snapshot.user_modules}]
        if MAIN in modules:
            # A notebook has no file, so only its study or its code makes it the same.
            paths.append(getattr(sys.modules[MAIN], "__file__", f"notebook of {self._study}"))
        start = self._files.folder or os.sep
        return content_hash(sorted(os.path.relpath(p, start) for p in paths)) if paths else ""

    def _held_by_another(self, asker: Owner, plain: list[str]) -> bool:
        """A result with no owner is this study's if it lists it, or if the same code made it."""
        if not asker.place:
            return False
        record = next((record for key in plain for record in self._catalog.every(key)), None)
        return bool(record and record.code != asker.code and record.key.trial not in self._listed)

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self._files)

    @cached_property
    def _listed(self) -> set[str]:
        return set(self._last.trials if self._last else ())
