"""All that a study's pages depend on, as a digest that takes no record to be read."""

from collections import defaultdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from analysis.writing.ledger import digest
from study.spec.paths import expanded
from study.store.files import Files
from study.store.heartbeat import HEARTBEAT, is_held, read_heartbeat
from study.store.layout import LIVE, TRIALS, Launched
from study.store.listing import last_manifest
from study.store.manifest import MANIFEST, MANIFEST_JSON, Manifest
from study.store.records import checksum

ROOT = Path(__file__).parents[2]
LIBRARIES = ("altair", "vl-convert-python", "jinja2", "numpy", "pillow", "polars", "scipy")


def page_keys(files: Files, location: str, manifests: list[Manifest]) -> dict[str, str]:
    """By the study's part of the report. Take them before the results are read."""
    by_trial = defaultdict(list)
    for path, stamp in sorted((files.stamps(LIVE) | files.stamps(TRIALS)).items()):
        by_trial[path.split("/")[1]].append((path, stamp))
    asked = {manifest.launched: manifest for manifest in manifests}

    @cache
    def stored(study: Launched) -> str:
        if (manifest := asked.get(study) or last_manifest(files, *study)) is None:
            return ""
        beside = sorted(files.stamps(study.folder).items())
        beside = [file for file in beside if not file[0].endswith((HEARTBEAT, MANIFEST))]
        launch = is_held(files, study), (beat := read_heartbeat(files, study)) and beat.running
        trials = [by_trial[trial] for trial in manifest.trials]
        return digest(repr([MANIFEST_JSON.dump_json(manifest), beside, launch, trials]))

    shared = _code(), location, expanded("~")
    return {
        f"{m.study}/{m.scale}/": digest(repr([shared, *map(stored, [study, *sorted(m.reads)])]))
        for study, m in asked.items()
    }


@cache
def _code() -> str:
    """Ours, the papers' files, and the libraries' versions. A process loads them once."""
    paths = (path for name in ("analysis", "study", "spaces") for path in (ROOT / name).rglob("*"))
    sources = sorted(p for p in paths if p.suffix in (".py", ".toml", ".html", ".js", ".css"))
    return digest(
        repr([[checksum(path.read_bytes()) for path in sources], [*map(version, LIBRARIES)]])
    )
