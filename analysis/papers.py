"""A study's paper. A bundled one is its TOML file in spaces/claims, which is read as data."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from study.spec.figures import Paper

SPACES = Path(__file__).parents[1] / "spaces"


@dataclass(frozen=True)
class PaperFile:
    """The tables of the file. `spaces/claims/hosseini.toml` explains each."""

    paper: Paper | None
    shares: str = "(?!)"
    spaces: Mapping[str, Any] = field(default_factory=dict)
    claims: Mapping[str, dict[str, str]] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)
    lists: Mapping[str, list[str]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    figures: Mapping[str, Any] = field(default_factory=dict)

    def about(self, claim: str) -> dict[str, str]:
        """H5-mnist, and a follow-up such as H5-longer, take what is said of H5."""
        return self.claims.get(claim.partition("-")[0], {}) | self.claims.get(claim, {})


@cache
def bundled_papers() -> dict[str, PaperFile]:
    paths = sorted(SPACES.glob("claims/*.toml"))
    files = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in paths}
    return {key: PaperFile(Paper(**file.pop("paper")), **file) for key, file in files.items()}


def paper_of(named: Paper | str | None) -> PaperFile:
    if isinstance(named, str):
        return bundled_papers().get(named) or PaperFile(Paper(named))
    return PaperFile(named)
