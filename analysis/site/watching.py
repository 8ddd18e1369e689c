"""Serving the site on loopback, and building it again whenever the results have changed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NoReturn

from analysis.site.building import Site
from study.spec.errors import Mistake
from study.store.files import Files
from study.store.heartbeat import read_heartbeat
from study.store.layout import LIVE, TRIALS, reason
from study.store.listing import sound_manifests

LOOPBACK = "127.0.0.1"
LEAST_PAUSE_SECONDS = 1
# So that watching leaves the trials two thirds of a core at least.
PAUSE_IN_BUILDS = 2


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        # Another site's page could otherwise reach this one, by pointing its own name here.
        if self.headers.get("Host", "").partition(":")[0] not in (LOOPBACK, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        del self.headers["If-Modified-Since"]  # It counts whole seconds, and would miss a change.
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        with suppress(OSError, AttributeError, ValueError):
            path = Path(self.translate_path(self.path))
            changed = (path / "index.html" if path.is_dir() else path).stat().st_mtime_ns
            self.send_header("ETag", f'"{changed}"')
        super().end_headers()

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is for the study."""


@contextmanager
def served(folder: Path, port: int) -> Iterator[str]:
    """Yields the address. Port 0 is any that is free."""
    try:
        server = ThreadingHTTPServer((LOOPBACK, port), partial(_Handler, directory=str(folder)))
    except OSError as error:
        raise Mistake(
            f"Cannot listen on port {port}: {reason(error)}. Give another --port."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}/"
        finally:
            server.shutdown()


def keep_current(site: Site, files: Files, seen: Any, warn: Callable[[str], None]) -> NoReturn:
    """`seen` is the folder's `state` from before the last build."""
    said, pause = "", 0.0
    while True:
        time.sleep(max(LEAST_PAUSE_SECONDS, pause))
        began = time.monotonic()
        try:
            if (now := state(files)) != seen:
                site.build()
                seen, said = now, ""
        except (Mistake, OSError) as error:
            if str(error) != said:
                warn(f"The pages stay as they are: {(said := str(error))}")
        pause = PAUSE_IN_BUILDS * (time.monotonic() - began)


def state(files: Files) -> Any:
    """It changes whenever a page may have to."""
    manifests = sound_manifests(files)
    running = [(beat := read_heartbeat(files, manifest)) and beat.running for manifest in manifests]
    logs = [files.sizes(f"{TRIALS}/{trial}") for trials in running for trial in trials or ()]
    return manifests, running, logs, {*files.paths(TRIALS), *files.paths(LIVE)}
