"""The absolute paths that a launch was given, in the user's cache: manifests get published."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import TypeAdapter

from study.store.files import Files
from study.store.manifest import Manifest
from study.store.records import checksum

WORDS = TypeAdapter(dict[str, str])


def write_typed(
    files: Files, study: Manifest, space: Path | None, data: Any, settings: Mapping[str, Any]
) -> None:
    hidden = (name for name, value in study.overrides.items() if "DIR/" in str(value))
    words = {f"{name}={study.overrides[name]}": f"{name}={settings[name]}" for name in hidden}
    words |= {"DIR": str(data)} if data else {}
    if space and study.launched_as.endswith(space.name):
        words[study.launched_as] = str(space)
    with suppress(OSError, ValueError):
        _cache().write(_name(files, study), WORDS.dump_json(words))


def read_typed(files: Files, study: Manifest) -> dict[str, str]:
    """By the word of its command that the manifest has in their place."""
    return _cache().parsed(_name(files, study), WORDS) or {}


def _cache() -> Files:
    return Files(platformdirs.user_cache_path("shapestudy") / "typed")


def _name(files: Files, study: Manifest) -> str:
    place = files.folder.resolve() if files.folder else files.location
    return checksum(f"{place}/{study.folder}".encode(errors="replace"))
