"""Why a verdict is what it is, or is to be read with care."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Reason:
    code: str
    """A key of `study.claims.wording.REASONS`."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What its sentence names."""
