"""Stored studies as Polars frames."""

import warnings
from pathlib import Path

import polars as pl

from study.errors import Mistake, unknown
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.layout import open_results
from study.store.manifest import Manifest, find_manifests
from study.store.records import attachment_suffix
from study.store.table import StudyTable


def load(study: str, results: str | Path = "results", scale: str | None = None) -> pl.DataFrame:
    """The study's table as of now. Rows of trials that have not finished are never `selected`."""
    table = StudyTable(*_find(study, results, scale))
    frame = table.load()
    _warn_of_damage(table.catalog)
    return frame


def load_attachments(
    study: str, name: str, results: str | Path = "results", scale: str | None = None
) -> dict[tuple[str, str | None], pl.DataFrame]:
    """The tables stored under this name, by trial id and evaluation (None for the training)."""
    files, manifest = _find(study, results, scale)
    catalog, suffix = Catalog(files), attachment_suffix(name)
    found = {}
    names: set[str] = set()
    for cell in manifest.cells:
        rule = manifest.rule(cell)
        for trained in filter(None, (catalog.result(trial, rule) for trial in cell.trials)):
            scores = {
                key: catalog.score(trained, id_, rule) for key, id_ in cell.evaluations.items()
            }
            for evaluation, record in [(None, trained), *scores.items()]:
                if record is None:
                    continue
                names.update(key.partition(".")[0] for key in record.checksums if "." in key)
                if suffix in record.checksums and (stored := catalog.read(record, suffix)):
                    found[trained.key, evaluation] = pl.read_parquet(stored)
    if name not in names:
        raise unknown("attachment", name, sorted(names))
    _warn_of_damage(catalog)
    return found


def _find(study: str, results: str | Path, scale: str | None) -> tuple[Files, Manifest]:
    files = open_results(results)
    manifests = find_manifests(files, [study], scale)
    if len(manifests) > 1:
        scales = " and ".join(manifest.scale for manifest in manifests)
        raise Mistake(f"{study!r} has results at {scales} scale. Choose one with scale=...")
    return files, manifests[0]


def _warn_of_damage(catalog: Catalog) -> None:
    if catalog.damaged:
        paths = ", ".join(catalog.damaged.values())
        warnings.warn(f"Damaged, and left out: {paths}. Launch the study again.", stacklevel=3)
