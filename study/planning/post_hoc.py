"""What a study's new manifest takes over from its last one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from study.planning.data import by_reason
from study.spec.claims import Claim
from study.spec.errors import Mistake
from study.spec.plannable import Data
from study.store.catalog import Catalog
from study.store.manifest import Manifest


def history(
    now: Manifest, last: Manifest | None, catalog: Catalog, missing: Mapping[Data, str]
) -> dict[str, Any]:
    """Seeds and rules that come after there were results to look at are marked as such."""
    if last is None or not any(map(catalog.attempts_at, last.trials)):
        return {}
    # --only needs no data for the other cells, unless their results would leave the table.
    if lost := by_reason({data: why for data, why in missing.items() if data.name in last.data}):
        raise Mistake("\n".join(["The study's table has cells on data that is missing.", *lost]))
    known = {claim.id: _rule(claim) for claim in last.claims if claim.id not in last.late_claims}
    return {
        "first_seeds": last.first_seeds or last.seeds,
        "search_changed": last.search_changed or _search_changed(last, now, catalog),
        "late_claims": [claim.id for claim in now.claims if known.get(claim.id) != _rule(claim)],
    }


def _search_changed(last: Manifest, now: Manifest, catalog: Catalog) -> bool:
    """Until a confirmation, a search has shown no test result, and a change biases nothing."""
    if not any(cell.first_seed and catalog.attempts_at(cell.trials[0]) for cell in last.cells):
        return False
    sizes = {
        (manifest.search.budget, manifest.search.confirm)
        for manifest in (last, now)
        if manifest.search
    }
    return len(sizes) > 1 or not {*last.search_ids} <= {*now.search_ids}


def _rule(claim: Claim) -> object:
    """All that decides the verdict: rewording a claim, or citing a value, changes no rule."""
    return (
        claim.learnt,
        claim.first_look,
        [
            (c.ratio, c.above, c.below, [(t.sign, replace(t.score, paper=None)) for t in c.terms])
            for c in claim.rule
        ],
    )
