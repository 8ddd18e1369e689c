"""Results, effects, verdicts, tables and figures for a notebook."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from analysis.exhibits import Exhibit, Plot, Table
from analysis.folder import Folder
from analysis.results import Results
from analysis.runs import file_effects, is_a_study
from analysis.scoreboard import claims_table
from analysis.statistics.study_effects import study_effects
from study.spec.errors import unknown


def load(study: str, results: str | Path = "results", scale: str | None = None) -> pl.DataFrame:
    """The study's table as of now. Rows of trials that have not finished are never `selected`."""
    stored = Folder(results).study(study, scale)
    _warn_of_damage(stored)
    return stored.table


def load_attachments(
    study: str, name: str, results: str | Path = "results", scale: str | None = None
) -> dict[tuple[str, str | None], pl.DataFrame]:
    """The tables stored under this name, by trial id and evaluation (None for the training)."""
    stored, found, names = Folder(results).study(study, scale), {}, set[str]()
    for cell in stored.manifest.cells:
        for seed, trial in zip(cell.seeds, cell.trials, strict=True):
            for evaluation, record in stored.records(cell, seed).items():
                names.update(key.partition(".")[0] for key in record.checksums if "." in key)
                if (frame := stored.attachment(record, name)) is not None:
                    found[trial, evaluation] = frame
    if name not in names:
        raise unknown("attachment", name, sorted(names))
    _warn_of_damage(stored)
    return found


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
        effects = study_effects(Folder(results).study(study, scale).confirmed, metric)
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
    from analysis.sections import make_section  # Altair takes a second to import.

    folder = Folder(results)
    section = make_section(folder.study(study, scale), folder.find)
    for undrawn in section.undrawn:
        warnings.warn(f"{undrawn.name} could not be drawn. {undrawn.reason}", stacklevel=3)
    return section.exhibits


def _warn_of_damage(stored: Results) -> None:
    if damaged := stored.catalog.damaged:
        paths = ", ".join(damaged.values())
        warnings.warn(f"Damaged, and left out: {paths}. Launch the study again.", stacklevel=3)
