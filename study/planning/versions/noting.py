"""Reads whose content the user's modules may keep, so that a trial uses it with no read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from study.planning.code.snapshot import Snapshot
from study.planning.versions.observer.sitecustomize import WRITTEN, Observer, Read


def hand_on(reads: Iterable[Read], snapshot: Snapshot) -> None:
    """To the later calls in this process that reach the lines which made them."""
    snapshot.reads.update({(*read[:2], str(read.sites)): read for read in reads})


@contextmanager
def noting_reads(snapshot: Snapshot) -> Iterator[None]:
    """While the user's code runs outside any trial."""
    with Observer(os.devnull, [], snapshot.home) as observer:
        yield
    reads = observer.reads
    snapshot.written.update(path for kind, path in reads if kind == WRITTEN)
    hand_on((read for read in observer.lasting() if (WRITTEN, read.path) not in reads), snapshot)
