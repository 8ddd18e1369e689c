"""Renaming a study. Object storage has no rename, so its few files are copied, then removed."""

import shlex
from contextlib import suppress
from dataclasses import replace

from study.spec.claims import Score
from study.spec.errors import Mistake
from study.store.files import Files
from study.store.heartbeat import STUDY_LOCK, changing
from study.store.housekeeping.deleting import remove_folder
from study.store.layout import TENSORBOARD, Launched, require_study_name
from study.store.listing import (
    find_manifests,
    last_manifest,
    list_studies,
    sound_manifests,
    write_manifest,
)
from study.store.manifest import MANIFEST, Manifest, titles
from study.store.owners import rename_owner
from study.store.table import StudyTable

RENAMED_TO = "renamed_to.txt"
"""A mark in the old folder, so that the same command can finish what an interruption left."""


def rename_study(files: Files, old: str, new: str) -> list[str]:
    require_study_name(new)
    before = [manifest.launched for manifest in find_manifests(files, [old])]
    after = [Launched(new, study.scale) for study in before]
    if new == old or (new in dict(list_studies(files)) and not _was_begun(files, old, new)):
        raise Mistake(f"There is already a study {new!r} in {files.location}.")
    readers = [other for other in sound_manifests(files) if other.reads & {*before}]
    with changing(files, [*before, *after, *readers]):
        manifests = find_manifests(files, [old])
        for manifest in manifests:
            files.write(f"{manifest.folder}/{RENAMED_TO}", new.encode())
        for manifest in manifests:
            _copy(files, manifest.folder, Launched(new, manifest.scale).folder)
            _copy(files, *(f"{TENSORBOARD}/{name}/{manifest.scale}" for name in (old, new)))
            _store(files, replace(manifest, study=new))
        for reader in readers:
            _store(files, _reading(reader, old, new))
        rename_owner(files, old, new)
        for study in before:
            remove_folder(files, study)
    said = [f"Renamed {old} to {new}. Launch it with --name {shlex.quote(new)}."]
    if readers:
        said.append(
            f"The claims and figures of {titles(readers)} now read {new}. "
            f"Before you launch them again, write study={new!r} in their spaces."
        )
    return said


def _was_begun(files: Files, old: str, new: str) -> bool:
    with suppress(FileNotFoundError):
        return all(
            files.read(f"{manifest.folder}/{RENAMED_TO}") == new.encode()
            and last_manifest(files, new, manifest.scale) in (None, replace(manifest, study=new))
            for manifest in find_manifests(files, [old])
        )
    return False


def _copy(files: Files, source: str, target: str) -> None:
    for path in files.paths(source):
        name = path.removeprefix(f"{source}/")
        if not name.startswith((MANIFEST, STUDY_LOCK, RENAMED_TO)):
            files.write(f"{target}/{name}", files.read(path))


def _store(files: Files, manifest: Manifest) -> None:
    StudyTable(files, manifest).update()
    write_manifest(files, manifest)


def _reading(reader: Manifest, old: str, new: str) -> Manifest:
    def moved(score: Score) -> Score:
        return replace(score, study=new) if score.study == old else score

    figures = {name: figure.with_scores(moved) for name, figure in reader.declared_figures.items()}
    return replace(
        reader,
        claims=[claim.with_scores(moved) for claim in reader.claims],
        figures=reader.figures and reader.figures | figures,
    )
