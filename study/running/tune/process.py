"""The launcher's handle on the Ray process."""

import os
import re
import shutil
import socket
import sys
import tempfile
from multiprocessing import Pipe
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from study.running.guard import Guarded
from study.running.tune.environment import PATIENT, PRIVATE, QUIET, token_file
from study.spec.errors import Mistake
from study.store.layout import reason

START_SECONDS = 300


class RayEnded(ConnectionError):
    """Ray crashed or did not start, or its cluster went away."""


class RayRaised(RayEnded):
    """Ray itself said what is wrong."""


class RayProcess:
    """Starts a private Ray on this machine, or with an address attaches to a running one."""

    def __init__(self, address: str | None) -> None:
        self.address, self.dashboard, self._surroundings = address, "", _surroundings()
        if address not in (None, "auto"):
            _require_listening(str(address))
        # Ray puts sockets about 65 characters below this, and their paths may have 103.
        root = root if len(root := tempfile.gettempdir()) <= 16 else "/tmp"
        self._folder = Path(tempfile.mkdtemp(prefix="study-", dir=root))
        self.token_file: Path | None = None
        environment = {**PATIENT, **os.environ, **QUIET}
        if address is None:
            environment |= PRIVATE
            if os.environ.get("RAY_AUTH_MODE") != "disabled" and "RAY_AUTH_TOKEN" not in os.environ:
                self.token_file = token_file(self._folder / "auth_token")
                environment["RAY_AUTH_TOKEN_PATH"] = str(self.token_file)
        self._connection, theirs = Pipe()
        arguments = [str(theirs.fileno()), str(self._folder), address or ""]
        with (self._folder / "driver.log").open("wb") as log:
            self._process = Guarded(
                [sys.executable, "-m", "study.running.tune.driver", *arguments],
                self._folder,
                env=environment,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        theirs.close()

    @property
    def is_outdated(self) -> bool:
        """A space has changed what workers inherit since, as by choosing CUDA_VISIBLE_DEVICES."""
        return self._surroundings != _surroundings()

    def wait_until_ready(self) -> None:
        if (dashboard := self.receive(START_SECONDS)) is None:
            raise RayEnded(f"no answer in {START_SECONDS} s")
        self.dashboard = dashboard

    def send(self, *message: object) -> None:
        try:
            self._connection.send(message)
        except OSError:
            raise RayEnded(self._last_words()) from None

    def receive(self, timeout: float | None = None) -> Any:
        """The next message, or None if none comes in time."""
        try:
            message = self._connection.recv() if self._connection.poll(timeout) else None
        except (EOFError, OSError):
            raise RayEnded(self._last_words()) from None
        if isinstance(message, RayRaised):
            raise message
        return message

    def stop(self) -> None:
        """Nothing in Ray is worth a graceful exit: results are committed by then, or resumable."""
        self._process.end()
        self._connection.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _last_words(self) -> str:
        lines = (self._folder / "driver.log").read_text(errors="replace").strip().splitlines()
        # The first sentence, without the time and source line that Ray puts before it.
        last = re.sub(r"^\[.*?\] \S+: ", "", lines[-1]) if lines else "its process ended"
        return last.partition(". ")[0]


def _surroundings() -> tuple[dict[str, str], Path]:
    # Importing torchvision sets this one, as it will in a worker.
    return {**os.environ, "TORCHINDUCTOR_CACHE_DIR": ""}, Path.cwd()


def _require_listening(address: str) -> None:
    """Ray itself would try for minutes, in silence."""
    try:
        parts = urlsplit(f"//{address}")
        port = None if "://" in address else parts.port
    except ValueError:
        port = None
    if port is None:
        raise Mistake(f"--address takes the head's HOST:PORT, or auto, not {address!r}.")
    try:
        socket.create_connection((parts.hostname, port), timeout=10).close()
    except OSError as error:
        raise Mistake(f"No Ray cluster answers at {address}: {reason(error)}.") from None
