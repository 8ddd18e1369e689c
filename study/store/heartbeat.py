"""What a running launcher tells other shells, and other machines, about itself."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from study.store import locks
from study.store.files import Files
from study.store.layout import Launched
from study.store.locks import HEARTBEAT, HOLDER_JSON, Holder
from study.store.manifest import Manifest

RENEWAL_SECONDS = 2.0


@dataclass(frozen=True)
class Heartbeat(Holder):
    running: list[str]
    seconds_left: float | None
    dashboard: str
    silent: list[str] = field(default_factory=list)


HEARTBEAT_JSON = TypeAdapter(Heartbeat)


def write_heartbeat(files: Files, study: Manifest | Launched, heartbeat: Heartbeat | None) -> None:
    """None while the launch runs none of the study's trials. A failure never stops a launch."""
    text = HEARTBEAT_JSON.dump_json(heartbeat) if heartbeat else HOLDER_JSON.dump_json(Holder())
    with suppress(OSError):
        files.write(f"{study.folder}/{HEARTBEAT}", text)


def read_heartbeat(files: Files, study: Manifest | Launched) -> Heartbeat | None:
    """None unless a launcher is running the study's trials now."""
    try:
        heartbeat = HEARTBEAT_JSON.validate_json(files.read(f"{study.folder}/{HEARTBEAT}"))
    except (FileNotFoundError, ValidationError):
        return None
    return heartbeat if is_held(files, study) else None


def is_held(files: Files, study: Manifest | Launched) -> bool:
    """By a launch, which may be yet to start the study's trials."""
    holder = locks.read_holder(files, Launched(study.study, study.scale))
    if holder is None or holder.age > locks.STALE_AFTER_SECONDS:
        return False
    return not locks.study_is_unlocked(files, study.study, study.scale)


@contextmanager
def launching(files: Files, study: Launched, noted: Callable[[str], None]) -> Iterator[None]:
    """Holds a study against every machine, also while Ray starts and other studies run."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                holder = locks.read_holder(files, study)
                if holder is None or holder.age > RENEWAL_SECONDS:
                    write_heartbeat(files, study, None)

    _outwait_killed_launch(files, study, noted)
    with locks.study_lock(files, *study):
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


def _outwait_killed_launch(files: Files, study: Launched, noted: Callable[[str], None]) -> None:
    """A launch that lives renews its heartbeat. A requeued job must not be refused for its own."""
    if (first := locks.unseen_holder(files, study)) is None:
        return
    noted(
        f"{study.study} was just running on {first.host}. Waiting up to a minute for a sign of it."
    )
    patience = time.monotonic() + locks.STALE_AFTER_SECONDS  # That host's clock may be ahead.
    while (holder := locks.unseen_holder(files, study)) and time.monotonic() < patience:
        if holder != first:
            raise locks.launch_is_running(files, *study)
        time.sleep(RENEWAL_SECONDS / 10)
