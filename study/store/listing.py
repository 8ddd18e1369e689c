"""The studies of a results folder: writing, listing and reading their manifests."""

from dataclasses import replace
from itertools import product, starmap

from study.spec.errors import Mistake, unknown
from study.spec.paths import as_published
from study.spec.space import SCALES
from study.store.files import Files
from study.store.layout import STUDIES, Launched
from study.store.manifest import MANIFEST, MANIFEST_JSON, Manifest


def write_manifest(files: Files, manifest: Manifest) -> None:
    files.write(f"{manifest.folder}/{MANIFEST}", MANIFEST_JSON.dump_json(manifest))


def list_studies(files: Files) -> list[Launched]:
    """No manifest is read, so damaged ones are found too."""
    paths = set(files.paths(STUDIES))
    every = product(sorted({path.split("/")[1] for path in paths}), SCALES)
    return [study for study in starmap(Launched, every) if f"{study.folder}/{MANIFEST}" in paths]


def last_manifest(files: Files, study: str, scale: str) -> Manifest | None:
    stored = files.parsed(f"{Launched(study, scale).folder}/{MANIFEST}", MANIFEST_JSON)
    # The folder decides the name, so a renamed or foreign manifest cannot point elsewhere.
    return stored and replace(
        stored, study=study, scale=scale, overrides=as_published(stored.overrides)
    )


def read_manifest(files: Files, study: str, scale: str) -> Manifest:
    if manifest := last_manifest(files, study, scale):
        return manifest
    raise Mistake(
        f"{Launched(study, scale).folder}/{MANIFEST} in {files.location} is damaged. Launch the "
        "study again to rewrite it: no finished trial will run again."
    )


def sound_manifests(files: Files) -> list[Manifest]:
    return [manifest for study in list_studies(files) if (manifest := last_manifest(files, *study))]


def named_studies(stored: list[Launched], names: list[str], scale: str | None) -> list[Launched]:
    """At one scale, or at each."""
    if scale is not None and scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    found = []
    for name in dict.fromkeys(names):
        if not (scales := [study.scale for study in stored if study.study == name]):
            raise unknown("study", name, dict.fromkeys(study.study for study in stored))
        if scale not in (None, *scales):
            has = " and ".join(scales)
            raise Mistake(f"The study {name!r} has no results at {scale} scale, only at {has}.")
        found += [Launched(name, at) for at in scales if scale in (None, at)]
    return found


def find_manifests(files: Files, studies: list[str], scale: str | None = None) -> list[Manifest]:
    """The named studies, or all, at one scale or at each that they have."""
    if not (stored := list_studies(files)):
        raise Mistake(f"There are no studies in {files.location}. Launch one, or give --results.")
    names = studies or [study.study for study in stored if scale in (None, study.scale)]
    if not (found := named_studies(stored, names, scale)):
        raise Mistake(f"No study in {files.location} has results at {scale} scale.")
    return [read_manifest(files, *study) for study in found]
