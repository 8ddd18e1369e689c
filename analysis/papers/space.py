"""What the report knows of a bundled space before it has a manifest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from analysis.exhibits import Exhibit
from analysis.results import Results
from study.spec.space import SCALES


@dataclass(frozen=True)
class BundledSpace:
    factors: Mapping[str, type]
    metric: str
    """The one whose factor effects the report shows."""
    exhibits: Callable[[Results], list[Exhibit]]
    claims: tuple[str, ...] = ()
    scales: tuple[str, ...] = SCALES
    needs: str = ""
