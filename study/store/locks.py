"""Locks between launchers on one file system. The system frees them when a launcher dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import LOCKS, study_folder

# Long enough to outlast a status command's look at the lock.
STUDY_LOCK_WAIT_SECONDS = 0.5


@contextmanager
def study_lock(files: Files, study: str, scale: str) -> Iterator[None]:
    if files.folder is None:
        yield
        return
    try:
        held = _study_lock(files.folder, study, scale).acquire(timeout=STUDY_LOCK_WAIT_SECONDS)
    except Timeout:
        raise Mistake(
            f"Another launch of {study!r} at {scale} scale is running on {files.location}. "
            "Watch it with python -m study.status, or stop it first."
        ) from None
    with held:
        yield


def study_is_unlocked(files: Files, study: str, scale: str) -> bool:
    """True only where a lock proves that no launcher runs the study."""
    if files.folder is None:
        return False
    try:
        with _study_lock(files.folder, study, scale).acquire(blocking=False):
            return True
    except OSError:
        return False


class TrialLocks:
    """Keeps launchers of different studies from running a trial that they share at once."""

    def __init__(self, files: Files) -> None:
        self._folder = files.folder
        self._held: dict[str, BaseFileLock] = {}

    def acquire(self, trial: str) -> bool:
        if self._folder is None:
            return True
        lock = FileLock(self._folder / LOCKS / f"{trial}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[trial] = lock
        return True

    def release(self, trial: str) -> None:
        if lock := self._held.pop(trial, None):
            # filelock notices a lock file that was unlinked under it, and opens a new one.
            Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()

    def release_all(self) -> None:
        for trial in list(self._held):
            self.release(trial)


def _study_lock(folder: Path, study: str, scale: str) -> BaseFileLock:
    return FileLock(folder / study_folder(study, scale) / "launch.lock")
