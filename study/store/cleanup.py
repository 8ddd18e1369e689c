"""Removing what is no longer needed. A failure to remove never fails a trial."""

from contextlib import suppress

from study.store.catalog import Catalog
from study.store.files import Files
from study.store.layout import FOLDERS, LIVE, TRIALS
from study.store.live import list_live
from study.store.records import ATTEMPT_FILE, Record, attempt_number
from study.store.states import States
from study.store.tasks import Graph


def clear_after_commit(before: Catalog, record: Record) -> None:
    """Drop the trial's live files, and what killed attempts left. Earlier results stay."""
    files, committed = before.files, before.attempts.get(record.key, ())
    with suppress(OSError):
        if record.key.trains:
            files.delete_folder(f"{LIVE}/{record.key}")
        for path in before.paths:
            match = ATTEMPT_FILE.fullmatch(path.removeprefix(f"{TRIALS}/{record.key}/"))
            if not match or match[1] in committed:
                continue
            if attempt_number(match[1]) <= attempt_number(record.attempt):
                files.delete(path)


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
