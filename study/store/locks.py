"""Locks between launchers on one file system. They come free when a launcher dies."""

import errno
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout
from pydantic import TypeAdapter, ValidationError

from study.spec.errors import Mistake
from study.store.files import ABSENT, Files
from study.store.layout import LOCKS, Launched, study_folder

STUDY_LOCK = "launch.lock"
# Long enough to outlast a status command's look at the lock.
STUDY_LOCK_WAIT_SECONDS = 0.5
LEASE_SECONDS = 15.0
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
HEARTBEAT = "running.json"
STALE_AFTER_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Holder:
    """What every heartbeat says: where a study's launch is, and when it was last alive."""

    host: str = field(default_factory=lambda: socket.gethostname())
    written: float = field(default_factory=time.time)

    @property
    def age(self) -> float:
        return time.time() - self.written


HOLDER_JSON = TypeAdapter(Holder)


class Lock:
    """The system's lock, or where the file system has none, a marker that its holder renews.

    A marker that stays unrenewed is taken over, so a launcher that died on another machine
    blocks nobody for long.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock: BaseFileLock = FileLock(path, fallback_to_soft=False)

    def acquire(self, *, wait: bool = False) -> bool:
        """Without `wait`, a dead holder's marker gives way only to repeated calls."""
        leased = isinstance(self._lock, SoftFileLease)
        patience = STUDY_LOCK_WAIT_SECONDS + (LEASE_SECONDS if leased else 0)
        try:
            self._lock.acquire(timeout=patience if wait else 0)
        except Timeout:
            return False
        except OSError as error:
            if leased or error.errno not in NO_LOCKS:
                raise
            self._path.unlink(missing_ok=True)
            self._lock = SoftFileLease(f"{self._path}.lease", lease_duration=LEASE_SECONDS)
            return self.acquire(wait=wait)
        return True

    def close(self) -> None:
        self._lock.release()

    def discard(self) -> None:
        # filelock notices a lock file that was unlinked under it, and opens a new one.
        self._path.unlink(missing_ok=True)
        self.close()


@contextmanager
def study_lock(files: Files, study: str, scale: str) -> Iterator[None]:
    if files.folder is None:
        yield
        return
    with closing(Lock(files.folder / study_folder(study, scale) / STUDY_LOCK)) as lock:
        if not lock.acquire(wait=True):
            raise launch_is_running(files, study, scale)
        yield


def launch_is_running(files: Files, study: str, scale: str) -> Mistake:
    return Mistake(
        f"Another launch of {study!r} at {scale} scale is running on {files.location}. "
        "Watch it with python -m study.status, or stop it first."
    )


def read_holder(files: Files, study: Launched) -> Holder | None:
    try:
        return HOLDER_JSON.validate_json(files.read(f"{study.folder}/{HEARTBEAT}"))
    except (*ABSENT, ValidationError):
        return None


def unseen_holder(files: Files, study: Launched) -> Holder | None:
    """A recent launch of which no lock here tells: Lustre and NFS can keep each host's apart."""
    holder = read_holder(files, study)
    if holder is None or holder.age > STALE_AFTER_SECONDS:
        return None
    return holder if files.folder is None or holder.host != socket.gethostname() else None


def study_is_unlocked(files: Files, study: str, scale: str, *, wait: bool = False) -> bool:
    """True only where a lock proves that no launcher runs the study."""
    if files.folder is None or unseen_holder(files, Launched(study, scale)):
        return False
    try:
        with closing(Lock(files.folder / study_folder(study, scale) / STUDY_LOCK)) as lock:
            return lock.acquire(wait=wait)
    except OSError:
        return False


class TrialLocks:
    """Keeps launchers of different studies from running a trial that they share at once."""

    def __init__(self, files: Files) -> None:
        self._folder = files.folder
        self._held: dict[str, Lock] = {}
        self._refused: dict[str, Lock] = {}

    def acquire(self, trial: str) -> bool:
        if self._folder is None:
            return True
        lock = self._refused.pop(trial, None) or Lock(self._folder / LOCKS / f"{trial}.lock")
        acquired = lock.acquire()
        (self._held if acquired else self._refused)[trial] = lock
        return acquired

    def release(self, trial: str) -> None:
        if lock := self._held.pop(trial, None):
            lock.discard()

    def release_all(self) -> None:
        for trial in list(self._held):
            self.release(trial)
