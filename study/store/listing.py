"""The studies of a results folder: writing, listing and reading their manifests."""

from dataclasses import replace

from pydantic import ValidationError

from study.spec.errors import Mistake, unknown
from study.spec.paths import as_published
from study.spec.space import SCALES
from study.store.files import Files
from study.store.layout import STUDIES, Launched, study_folder
from study.store.manifest import MANIFEST, MANIFEST_JSON, Manifest


def write_manifest(files: Files, manifest: Manifest) -> None:
    files.write(f"{manifest.folder}/{MANIFEST}", MANIFEST_JSON.dump_json(manifest))


def list_studies(files: Files) -> dict[str, list[str]]:
    """The scales at which each study has been launched."""
    paths = files.paths(STUDIES)
    names = sorted({path.split("/")[1] for path in paths if path.endswith(f"/{MANIFEST}")})
    return {
        name: [scale for scale in SCALES if f"{study_folder(name, scale)}/{MANIFEST}" in paths]
        for name in names
    }


def read_manifest(files: Files, study: str, scale: str) -> Manifest:
    path = f"{study_folder(study, scale)}/{MANIFEST}"
    try:
        stored = MANIFEST_JSON.validate_json(files.read(path))
    except ValidationError:
        raise Mistake(
            f"{path} in {files.location} is damaged. Launch the study again to rewrite it: "
            "no finished trial will run again."
        ) from None
    # The folder decides the name, so a renamed or foreign manifest cannot point elsewhere.
    return replace(stored, study=study, scale=scale, overrides=as_published(stored.overrides))


def last_manifest(files: Files, study: str, scale: str) -> Manifest | None:
    try:
        return read_manifest(files, study, scale)
    except (FileNotFoundError, NotADirectoryError, Mistake):
        return None


def sound_manifests(files: Files) -> list[Manifest]:
    launched = list_studies(files).items()
    found = (last_manifest(files, study, scale) for study, scales in launched for scale in scales)
    return [manifest for manifest in found if manifest]


def named_studies(files: Files, studies: list[str], scale: str | None) -> list[Launched]:
    """The studies at one scale, or at each. No manifest is read, so damaged ones are found."""
    return _named(list_studies(files), studies, scale)


def _named(launched: dict[str, list[str]], studies: list[str], scale: str | None) -> list[Launched]:
    if scale is not None and scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    for study in studies:
        if study not in launched:
            raise unknown("study", study, launched)
        if scale is not None and scale not in launched[study]:
            has = " and ".join(launched[study])
            raise Mistake(f"The study {study!r} has no results at {scale} scale, only at {has}.")
    every = (Launched(name, at) for name in dict.fromkeys(studies) for at in launched[name])
    return [study for study in every if scale in (None, study.scale)]


def find_manifests(files: Files, studies: list[str], scale: str | None = None) -> list[Manifest]:
    """The named studies, or all, at one scale or at each that they have."""
    launched = list_studies(files)
    if not launched:
        raise Mistake(f"There are no studies in {files.location}. Launch one, or give --results.")
    names = studies or [study for study in launched if scale in (None, *launched[study])]
    found = [read_manifest(files, *study) for study in _named(launched, names, scale)]
    if not found:
        raise Mistake(f"No study in {files.location} has results at {scale} scale.")
    return found
