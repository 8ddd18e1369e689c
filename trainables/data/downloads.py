"""Fetching a data set's files, whole and checked, or saying which to put where."""

import hashlib
import socket
import sys
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from filelock import FileLock

from study import Mistake

TIMEOUT_SECONDS = 30
# torchvision raises RuntimeError at an endless redirection.
FAILURES = (OSError, HTTPException, RuntimeError)
HASHES_BY_LENGTH = {32: "md5", 64: "sha256"}


@dataclass(frozen=True)
class Download:
    urls: tuple[str, ...]
    path: Path
    checksum: str
    """MD5 or SHA-256, as its publisher gives it."""


def instructions(downloads: list[Download]) -> str:
    return "\n".join(f"  put {item.urls[0]} at {item.path}" for item in downloads)


def to_download(downloads: list[Download]) -> str | None:
    if not downloads:
        return None
    return f"not there yet. A launch downloads it; or by hand,\n{instructions(downloads)}"


def download_all(downloads: list[Download]) -> None:
    for position, item in enumerate(downloads):
        try:
            _download(item)
        except FAILURES as error:
            cause = getattr(error, "reason", error)
            raise Mistake(
                f"could not be downloaded ({cause}). Give its folder with --data, or\n"
                + instructions(downloads[position:])
            ) from None


def _download(item: Download) -> None:
    from torchvision.datasets.utils import download_url

    # The real name appears only once the checksum holds, so a broken download leaves no trap.
    partial = item.path.with_name(f"{item.path.name}.partial")
    item.path.parent.mkdir(parents=True, exist_ok=True)
    usual_timeout = socket.getdefaulttimeout()
    with FileLock(f"{item.path}.lock"):
        for url in item.urls:
            if item.path.exists():
                return
            socket.setdefaulttimeout(TIMEOUT_SECONDS)
            try:
                if sys.stderr.isatty():
                    print(f"Downloading {url}", file=sys.stderr)
                partial.unlink(missing_ok=True)  # One that a kill left would pass for whole.
                download_url(url, partial.parent, partial.name)
                with partial.open("rb") as file:
                    digest = hashlib.file_digest(file, HASHES_BY_LENGTH[len(item.checksum)])
                if digest.hexdigest() != item.checksum:
                    raise OSError(f"what {url} sent has the wrong checksum")
                partial.replace(item.path)
            except FAILURES:
                if url == item.urls[-1]:
                    raise
            finally:
                socket.setdefaulttimeout(usual_timeout)
                partial.unlink(missing_ok=True)
