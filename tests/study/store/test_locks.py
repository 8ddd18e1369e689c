"""On a file system without locks, as Lustre and NFS are often mounted."""

import errno
import fcntl
import os
import socket

import pytest

from study import Mistake
from study.store import locks
from study.store.files import Files
from tests.workspace import WIDTHS


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK])
def without_locks(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.6)


def test_the_markers_of_a_launch_that_died_on_another_machine_give_way(lab, without_locks):
    lab.write("a.py", WIDTHS)
    files, held = Files(lab.results), locks.TrialLocks(Files(lab.results))
    with locks.study_lock(files, "a", "demo"):
        assert held.acquire(next(iter(lab.plan("a.py").graph)))
        markers = {path: path.read_text() for path in lab.results.rglob("*.lease")}
        held.release_all()
    assert len(markers) == 2
    for path, marker in markers.items():
        assert socket.gethostname() in marker
        path.write_text(marker.replace(socket.gethostname(), "another"))
    lab.run("a.py")
    assert len(lab.calls()) == 4
    assert not list(lab.results.rglob("*.lock*"))


def test_a_launch_that_lives_keeps_a_second_out(lab, without_locks):
    lab.write("a.py", WIDTHS)
    with locks.study_lock(Files(lab.results), "a", "demo"), pytest.raises(Mistake, match="Another"):
        lab.run("a.py")
    assert lab.calls() == []
