"""Adding the studies of an export, or of another results folder, to this one.

Everything is checked before anything is written. No stored file is replaced, and the manifests
come last, so a study appears only once all of its trials have.
"""

from dataclasses import dataclass, replace

from study.spec.errors import Mistake
from study.spec.paths import expanded
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.housekeeping.archive import Archive
from study.store.housekeeping.arrivals import Arrivals
from study.store.housekeeping.parcel import Parcel
from study.store.housekeeping.privacy import without_folders
from study.store.layout import make_writable, open_results, reason
from study.store.listing import (
    find_manifests,
    last_manifest,
    list_studies,
    sound_manifests,
    write_manifest,
)
from study.store.manifest import MANIFEST, MANIFEST_JSON, Manifest
from study.store.owners import read_owners, write_owners
from study.store.records import RECORD, RECORD_JSON, Record, attempt_number
from study.store.searches import read_searches, write_searches
from study.store.states import States
from study.store.studies import changing, title
from study.store.table import StudyTable

ELSEWHERE = "elsewhere"
"""The place of a merged owner's files. Its own was seen from another folder."""


@dataclass(frozen=True)
class Merger:
    added: list[Manifest]
    known: list[Manifest]
    """Those that were here already."""
    trials: int
    """That gained a result."""
    gaining: list[Manifest]
    """The other studies here that list some of those."""
    apart: dict[str, int]
    """How many of its cells each study keeps under ids of their own, by its title."""


def merge_studies(source: str, files: Files) -> Merger:
    parcel = _checked_parcel(source)
    catalog, studies = Catalog(files), sound_manifests(files)
    for manifest in parcel.manifests:
        catalog.prefetch(manifest.trials)
    arrivals, present = Arrivals(parcel, States(catalog), studies), set(catalog.paths)
    gained = {
        trial
        for trial, pairs in arrivals.records.items()
        if any(ours.path(RECORD) not in present for _, ours in pairs.values())
    }
    folders = {own.folder for own in parcel.manifests}
    gaining = [own for own in studies if own.folder not in folders and gained & own.trials.keys()]
    apart = {
        title(theirs): sum(one != other for one, other in zip(theirs.cells, own.cells, strict=True))
        for theirs, own in zip(parcel.manifests, arrivals.manifests, strict=True)
    }
    _new_ones(files, arrivals.manifests)
    make_writable(files)
    with changing(files, [*arrivals.manifests, *gaining]):
        added = _new_ones(files, arrivals.manifests)  # A launch may have come between.
        whole = [own for own in parcel.manifests if not apart[title(own)]]
        _add_owners(files, parcel, whole)
        files.map(
            lambda pairs: _add_trial(files, parcel, list(pairs.values()), present),
            arrivals.records.values(),
        )
        for own in whole:
            if parcel.searches[own.folder] and not read_searches(files, own.folder):
                write_searches(files, own.folder, parcel.searches[own.folder])
        for manifest in added:
            write_manifest(files, manifest)
        for manifest in sound_manifests(files):
            if manifest.folder in folders or manifest in gaining:
                StudyTable(files, manifest, catalog).update()
    known = [own for own in arrivals.manifests if own not in added]
    return Merger(added, known, len(gained), gaining, {name: n for name, n in apart.items() if n})


def _checked_parcel(source: str) -> Parcel:
    try:
        path = None if "://" in source else expanded(source)
        if path and not path.exists():
            raise Mistake(f"There is no file or folder {source}.")
        files = Archive(path) if path and path.is_file() else open_results(source)
        if not any(list_studies(files).values()):
            raise Mistake(
                f"There are no studies in {source}. Give a file from study.export, or a whole "
                "results folder: the one that holds studies/ and trials/."
            )
        parcel = Parcel(files, find_manifests(files, []), weights=True)
        parcel.metric_names()
        files.map(
            lambda own: [len(parcel.read(own, suffix)) for suffix in parcel.suffixes(own)],
            parcel.every_record,
        )
    except OSError as error:
        raise Mistake(f"Cannot read {source}: {reason(error)}.") from None
    return parcel


def _new_ones(files: Files, manifests: list[Manifest]) -> list[Manifest]:
    taken = [own for own in manifests if files.exists(f"{own.folder}/{MANIFEST}")]
    clashes = [own for own in taken if not _same(own, last_manifest(files, own.study, own.scale))]
    if clashes:
        raise Mistake(
            f"{files.location} already has {', '.join(map(title, clashes))}, with another design "
            "or other results. Nothing was merged. Give that another name with python -m "
            "study.rename, or remove it with python -m study.delete."
        )
    return [own for own in manifests if own not in taken]


def _same(theirs: Manifest, ours: Manifest | None) -> bool:
    def essence(own: Manifest) -> bytes:
        seeds = own.first_seeds or own.seeds
        own = replace(own, launched_as="", launched_with_data="", first_seeds=seeds)
        return without_folders(MANIFEST_JSON.dump_json(own))

    return ours is not None and essence(theirs) == essence(ours)


def _add_owners(files: Files, parcel: Parcel, manifests: list[Manifest]) -> None:
    """An id that has an owner here keeps it."""
    owned = {(o.question, o.extension) for own in read_owners(files).values() for o in own}
    new = [own for own in parcel.owners(manifests) if (own.question, own.extension) not in owned]
    if new:
        write_owners(files, [replace(own, place=own.place and ELSEWHERE) for own in new])


def _add_trial(
    files: Files, parcel: Parcel, pairs: list[tuple[Record, Record]], present: set[str]
) -> None:
    """The training first, and its newest attempt first: no older one counts in the meantime."""
    for theirs, ours in sorted(pairs, key=lambda p: (p[1].key, -attempt_number(p[1].attempt))):
        for suffix in parcel.suffixes(theirs):
            if ours.path(suffix) not in present:
                files.write(ours.path(suffix), parcel.read(theirs, suffix))
        if ours.path(RECORD) not in present:
            files.write(ours.path(RECORD), RECORD_JSON.dump_json(ours, indent=1))
