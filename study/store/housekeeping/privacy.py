"""Taking the owner's folders out of what leaves their machine."""

import hashlib
import json
import re
from collections.abc import Container
from typing import Any

from study.spec.paths import expanded

_WORD = r"[^\s/'\"<>]+"
# A folder's name may hold spaces, though not before a flag.
_NAMES = rf"(?:{_WORD}(?: (?!-){_WORD})*/)"
_FOLDERS = re.compile(rf"(?:(?<![\w./~)}}\]%-])|(?<=file://))/{_NAMES}+")
_PASSWORD = re.compile(r"(?<=://)[^\s/:@]+:[^\s/@]+@")


def without_folders(stored: bytes, keep: Container[str] = ()) -> bytes:
    """JSON, `masked`."""
    return json.dumps(masked(json.loads(stored), keep)).encode()


def masked(value: Any, keep: Container[str] = ()) -> Any:
    """Its absolute paths keep only their last name, unless the text is one to `keep`.

    Two folders get two marks, so levels that differ only there stay two levels.
    """
    if isinstance(value, dict):
        return {masked(key, keep): masked(item, keep) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, keep) for item in value]
    if not isinstance(value, str) or "/" not in value or value in keep:
        return value
    home, path = str(expanded("~")), value.rstrip("/")
    is_path = value.startswith("/") and "\n" not in value and path != home
    if is_path and (folders := path.rpartition("/")[0]):
        return _mark(f"{folders}/") + value[len(folders) + 1 :]
    if home.count("/") > 1:
        # It ends in the user's name, and may follow anything, such as -I or a colour code.
        at_home = rf"{re.escape(home)}(?:/{_NAMES}*|(?![\w-]))"
        value = re.sub(at_home, lambda found: _mark(found[0]), value)
    return _FOLDERS.sub(lambda found: _mark(found[0]), _PASSWORD.sub("", value))


def _mark(folders: str) -> str:
    return f"DIR-{hashlib.sha256(folders.encode()).hexdigest()[:8]}/"
