"""Effects and verdicts as Polars frames."""

import warnings
from pathlib import Path

import polars as pl

from analysis.folder import Folder
from analysis.loading import open_study
from analysis.scoreboard import claims_table
from analysis.statistics.effects import effects_of


def factor_effects(
    study: str, metric: str, results: str | Path = "results", scale: str | None = None
) -> pl.DataFrame:
    """Each main effect and two-way interaction. What had to be left out comes as a warning."""
    effects = effects_of(open_study(study, results, scale), metric)
    if effects.notes:
        warnings.warn(" ".join(effects.notes), stacklevel=2)
    return effects.frame


def verdicts(
    study: str | None = None, results: str | Path = "results", scale: str | None = None
) -> pl.DataFrame:
    """One row for each claim of the study, or of every study."""
    return claims_table(Folder(results).verdicts([] if study is None else [study], scale)).frame
