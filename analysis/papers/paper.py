"""A paper that comes with shapestudy, as the report knows it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from analysis.exhibits import Exhibit
from analysis.papers.references import bundled
from analysis.results import Results
from study.spec.claims import Claim
from study.spec.figures import Paper
from study.spec.space import SCALES

Drawing = Callable[[Results], Exhibit | Iterable[Exhibit]]


@dataclass(frozen=True)
class BundledSpace:
    """For the claims of a space that was never launched, and for manifests that name no figures."""

    factors: Mapping[str, type]
    metric: str
    figures: Mapping[str, str] | tuple[str, ...]
    """Its paper's drawings, by their own names or by others."""
    claims: tuple[str, ...] = ()
    scales: tuple[str, ...] = SCALES
    needs: str = ""


@dataclass(frozen=True)
class BundledPaper:
    key: str
    drawings: Mapping[str, Drawing]
    spaces: Mapping[str, BundledSpace]
    set_beside: Callable[[Claim], Claim] = lambda claim: claim

    @property
    def words(self) -> dict[str, Any]:
        return bundled(f"{self.key}.words")

    @property
    def heading(self) -> Paper:
        return Paper(**self.words["paper"])

    def about(self, claim: str) -> dict[str, str]:
        """H5-mnist, and a follow-up such as H5-longer, take what is said of H5."""
        said = self.words.get("claims", {})
        return said.get(claim.partition("-")[0], {}) | said.get(claim, {})

    def annotated(self, claim: Claim) -> Claim:
        """With its figure and its limit. Its rule and its verdict stay as they are."""
        about = self.about(claim.id)
        if about.get("limit") and not claim.limit and not claim.beside:
            claim = self.set_beside(replace(claim, limit=about["limit"]))
        return replace(claim, figure=claim.figure or about.get("figure", ""))
