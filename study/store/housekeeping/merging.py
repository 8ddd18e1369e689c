"""Adding the studies of an export, or of another results folder, to this one.

Everything is checked before anything is written. No stored file is replaced, and the manifests
come last, so a study appears only once all of its trials have.
"""

from dataclasses import replace

from study.spec.errors import Mistake
from study.spec.paths import expanded
from study.spec.wording import count
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import changing
from study.store.housekeeping.archive import Archive
from study.store.housekeeping.bundle import Bundle
from study.store.housekeeping.merge_plan import MergePlan
from study.store.housekeeping.privacy import without_folders
from study.store.layout import make_writable, open_results, reason
from study.store.listing import (
    find_manifests,
    last_manifest,
    list_studies,
    sound_manifests,
    write_manifest,
)
from study.store.manifest import MANIFEST, MANIFEST_JSON, Manifest, titles
from study.store.owners import read_owners, write_owners
from study.store.records import RECORD, RECORD_JSON, Record
from study.store.searches import read_searches, write_searches
from study.store.table import StudyTable

ELSEWHERE = "elsewhere"
"""The place of a merged owner's files. Its own was seen from another folder."""


def merge_studies(source: str, files: Files) -> list[str]:
    bundle = _checked_bundle(source)
    catalog, studies = Catalog(files), sound_manifests(files)
    for manifest in bundle.manifests:
        catalog.prefetch(manifest.trials)
    plan, present = MergePlan(bundle, catalog, studies), set(catalog.paths)
    new = [record for record in plan.records.values() if record.path(RECORD) not in present]
    folders = {manifest.folder for manifest in bundle.manifests}
    gaining = [m for m in studies if m.folder not in folders and _gains(m, new)]
    _joined(files, bundle, plan)
    make_writable(files)
    with changing(files, [*plan.manifests, *gaining]):
        known = _joined(files, bundle, plan)  # A launch may have come between.
        _add_owners(files, bundle)
        files.map(lambda pair: _add_files(files, bundle, *pair, present), plan.records.items())
        # A record comes after the one that it started from.
        for record in new:
            files.write(record.path(RECORD), RECORD_JSON.dump_json(record, indent=1))
        for folder, searches in bundle.searches.items():
            if searches and not read_searches(files, folder):
                write_searches(files, folder, searches)
        for manifest in plan.manifests:
            write_manifest(files, known.get(manifest.folder, manifest))
        for manifest in sound_manifests(files):
            if manifest.folder in folders or manifest in gaining:
                StudyTable(files, manifest).update()
    added = [manifest for manifest in plan.manifests if manifest.folder not in known]
    trials = {record.key.trial for record in new}
    apart = count(len(plan.apart), "trial")
    said = {
        f"Added {titles(added)}.": added,
        f"Already here: {titles(known.values())}.": known,
        f"{count(len(trials), 'trial')} gained results.": True,
        f"Some of them are also in {titles(gaining)}.": gaining,
        f"{apart} had other numbers here. Each study keeps its own.": plan.apart,
    }
    return [sentence for sentence, applies in said.items() if applies]


def _gains(manifest: Manifest, records: list[Record]) -> bool:
    trials, accepted = manifest.trials, manifest.accepted
    return any(r.key.trial in trials and accepted.accepts(r) for r in records)


def _checked_bundle(source: str) -> Bundle:
    try:
        path = None if "://" in source else expanded(source)
        if path and not path.exists():
            raise Mistake(f"There is no file or folder {source}.")
        files = Archive(path) if path and path.is_file() else open_results(source)
        if not list_studies(files):
            raise Mistake(
                f"There are no studies in {source}. Give a file from study.export, or a whole "
                "results folder: the one that holds studies/ and trials/."
            )
        bundle = Bundle(files, find_manifests(files, []), weights=True)
        bundle.verify()
    except OSError as error:
        raise Mistake(f"Cannot read {source}: {reason(error)}.") from None
    return bundle


def _joined(files: Files, bundle: Bundle, plan: MergePlan) -> dict[str, Manifest]:
    """The studies that are here already, as they will be with the results that they lack."""
    joined, clashes = {}, []
    for theirs in (m for m in plan.manifests if files.exists(f"{m.folder}/{MANIFEST}")):
        ours, counted = last_manifest(files, *theirs.launched), bundle.counted[theirs.folder]
        if not (ours and _design(ours) == _design(theirs) and plan.agrees(counted, ours)):
            clashes.append(theirs)
        elif ours.versions is None:
            joined[ours.folder] = ours
        else:
            versions = {*ours.versions, *(plan.records[name].version for name in counted)}
            joined[ours.folder] = replace(ours, versions=sorted(versions))
    if clashes:
        raise Mistake(
            f"{files.location} already has {titles(clashes)}, with another design "
            "or other results. Nothing was merged. Give that another name with python -m "
            "study.rename, or remove it with python -m study.delete."
        )
    return joined


def _design(manifest: Manifest) -> bytes:
    seeds = manifest.first_seeds or manifest.seeds
    plain = replace(manifest, launched_as="", launched_with_data="", launched_with_set={})
    plain = replace(plain, versions=None, replaced=[], equal=[], kept=[], before=None)
    return without_folders(MANIFEST_JSON.dump_json(replace(plain, first_seeds=seeds)))


def _add_owners(files: Files, bundle: Bundle) -> None:
    """An id that has an owner here keeps it."""
    owned = {(o.question, o.extension) for owners in read_owners(files).values() for o in owners}
    if new := [o for o in bundle.owners() if (o.question, o.extension) not in owned]:
        write_owners(files, [replace(owner, place=owner.place and ELSEWHERE) for owner in new])


def _add_files(files: Files, bundle: Bundle, name: str, ours: Record, present: set[str]) -> None:
    theirs = bundle.records[name]
    for suffix in bundle.suffixes(theirs):
        if ours.path(suffix) not in present:
            files.write(ours.path(suffix), bundle.read(theirs, suffix))
