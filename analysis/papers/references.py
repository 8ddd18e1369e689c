"""A paper's values, as a study's manifest has them."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from analysis.results import Results

PAPER_FILES = Path(__file__).parents[2] / "spaces" / "claims"


def cited(results: Results, paper: str, *keys: object) -> Any:
    """What stands under these keys, each within the last, or None if the paper gives nothing."""
    found: Any = results.manifest.references or _bundled(paper)
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


@cache
def _bundled(paper: str) -> dict[str, Any]:
    """For manifests with no references: those of 0.1.0, and of users' copies of its spaces."""
    return tomllib.loads((PAPER_FILES / f"{paper}.toml").read_text("utf-8"))
