"""Taking the owner's folders out of what leaves their machine."""

import hashlib
import json
import re
from collections.abc import Container
from typing import Any

_WORD = r"[^\s/'\"]+"
# A folder's name may hold spaces, though not before a flag.
_FOLDERS = re.compile(rf"(?:(?<![\w./~)}}\]%-])|(?<=file://))/(?:{_WORD}(?: (?!-){_WORD})*/)+")


def without_folders(stored: bytes, keep: Container[str] = ()) -> bytes:
    """JSON whose absolute paths keep only their last name, unless the text is one to `keep`.

    Two folders get two marks, so levels that differ only there stay two levels.
    """

    def cleared(value: Any) -> Any:
        if isinstance(value, dict):
            return {cleared(key): cleared(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(cleared, value))
        if not isinstance(value, str) or value in keep:
            return value
        if value.startswith("/") and (folders := value.rstrip("/").rpartition("/")[0]):
            return _mark(f"{folders}/") + value[len(folders) + 1 :]
        return _FOLDERS.sub(lambda found: _mark(found[0]), value)

    return json.dumps(cleared(json.loads(stored))).encode()


def _mark(folders: str) -> str:
    return f"DIR-{hashlib.sha256(folders.encode()).hexdigest()[:8]}/"
