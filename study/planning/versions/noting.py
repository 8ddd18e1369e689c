"""Reads whose content the user's modules may keep, so that a later trial uses it with no read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from study.planning.code.objects import MAIN, held_by
from study.planning.code.snapshot import Snapshot
from study.planning.versions.observer import sitecustomize as hook
from study.planning.versions.observer.sitecustomize import CODE, LISTING, WRITTEN, Read

Paths = Iterable[str]


class KeepingObserver(hook.Observer):
    """Also finds out whether the modules hold anything new since the first read."""

    def __init__(
        self, snapshot: Snapshot, log: str = os.devnull, left_out: Paths = (), used: Paths = ()
    ) -> None:
        super().__init__(log, list(left_out), snapshot.home, list(used))
        hook.hear_compiled_code()
        self._snapshot = snapshot
        self._held: list[list[object] | None] = []

    def add(self, read: Read) -> None:
        if not self._held and read.kind != WRITTEN and self.owner == os.getpid():
            self._held.append(self._held_now())
        super().add(read)

    def is_as_read(self, read: Read) -> bool:
        if read.kind == LISTING:
            return hook.listing(read.path, self._left_out) == read.content
        return hook.stamp_of(read.path) == read.stamp

    def lasting(self) -> list[Read]:
        """Code that finds a path missing often goes on to have it made, or to wait for it."""
        reads = list(self.reads.values())
        return [r for r in reads if r.kind != LISTING or "*" in r.path or self.is_as_read(r)]

    def hand_on(self, reads: Iterable[Read]) -> None:
        """To the later calls in this process, those that an import or a cache may have kept."""
        if not self._held:
            return
        before, after = self._held[0], self._held_now()
        same = before is not None and after is not None and [*map(id, before)] == [*map(id, after)]
        kept = (read for read in reads if not same or read.on_import or read.kind == CODE)
        self._snapshot.reads.update({(*read[:2], str(read.sites)): read for read in kept})

    def _held_now(self) -> list[object] | None:
        snapshot = self._snapshot
        return held_by([*snapshot.user_modules, *[MAIN] * (not snapshot.space_module)])


@contextmanager
def noting_reads(snapshot: Snapshot) -> Iterator[None]:
    """While the user's code runs outside any trial."""
    hook.active.append(observer := KeepingObserver(snapshot))
    try:
        yield
    finally:
        hook.active.remove(observer)
        reads = observer.reads
        snapshot.written.update(path for kind, path in reads if kind == WRITTEN)
        observer.hand_on(read for read in observer.lasting() if (WRITTEN, read.path) not in reads)
