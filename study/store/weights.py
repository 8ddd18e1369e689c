"""Kept weights: reading a trial's, and freeing a study's."""

from pathlib import Path
from typing import Any

from rich.filesize import decimal

from study.spec import torch_state
from study.spec.errors import Mistake
from study.spec.wording import count
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import changing
from study.store.layout import TRIALS, open_results
from study.store.listing import find_manifests, sound_manifests
from study.store.manifest import titles
from study.store.records import METRICS, WEIGHTS, Record


def read_kept(
    trial: str, results: str | Path, study: str | None = None, scale: str | None = None
) -> tuple[Record, Any]:
    """A finished trial's record, and the weights of the epoch that the study selects."""
    files = open_results(results)
    catalog = Catalog(files, trial)
    finished = [record for record in catalog.every(trial) if record.status == "done"]
    if not finished:
        raise Mistake(f"There is no finished trial {trial!r} in {files.location}.")
    manifests = find_manifests(files, [study], scale) if study else sound_manifests(files)
    views = {titles([m]): (catalog.of(m), rule) for m in manifests if (rule := m.trials.get(trial))}
    if study and not views:
        raise Mistake(f"The study {study!r} has no trial {trial!r}.")
    picks = {
        name: (record, rule, catalog.selected_epoch(record, rule))
        for name, (view, rule) in (views or {"": (catalog, finished[0].selection)}).items()
        if (record := view.result(trial, rule))
    }
    if not picks:
        raise Mistake(
            f"The results of trial {trial} are outdated or damaged. Launch its study again."
        )
    if len({(epoch, record.checksums.get(METRICS)) for record, _, epoch in picks.values()}) > 1:
        each = ", ".join(f"{name} epoch {epoch}" for name, (*_, epoch) in picks.items())
        raise Mistake(
            f"Studies have different results or epochs of trial {trial}: {each}. "
            "Name one with study=... (and scale=..., if it has several)."
        )
    for record, rule, _ in picks.values():
        if (weights := catalog.weights(record, rule)) is not None:
            return record, torch_state.from_bytes(weights)
    raise Mistake(
        f"The weights of trial {trial} at its selected epoch were freed, damaged or never kept."
    )


def free_weights(
    files: Files, studies: list[str], scale: str | None, *, dry_run: bool
) -> list[str]:
    chosen = find_manifests(files, studies, scale)
    folders = {manifest.folder for manifest in chosen}
    trials = {trial for manifest in chosen for trial in manifest.trials}
    others = [other for other in find_manifests(files, []) if other.folder not in folders]
    sharing = [other for other in others if trials & other.trials.keys()]
    trials.difference_update(*(other.trials for other in sharing))
    weights = {
        path: size
        for path, size in files.sizes(TRIALS).items()
        if path.endswith(f".{WEIGHTS}") and path.split("/")[1] in trials
    }
    if not dry_run:
        with changing(files, chosen):
            files.map(files.delete, weights)
    verb, size = "Would free" if dry_run else "Freed", decimal(sum(weights.values()))
    said = [f"{verb} {size} in {count(len(weights), 'weights file')}."]
    if sharing:
        said.append(f"Kept the weights that {titles(sharing)} also uses. Name it too to free them.")
    return said
