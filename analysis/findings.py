"""Effects, verdicts, tables and figures for a notebook."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from analysis.exhibits import Exhibit, Plot, Table
from analysis.folder import Folder
from analysis.loading import open_study
from analysis.runs import file_effects, is_a_study
from analysis.scoreboard import claims_table
from analysis.sections import make_section
from analysis.statistics.study_effects import study_effects


def factor_effects(
    study: Any,
    metric: str,
    results: str | Path = "results",
    scale: str | None = None,
    *,
    factors: Sequence[str] | None = None,
    seed_column: str = "seed",
    decimal: str | None = None,
    epoch: int | str | None = None,
) -> pl.DataFrame:
    """Each main effect and two-way interaction. What had to be left out comes as a warning.

    `study` is a study's name, the table that `load` gives, or with `factors` any file or frame.
    """
    if is_a_study(study, factors, epoch):
        effects = study_effects(open_study(study, results, scale).confirmed, metric)
    else:
        effects, _ = file_effects(study, metric, factors, seed_column, decimal, epoch)
    if effects.notes:
        warnings.warn(" ".join(effects.notes), stacklevel=2)
    return effects.frame


def verdicts(
    study: str | None = None, results: str | Path = "results", scale: str | None = None
) -> pl.DataFrame:
    """One row for each claim of the study, or of every study."""
    return claims_table(Folder(results).verdicts([] if study is None else [study], scale)).frame


def figures(
    study: str, results: str | Path = "results", scale: str | None = None
) -> dict[str, Any]:
    """The report's figures as Altair charts, by the names of their files."""
    exhibits = _exhibits(study, results, scale)
    return {found.name: found.chart for found in exhibits if isinstance(found, Plot)}


def tables(
    study: str, results: str | Path = "results", scale: str | None = None
) -> dict[str, pl.DataFrame]:
    """The report's tables, by the names of their files."""
    exhibits = _exhibits(study, results, scale)
    return {found.name: found.frame for found in exhibits if isinstance(found, Table)}


def _exhibits(study: str, results: str | Path, scale: str | None) -> list[Exhibit]:
    stored = open_study(study, results, scale)
    section = make_section(stored, partial(Folder(results).find, scale=stored.manifest.scale))
    for undrawn in section.undrawn:
        warnings.warn(f"{undrawn.name} could not be drawn. {undrawn.reason}", stacklevel=3)
    return section.exhibits
