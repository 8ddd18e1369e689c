"""On file systems with no locks, or each machine's own, as Lustre and NFS are often mounted."""

import errno
import fcntl
import os
import socket
import threading
import time
from unittest import mock

import pytest

from study import Mistake
from study.running.inline import Inline
from study.running.worker import Worker
from study.store import heartbeat, locks
from study.store.files import Files
from study.store.layout import Launched
from tests.workspace import WIDTHS, wait_until


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK])
def without_locks(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.6)


def test_the_markers_of_a_launch_that_died_on_another_machine_give_way(lab, without_locks):
    lab.write("a.py", WIDTHS)
    files, held = Files(lab.results), locks.TrialLocks(Files(lab.results))
    with heartbeat.study_lock(files, Launched("a", "demo")):
        assert held.acquire(next(iter(lab.plan("a.py").graph)))
        markers = {path: path.read_text() for path in lab.results.rglob("*.lease")}
        held.close()
    assert len(markers) == 2
    for path, marker in markers.items():
        assert socket.gethostname() in marker
        path.write_text(marker.replace(socket.gethostname(), "another"))
    lab.run("a.py")
    assert len(lab.calls()) == 4
    assert not list(lab.results.rglob("*.lock*"))


def test_a_launch_that_lives_keeps_a_second_out(lab, without_locks):
    lab.write("a.py", WIDTHS)
    with (
        heartbeat.study_lock(Files(lab.results), Launched("a", "demo")),
        pytest.raises(Mistake, match="Another"),
    ):
        lab.run("a.py")
    assert lab.calls() == []


@pytest.fixture
def elsewhere(lab, monkeypatch):
    """Runs a command on a second machine, which sees none of the first one's locks."""
    monkeypatch.setattr(heartbeat, "RENEWAL_SECONDS", 0.7)
    here = socket.gethostname()

    def command(*words, status=0):
        with (
            mock.patch.object(fcntl, "flock"),
            mock.patch.object(socket, "gethostname", lambda: "second" if _in_main() else here),
        ):
            return lab.command(*words, status=status)

    return command


def _in_main():
    return threading.current_thread() is threading.main_thread()


@pytest.mark.parametrize(("owner", "step"), [(Inline, "place"), (Worker, "run")])
def test_another_machine_changes_nothing_under_a_launch(lab, elsewhere, owner, step):
    lab.write("a.py", WIDTHS)
    lab.run("a.py", seeds=1)
    lab.run("a.py", seeds=1, name="twin")
    real, seen = getattr(owner, step), []
    files, study = Files(lab.results), Launched("a", "demo")

    def meddle_first(*arguments):
        if not seen:
            seen.append(
                step == "place" or wait_until(lambda: heartbeat.read_heartbeat(files, study))
            )
            elsewhere("study.export", "a", "--to", "a.zip")
            for words in (
                ["study.launch", "a.py", "--inline"],
                ["study.delete", "a"],
                ["study.rename", "a", "b"],
                ["study.merge", "a.zip"],
                ["study.free", "a"],
            ):
                seen.append(elsewhere(*words, status=2))
            seen.append(elsewhere("study.status", "a"))
            seen.append(elsewhere("study.delete", "twin", status=2 if step == "place" else 0))
            if step == "run":
                arguments[0].snapshot.install()  # The second launch shared this process.
        return real(*arguments)

    with mock.patch.object(owner, step, meddle_first):
        lab.run("a.py")
    _, *refusals, status, other = seen
    for refusal in refusals:
        assert "Another launch of 'a'" in refusal
    assert "yet to say" in other if step == "place" else "Time left" in status
    assert "no launch is under way" not in status
    assert len(lab.selected("a", "score")) == 4
    assert "Deleted a" in elsewhere("study.delete", "a")


@pytest.mark.parametrize("ahead", [0, 3600])
def test_a_launch_killed_on_another_machine_is_waited_out(lab, monkeypatch, ahead):
    monkeypatch.setattr(heartbeat, "STALE_AFTER_SECONDS", 1)
    lab.write("a.py", WIDTHS)
    last = heartbeat.Heartbeat([], None, "", host="first", written=time.time() + ahead)
    heartbeat.write_heartbeat(Files(lab.results), Launched("a", "demo"), last)
    lab.run("a.py")
    assert len(lab.calls()) == 4
