"""Removing what is no longer needed. A failure to remove never fails a trial."""

from contextlib import suppress

from study.store.catalog import Catalog
from study.store.files import Files
from study.store.layout import FOLDERS, LIVE
from study.store.live import list_live
from study.store.records import Record, attempt_number
from study.store.states import States
from study.store.tasks import Graph


def set_folder_aside(catalog: Catalog, trial: str) -> None:
    """What a script wrote for its last result stays with that, when the trial is run again."""
    newest, results = next(iter(catalog.every(trial)), None), catalog.files.folder
    if results and newest and not newest.failure:
        with suppress(OSError):
            (results / FOLDERS / trial).rename(results / FOLDERS / f"{trial}.{newest.attempt}")


def clear_after_failure(files: Files, record: Record) -> None:
    """Take a failed trial's epochs out of the table. Its checkpoint stays for the retry."""
    if record.key.trains:
        for file in list_live(files, record.key).get(record.key, ()):
            if not file.is_checkpoint:
                files.delete(file.path)


def clear_finished_leftovers(graph: Graph, states: States) -> None:
    """A worker killed just after its commit leaves live files that nothing else would remove."""
    files = states.catalog.files
    with suppress(OSError):
        for trial, listed in list_live(files).items():
            record = states.stored(graph[trial][0]) if trial in graph else None
            if record and attempt_number(listed[-1].attempt) <= attempt_number(record.attempt):
                files.delete_folder(f"{LIVE}/{trial}")
