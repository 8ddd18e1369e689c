"""Paths as people type them, and as results may show them."""

import os
import re
from pathlib import Path
from typing import Any

ABSOLUTE = re.compile(r"(?:^|(?<=@)|(?<=^hf/))/(?:(?!@/).)+")


def expanded(typed: str | Path) -> Path:
    """The path as a shell expands it. `Path.expanduser` raises on `~results`, which is no user."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def as_published(value: Any) -> Any:
    """Manifests and figures get published, so DIR stands for an absolute path's folders."""
    if isinstance(value, dict):
        return {key: as_published(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_published, value))
    return shortened(value, 1, "DIR/") if isinstance(value, str) else value


def shortened(text: str, kept: int, lead: str = "") -> str:
    """The text with only the last parts of each absolute path, also within a model's name."""
    return ABSOLUTE.sub(lambda path: lead + "/".join(Path(path[0]).parts[1:][-kept:]), text)
