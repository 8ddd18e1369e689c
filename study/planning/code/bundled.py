"""The bundled code counts by its revision, and by whatever a user has edited in it.

An edit is what differs from `shipped.json`. After changing `trainables` or `spaces` for everybody,
rewrite that with `python -m study.planning.code.bundled`.
"""

import functools
import json
from pathlib import Path

from study.planning.code.snapshot import BUNDLED_TRAINABLES, INSTALLED_AT
from study.planning.code.statements import AS_MODULE, AS_SCRIPT, parsed, short_hash

REVISION = "1"
"""Raise it when a bundled result changes in more than its random draws. All are then redone."""
SHIPPED = Path(__file__).with_name("shipped.json")


def is_bundled(path: str) -> bool:
    return path in _shipped()


def is_shipped(path: str, name: str, digest: str) -> bool:
    return _mark(name, digest) in _shipped().get(path, "")


def listing() -> str:
    """A line for each file, with a mark for each of its names."""
    files = {}
    for package in ("spaces", BUNDLED_TRAINABLES):
        for path in sorted((INSTALLED_AT / package).rglob("*.py")):
            module = parsed(path.read_bytes())
            marks = (
                _mark(name, module.digest(name)) for name in [AS_MODULE, AS_SCRIPT, *module.by_name]
            )
            files[path.relative_to(INSTALLED_AT).as_posix()] = " ".join(sorted(marks))
    return json.dumps(files, indent=0) + "\n"


def _mark(name: str, digest: str) -> str:
    return short_hash(name + digest)[:8]


@functools.cache
def _shipped() -> dict[str, str]:
    files = json.loads(SHIPPED.read_bytes())
    return {str(INSTALLED_AT / name): marks for name, marks in files.items()}


if __name__ == "__main__":
    SHIPPED.write_text(listing())
