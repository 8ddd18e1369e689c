"""The inputs that a launch found, kept so that an edit shows without running the space."""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from study.planning.code.bundled import is_bundled
from study.planning.code.snapshot import INSTALLED_AT
from study.planning.versions.project import IN_MEMORY, Project, in_words, left_out_by
from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import open_results
from study.store.listing import sound_manifests
from study.store.manifest import Manifest
from study.store.records import Inputs, Record

WATCHED = "inputs.json"


@dataclass(frozen=True)
class Watched:
    """Paths start at the results folder, so that a project may move with its results."""

    home: str
    cwd: str
    modules: dict[str, str]
    inputs: Inputs
    installed_at: str = ""


WATCHED_JSON = TypeAdapter(Watched)


def write_watched(files: Files, manifest: Manifest, project: Project, inputs: Inputs) -> None:
    def placed(path: str) -> str:
        return os.path.relpath(path, files.folder or os.sep)

    inputs = {key: digest for key, digest in inputs.items() if f"{IN_MEMORY}::" not in key}
    used = {key.partition("::")[0] for key in inputs} & project.modules.keys()
    modules = {file: placed(project.modules[file]) for file in sorted(used)}
    home, cwd, installed_at = map(placed, (project.home, project.cwd, str(INSTALLED_AT)))
    watched = Watched(home, cwd, modules, inputs, installed_at)
    files.write(f"{manifest.folder}/{WATCHED}", WATCHED_JSON.dump_json(watched))


def changed_since_launch(
    files: Files, manifest: Manifest, among: Inputs | None = None
) -> list[str]:
    """In words. Empty too where the project is not at hand, as on a colleague's machine."""

    def found(path: str) -> str:
        return os.path.normpath(Path(files.folder or os.sep, path))

    if watched := files.parsed(f"{manifest.folder}/{WATCHED}", WATCHED_JSON):
        modules = {file: found(path) for file, path in watched.modules.items()}
        home, cwd = found(watched.home), found(watched.cwd)
        if Path(home).is_dir() and (not modules or any(map(os.path.exists, modules.values()))):
            for file, path in modules.items():  # The next launch would use this install's.
                ours = str(INSTALLED_AT / os.path.relpath(path, found(watched.installed_at)))
                modules[file] = ours if is_bundled(ours) else path
            changed = Project(home, cwd, left_out_by(files, home), modules).changed(watched.inputs)
            return in_words(key for key in changed if among is None or key in among)
    return []


def require_unedited(results: str | Path, record: Record) -> None:
    """Before the record's weights are loaded into the user's code as it is now."""
    files = open_results(results)
    code = {key: digest for key, digest in record.inputs.items() if ".py::" in key}
    showing = (
        m for m in sound_manifests(files) if record.key in m.trials and m.accepted.accepts(record)
    )
    changes = [changed_since_launch(files, manifest, code) for manifest in showing]
    if changes and all(changes):
        raise Mistake(
            f"Since these weights were trained, {'; '.join(changes[0])} has changed. Launch the "
            "study again, with --keep-results if the edit changes no number."
        )
