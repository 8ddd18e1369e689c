"""Writing studies to one file, with all that their report needs and none of the owner's folders."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rich.filesize import decimal

from study.spec.wording import count
from study.store.files import PARALLEL_REQUESTS, Files
from study.store.housekeeping.archive import write_archive
from study.store.housekeeping.bundle import Bundle
from study.store.housekeeping.privacy import without_folders
from study.store.layout import FORMAT, FORMAT_FILE, OWNERS
from study.store.listing import find_manifests, read_manifest
from study.store.manifest import MANIFEST, MANIFEST_JSON, titles
from study.store.owners import OWNERS_JSON
from study.store.records import RECORD, RECORD_JSON, WEIGHTS, Record
from study.store.searches import SEARCHES, SEARCHES_JSON
from study.store.states import States
from study.store.tasks import study_graph


def export_studies(
    files: Files, names: list[str], scale: str | None, target: Path, *, weights: bool
) -> list[str]:
    named = find_manifests(files, names, scale)
    manifests = list(named)
    for manifest in manifests:
        for study in sorted(manifest.reads - {taken.launched for taken in manifests}):
            if files.exists(f"{study.folder}/{MANIFEST}"):
                manifests.append(read_manifest(files, *study))
    bundle = Bundle(files, manifests, weights=weights)
    write_archive(target, _members(files, bundle))
    said = [f"Wrote {titles(named)} to {target}: {decimal(target.stat().st_size)}."]
    if read := titles(manifests[len(named) :]):
        said.append(f"It also holds {read}, which their claims or figures read.")
    for manifest in manifests:
        states = States(bundle.catalog.of(manifest)).of_trials(study_graph(manifest))
        if left := sum(state.name in ("waiting", "failed") for state in states.values()):
            said.append(f"{titles([manifest])} has {count(left, 'trial')} unfinished or failed.")
    kept = [record for record in bundle.records.values() if weights and WEIGHTS in record.checksums]
    if freed := {r.key for r in kept} - {r.key for r in kept if WEIGHTS in bundle.suffixes(r)}:
        said.append(f"The weights of {count(len(freed), 'trial')} had been freed.")
    return said


def _members(files: Files, bundle: Bundle) -> Iterator[tuple[str, bytes]]:
    metrics, studies = bundle.metric_names(), {manifest.study for manifest in bundle.manifests}
    yield FORMAT_FILE, json.dumps({"format": FORMAT}).encode()
    owners = [o if o.study in studies else replace(o, study="") for o in bundle.owners()]
    yield f"{OWNERS}/exported.json", OWNERS_JSON.dump_json(owners)
    for manifest in bundle.manifests:
        stored = MANIFEST_JSON.dump_json(manifest)
        yield f"{manifest.folder}/{MANIFEST}", without_folders(stored, metrics)
        searches = bundle.searches[manifest.folder]
        stored = without_folders(SEARCHES_JSON.dump_json(searches))
        # Points that name paths could not be resumed without them, and are proposed again.
        if searches and SEARCHES_JSON.validate_json(stored) == searches:
            yield f"{manifest.folder}/{SEARCHES}", stored
    for record in bundle.records.values():
        stored = RECORD_JSON.dump_json(_without_private_parts(record))
        yield record.path(RECORD), without_folders(stored, metrics)
    parts = bundle.parts()
    small = [part for part in parts if part[1] != WEIGHTS]
    batches = [small[at : at + PARALLEL_REQUESTS] for at in range(0, len(small), PARALLEL_REQUESTS)]
    for batch in [*batches, *([part] for part in parts if part[1] == WEIGHTS)]:
        yield from files.map(lambda part: (part[0].path(part[1]), bundle.read(*part)), batch)


def _without_private_parts(record: Record) -> Record:
    failure = record.failure and replace(record.failure, traceback="")
    config = json.dumps(record.config).encode()
    # Its inputs name the same folders, and no other machine could ask for this trial anyway.
    inputs = record.inputs if without_folders(config) == config else {"a private path": "hidden"}
    return replace(record, failure=failure, inputs=inputs, home="")
