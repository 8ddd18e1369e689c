"""Paths as people type them."""

import os
from pathlib import Path


def expanded(typed: str | Path) -> Path:
    """As a shell does it. `Path.expanduser` raises on `~results`, which names no user."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111
