"""Where things lie in a results folder, and its format version."""

import errno
import json
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from study.spec.errors import Mistake
from study.store.files import Files

FORMAT = 2
FORMAT_FILE = "format.json"
SECRET_FILE = "secret.key"
NEW_SECRET = secrets.token_hex(32).encode()
TRIALS = "trials"
LIVE = "live"
STUDIES = "studies"
LOCKS = "locks"
OWNERS = "owners"
FOLDERS = "folders"
TENSORBOARD = "tensorboard"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class Launched(NamedTuple):
    """A study at one scale, whose manifest may be damaged or yet to be written."""

    study: str
    scale: str

    @property
    def folder(self) -> str:
        return f"{STUDIES}/{self.study}/{self.scale}"


def require_study_name(name: str, advice: str = "") -> None:
    usable = re.fullmatch(r"[^./\\\s-][^/\\]*", name) and name.isprintable()
    if not usable or len(name.encode()) > 200:
        raise Mistake(
            f"{name!r} cannot name a study, which is a folder: use at most 200 bytes, no slash, "
            f"and no dot, dash or space at the start. {advice}".rstrip()
        )


def open_results(location: str | Path) -> Files:
    """Open a results folder, which need not exist yet. A later format is refused."""
    files = Files(location)
    if files.folder and files.folder.is_file():
        raise Mistake(f"The results folder {location} is a file. Choose another with --results.")
    try:
        require_known_format(files)
    except OSError as error:
        raise Mistake(f"Cannot read the results folder {location}: {reason(error)}.") from None
    return files


def require_known_format(files: Files) -> None:
    if (version := _stored_format(files)) is not None and version > FORMAT:
        raise Mistake(
            f"The results in {files.location} have format {version}, and this release reads "
            f"format {FORMAT}. Upgrade shapestudy."
        )


def secret_of(files: Files) -> bytes:
    """The folder's own, or the one that `make_writable` is about to give it."""
    return files.read(SECRET_FILE) if files.exists(SECRET_FILE) else NEW_SECRET


def probe_path() -> str:
    return f"{LIVE}/{secrets.token_hex(8)}.probe"


def make_writable(files: Files) -> None:
    """Create the results folder if need be, and prove that it takes writes."""
    probe = probe_path()
    try:
        files.write(probe, b"probe")
        files.delete(probe)
        if not files.exists(SECRET_FILE):
            files.write(SECRET_FILE, NEW_SECRET)
        # An earlier release would show the results of every version together.
        if _stored_format(files) != FORMAT:
            files.write(FORMAT_FILE, json.dumps({"format": FORMAT}).encode())
    except OSError as error:
        full = error.errno in DISK_FULL
        advice = "Make room, as study.free does." if full else "Choose another with --results."
        raise Mistake(
            f"Cannot write to the results folder {files.location}: {reason(error)}. {advice}"
        ) from None


def reason(error: OSError) -> str:
    return str(error.strerror or error).rstrip(".")


def _stored_format(files: Files) -> int | None:
    """The format, or None for a new folder and for a damaged marker, which a launch rewrites."""
    try:
        return int(json.loads(files.read(FORMAT_FILE))["format"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
