"""A paper's values, as a study's manifest has them."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from analysis.results import Results

PAPER_FILES = Path(__file__).parents[2] / "spaces" / "claims"


def cited(results: Results, paper: str, *keys: object) -> Any:
    """What stands under these keys, each within the last, or None if the paper gives nothing."""
    # Manifests of 0.1.0 have no references.
    found: Any = results.manifest.references or bundled(paper)
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found


@cache
def bundled(name: str) -> dict[str, Any]:
    return tomllib.loads((PAPER_FILES / f"{name}.toml").read_text("utf-8"))
