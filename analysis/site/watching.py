"""Serving the site on loopback, behind a secret, and building it again as the results change."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NoReturn

import platformdirs

from analysis.writing.ledger import digest
from study.spec.errors import Mistake
from study.store.layout import reason

LOOPBACK = "127.0.0.1"
LEAST_PAUSE_SECONDS = 1
# So that watching leaves the trials two thirds of the time at least.
PAUSE_IN_BUILDS = 2


class _Handler(SimpleHTTPRequestHandler):
    """The secret is the path's first part. A cookie would also go to every other local port."""

    def __init__(self, *given: Any, folder: Path, secret: str) -> None:
        self._secret, self._admitted = f"/{secret}/", False
        super().__init__(*given, directory=str(folder))

    def send_head(self) -> Any:
        given = self.path[: len(self._secret)]
        self._admitted = secrets.compare_digest(given.encode(), self._secret.encode())
        if not self._admitted:
            return self.send_error(HTTPStatus.FORBIDDEN, "Use the address that --watch printed")
        del self.headers["If-Modified-Since"]  # It counts whole seconds, and would miss a change.
        return super().send_head()

    def translate_path(self, path: str) -> str:
        return super().translate_path(path[len(self._secret) - 1 :])

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        with suppress(OSError, ValueError):
            if self._admitted:
                path = Path(self.translate_path(self.path))
                changed = (path / "index.html" if path.is_dir() else path).stat().st_mtime_ns
                self.send_header("Watched", str(changed))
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
    """Yields the address. A folder keeps its last one if it can, so that open pages go on."""
    kept = platformdirs.user_cache_path("shapestudy") / f"watch-{os.getuid()}-{digest(str(folder))}"
    choices = [(port, secrets.token_hex(16))]
    with suppress(OSError, ValueError):
        last, secret = kept.read_text().split()
        if port in (0, int(last)) and kept.stat().st_uid == os.getuid():
            choices.insert(0, (int(last), secret))
    for number, secret in choices:
        try:
            handler = partial(_Handler, folder=folder, secret=secret)
            server = ThreadingHTTPServer((LOOPBACK, number), handler)
            break
        except OSError as error:
            why = reason(error)
    else:
        raise Mistake(f"Cannot listen on port {port}: {why}. Give another --port.")
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.unlink(missing_ok=True)
        kept.touch(0o600, exist_ok=False)
        kept.write_text(f"{server.server_port} {secret}")
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}/{secret}/"
        finally:
            server.shutdown()


def keep_current(update: Callable[[], object], warn: Callable[[str], None]) -> NoReturn:
    said, pause = "", 0.0
    while True:
        time.sleep(max(LEAST_PAUSE_SECONDS, pause))
        began = time.monotonic()
        try:
            update()
            said = ""
        except (Mistake, OSError) as error:
            if str(error) != said:
                warn(f"The pages stay as they are: {(said := str(error))}")
        pause = PAUSE_IN_BUILDS * (time.monotonic() - began)
