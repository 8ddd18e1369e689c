"""The papers' values, and their claims: each a rule that was fixed before its runs."""

import tomllib
from pathlib import Path
from typing import Any


def paper_values(paper: str) -> dict[str, Any]:
    return _file(paper)["values"]


def claim_texts(paper: str) -> dict[str, str]:
    """They are data, so that the report can word a claim whose space was never launched."""
    return {name: said["text"] for name, said in _file(paper)["claims"].items() if "text" in said}


def drawings(paper: str, *names: str) -> dict[str, str]:
    return {name: f"{paper}/{name}" for name in names}


def _file(paper: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{paper}.toml").read_text("utf-8"))
