"""A question asked after the fact, measured as a claim's contrast is."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from analysis.folder import Folder
from analysis.statistics.effects import COLUMNS
from study.claims.judging import judge
from study.claims.reader import Reader
from study.claims.wording import Reason, notes
from study.design.levels import Layout
from study.planning.claims import labelled_claims
from study.spec.claims import Claim, Contrast, Score
from study.spec.errors import Mistake, require
from study.spec.grids import Levels

FIELDS = ("estimate", "low", "high", "p", "n", "note")
EXPLORATORY = "Exploratory: not declared before the runs, and not adjusted for other questions."
FORECASTS = ("needs_seeds", "other_work", "add_seeds", "needs_pictures", "no_seeds")


def compare(
    study: str, a: Score, b: Score, results: str | Path = "results", scale: str | None = None
) -> pl.DataFrame:
    """One row for `a` less `b`, paired by seed. It is exploratory, and gives no verdict."""
    for score in (a, b):
        require(isinstance(score, Score), "Each side of a comparison", "a Score", score)
    folder = Folder(results)
    stored = folder.study(study, scale).confirmed
    manifest = stored.manifest
    cells = [cell.levels for cell in manifest.cells] + [cell.levels for cell in manifest.left_out]
    layout = Layout(manifest.factors, [(Levels(cell), cell) for cell in cells], [])
    asked = Claim("a - b", "", [Contrast((a - b).terms)])
    (claim,) = labelled_claims([asked], layout, study)
    # On all seeds, not at the looks of the sequential rule.
    home = Reader(replace(manifest, sequential=None), stored.states)
    verdict = judge(claim, home, partial(folder.find, scale=manifest.scale))
    reasons = [reason for reason in verdict.reasons if reason.code not in FORECASTS]
    reasons += [Reason("chosen_seeds")] if manifest.sequential else []
    said = notes(reasons, folder.commands)
    interval = verdict.findings[0].interval
    if interval is None or any(reason.code == "unlike_sides" for reason in reasons):
        raise Mistake(" ".join(said))
    over = [] if interval.low is None else [f"The 95% interval is over {interval.over}."]
    row = vars(interval) | {"note": " ".join([EXPLORATORY, *over, *said])}
    return pl.DataFrame([row], {field: COLUMNS[field] for field in FIELDS})
