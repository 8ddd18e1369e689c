"""Locks between launchers on one file system. They come free when a launcher dies."""

import errno
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from study.store.files import Files
from study.store.layout import LOCKS

# Long enough to outlast a status command's look at the lock.
STUDY_LOCK_WAIT_SECONDS = 0.5
LEASE_SECONDS = 15.0
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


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

    def close(self) -> None:
        for trial in list(self._held):
            self.release(trial)
