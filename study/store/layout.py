"""Where things lie in a results folder, and its format version."""

import errno
import json
import secrets
from pathlib import Path

from study.spec.errors import Mistake
from study.store.files import Files

FORMAT = 1
FORMAT_FILE = "format.json"
TRIALS = "trials"
LIVE = "live"
STUDIES = "studies"
LOCKS = "locks"
OWNERS = "owners"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def study_folder(study: str, scale: str) -> str:
    return f"{STUDIES}/{study}/{scale}"


def open_results(location: str | Path) -> Files:
    """Open a results folder, which need not exist yet. A later format is refused."""
    files = Files(location)
    if files.folder and files.folder.is_file():
        raise Mistake(f"The results folder {location} is a file. Choose another with --results.")
    try:
        version = _stored_format(files)
    except OSError as error:
        raise Mistake(f"Cannot read the results folder {location}: {reason(error)}.") from None
    if version is not None and version > FORMAT:
        raise Mistake(
            f"The results in {location} have format {version}, and this release reads "
            f"format {FORMAT}. Upgrade shapestudy."
        )
    return files


def probe_path() -> str:
    return f"{LIVE}/{secrets.token_hex(8)}.probe"


def make_writable(files: Files) -> None:
    """Create the results folder if need be, and prove that it takes writes."""
    probe = probe_path()
    try:
        files.write(probe, b"probe")
        files.delete(probe)
        if _stored_format(files) is None:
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
    """None for a new folder, and for a damaged marker, which a launch writes anew."""
    try:
        return int(json.loads(files.read(FORMAT_FILE))["format"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
