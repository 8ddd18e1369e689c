"""Who holds a study: its lock on this machine, and its heartbeat for other shells and machines."""

import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import Launched, reason
from study.store.locks import Lock
from study.store.manifest import Manifest

STUDY_LOCK = "launch.lock"
HEARTBEAT = "running.json"
RENEWAL_SECONDS = 2.0
STALE_AFTER_SECONDS = 60

Study = Manifest | Launched


@dataclass(frozen=True)
class Heartbeat:
    running: list[str] = field(default_factory=list)
    seconds_left: float | None = None
    dashboard: str = ""
    silent: list[str] = field(default_factory=list)
    is_idle: bool = False
    """The launch runs none of the study's trials, as while Ray starts or other studies run."""
    host: str = field(default_factory=lambda: socket.gethostname())
    written: float = field(default_factory=time.time)


HEARTBEAT_JSON = TypeAdapter(Heartbeat)


def write_heartbeat(files: Files, study: Study, heartbeat: Heartbeat | None) -> None:
    """None for an idle one. A failure never stops a launch."""
    text = HEARTBEAT_JSON.dump_json(heartbeat or Heartbeat(is_idle=True))
    with suppress(OSError):
        files.write(f"{study.folder}/{HEARTBEAT}", text)


def read_heartbeat(files: Files, study: Study) -> Heartbeat | None:
    """None unless a launcher is running the study's trials now."""
    heartbeat = _within(STALE_AFTER_SECONDS, files, study)
    return heartbeat if heartbeat and not heartbeat.is_idle and is_held(files, study) else None


def is_held(files: Files, study: Study) -> bool:
    """By a launch, which may be yet to start the study's trials."""
    return bool(_within(STALE_AFTER_SECONDS, files, study)) and not is_unlocked(files, study)


def is_unlocked(files: Files, study: Study, *, wait: bool = False) -> bool:
    """True only where a lock proves that no launcher runs the study."""
    if files.folder and not _unseen(files, study):
        with suppress(OSError), closing(Lock(files.folder / study.folder / STUDY_LOCK)) as lock:
            return lock.acquire(wait=wait)
    return False


@contextmanager
def study_lock(files: Files, study: Study) -> Iterator[None]:
    if files.folder is None:
        yield
        return
    with closing(Lock(files.folder / study.folder / STUDY_LOCK)) as lock:
        if not lock.acquire(wait=True):
            raise _is_running(files, study)
        yield


@contextmanager
def changing(files: Files, studies: Iterable[Study]) -> Iterator[None]:
    """Keeps launches of these studies out, and refuses if one is under way."""
    try:
        with ExitStack() as locks:
            for study in sorted({Launched(study.study, study.scale) for study in studies}):
                if _unseen(files, study):
                    raise _is_running(files, study)
                locks.enter_context(study_lock(files, study))
            yield
    except OSError as error:
        raise Mistake(
            f"Cannot change {files.location}: {reason(error)}. The same command goes on from here."
        ) from None


@contextmanager
def launching(files: Files, study: Study, noted: Callable[[str], None]) -> Iterator[None]:
    """Holds a study against every machine."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                if not _within(RENEWAL_SECONDS, files, study):
                    write_heartbeat(files, study, None)

    _outwait_killed_launch(files, study, noted)
    with study_lock(files, study):
        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            write_heartbeat(files, study, None)
            yield
        finally:
            over.set()
            renewing.join()
            with suppress(OSError):
                files.delete(f"{study.folder}/{HEARTBEAT}")


def _outwait_killed_launch(files: Files, study: Study, noted: Callable[[str], None]) -> None:
    """A launch that lives renews its heartbeat. A requeued job must not be refused for its own."""
    if (first := _unseen(files, study)) is None:
        return
    noted(
        f"{study.study} was just running on {first.host}. Waiting up to a minute for a sign of it."
    )
    patience = time.monotonic() + STALE_AFTER_SECONDS  # That host's clock may be ahead.
    while (heartbeat := _unseen(files, study)) and time.monotonic() < patience:
        if heartbeat != first:
            raise _is_running(files, study)
        time.sleep(RENEWAL_SECONDS / 10)


def _within(seconds: float, files: Files, study: Study) -> Heartbeat | None:
    heartbeat = files.parsed(f"{study.folder}/{HEARTBEAT}", HEARTBEAT_JSON)
    return heartbeat if heartbeat and time.time() - heartbeat.written <= seconds else None


def _unseen(files: Files, study: Study) -> Heartbeat | None:
    """A recent launch of which no lock here tells: Lustre and NFS can keep each host's apart."""
    heartbeat = _within(STALE_AFTER_SECONDS, files, study)
    return (
        None if heartbeat and files.folder and heartbeat.host == socket.gethostname() else heartbeat
    )


def _is_running(files: Files, study: Study) -> Mistake:
    return Mistake(
        f"Another launch of {study.study!r} at {study.scale} scale is running on {files.location}. "
        "Watch it with python -m study.status, or stop it first."
    )
