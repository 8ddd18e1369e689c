"""Stored studies as Polars frames."""

import warnings
from pathlib import Path

import polars as pl

from analysis.results import Results, read_results
from study.spec.errors import Mistake, unknown
from study.store.layout import open_results
from study.store.listing import find_manifests


def load(study: str, results: str | Path = "results", scale: str | None = None) -> pl.DataFrame:
    """The study's table as of now. Rows of trials that have not finished are never `selected`."""
    stored = open_study(study, results, scale)
    _warn_of_damage(stored)
    return stored.table


def load_attachments(
    study: str, name: str, results: str | Path = "results", scale: str | None = None
) -> dict[tuple[str, str | None], pl.DataFrame]:
    """The tables stored under this name, by trial id and evaluation (None for the training)."""
    stored = open_study(study, results, scale)
    found = {}
    names: set[str] = set()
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


def open_study(
    study: str, results: str | Path, scale: str | None, option: str = "scale=..."
) -> Results:
    files = open_results(results)
    manifests = find_manifests(files, [study], scale)
    if len(manifests) > 1:
        scales = " and ".join(manifest.scale for manifest in manifests)
        raise Mistake(f"{study!r} has results at {scales} scale. Choose one with {option}")
    return read_results(files, manifests[0])


def _warn_of_damage(stored: Results) -> None:
    if damaged := stored.catalog.damaged:
        paths = ", ".join(damaged.values())
        warnings.warn(f"Damaged, and left out: {paths}. Launch the study again.", stacklevel=3)
