"""Paths as people type them, and as results may show them."""

import os
from pathlib import Path
from typing import Any


def expanded(typed: str | Path) -> Path:
    """As a shell does it. `Path.expanduser` raises on `~results`, which names no user."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111


def as_published(value: Any) -> Any:
    """Manifests and figures get published, so DIR stands for an absolute path's folders."""
    if isinstance(value, dict):
        return {key: as_published(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_published, value))
    if isinstance(value, str) and len((path := Path(value)).parts) > 1 and path.is_absolute():
        return f"DIR/{path.name}"
    return value
