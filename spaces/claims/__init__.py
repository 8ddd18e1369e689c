"""The papers' values, and their claims: each a rule that was fixed before its runs."""

import tomllib
from pathlib import Path
from typing import Any


def paper_values(paper: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{paper}.toml").read_text("utf-8"))
