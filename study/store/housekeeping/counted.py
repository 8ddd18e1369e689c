"""The attempts that a study's results are made of. All others are stranded, or another study's."""

from collections.abc import Iterator

from study.store.catalog import Catalog
from study.store.manifest import Manifest
from study.store.records import Record
from study.store.states import States
from study.store.tasks import study_tasks


def counted_records(manifest: Manifest, catalog: Catalog) -> dict[str, Record]:
    """The records by name. Each comes after the attempt that it started from."""
    catalog = catalog.of(manifest)
    catalog.prefetch(manifest.trials)
    states, tasks = States(catalog), study_tasks(manifest)
    found = filter(None, (states.stored(task) or catalog.failed(task.key) for task in tasks))
    return {record.name: record for last in found for record in _with_starts(last, catalog)}


def _with_starts(record: Record, catalog: Catalog) -> Iterator[Record]:
    """A trial shows the history of the very attempt that it started from."""
    if (start := record.stage) and (stage := catalog.record(start.trial, start.attempt)):
        yield from _with_starts(stage, catalog)
    yield record
