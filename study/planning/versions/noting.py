"""Reads whose content the user's modules may keep, so that a trial uses it with no read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from study.planning.code.snapshot import Snapshot
from study.planning.versions.observer.sitecustomize import CODE, WRITTEN, Observer, Read


def hand_on(reads: Iterable[Read], snapshot: Snapshot) -> None:
    """To the later calls in this process that reach the lines which made them."""
    snapshot.reads.update({(*read[:2], str(read.sites)): read for read in reads})


def of_imports(reads: Iterable[Read]) -> list[Read]:
    return [read for read in reads if read.on_import or read.kind == CODE]


@contextmanager
def noting_reads(snapshot: Snapshot, imports_only: bool = False) -> Iterator[None]:
    """While the user's code runs outside any trial."""
    with Observer(os.devnull, [], snapshot.home) as observer:
        yield
    reads = observer.reads
    snapshot.written.update(path for kind, path in reads if kind == WRITTEN)
    lasting = [read for read in observer.lasting() if (WRITTEN, read.path) not in reads]
    hand_on(of_imports(lasting) if imports_only else lasting, snapshot)
