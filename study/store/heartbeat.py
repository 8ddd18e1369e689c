"""What a running launcher tells other shells about its progress."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from study.store.files import Files
from study.store.layout import Launched
from study.store.locks import study_is_unlocked
from study.store.manifest import Manifest

HEARTBEAT = "running.json"
STALE_AFTER_SECONDS = 60


@dataclass(frozen=True)
class Heartbeat:
    running: list[str]
    seconds_left: float | None
    dashboard: str
    silent: list[str] = field(default_factory=list)
    written: float = field(default_factory=time.time)


HEARTBEAT_JSON = TypeAdapter(Heartbeat)


def write_heartbeat(files: Files, manifest: Manifest, heartbeat: Heartbeat | None) -> None:
    """None clears it. A failure here costs only a stale status, so it never stops a launch."""
    path = f"{manifest.folder}/{HEARTBEAT}"
    with suppress(OSError):
        if heartbeat is None:
            files.delete(path)
        else:
            files.write(path, HEARTBEAT_JSON.dump_json(heartbeat))


def read_heartbeat(files: Files, manifest: Manifest | Launched) -> Heartbeat | None:
    """None unless a launcher is running the study now."""
    try:
        heartbeat = HEARTBEAT_JSON.validate_json(files.read(f"{manifest.folder}/{HEARTBEAT}"))
    except (FileNotFoundError, ValidationError):
        return None
    stale = time.time() - heartbeat.written > STALE_AFTER_SECONDS
    return None if stale or study_is_unlocked(files, manifest.study, manifest.scale) else heartbeat
