"""Which stored results a --rerun replaces."""

import json
from collections.abc import Mapping

from study.planning.jobs import Call
from study.store.files import Files
from study.store.states import States
from study.store.tasks import Graph

RERUN = "rerun.json"

Attempts = set[tuple[str, str]]
"""Pairs of a record's key and attempt."""


def outdated(graph: Graph, calls: Mapping[str, Call], states: States) -> Attempts:
    records = (states.stored(task) for tasks in graph.values() for task in tasks)
    return {(r.key, r.attempt) for r in records if r and r.code != calls[r.key].code}


def to_replace(graph: Graph, calls: Mapping[str, Call], states: States, folder: str) -> Attempts:
    """What an interrupted rerun left, and what other code made; if that is nothing, all."""
    stored = {
        task: record for own in graph.values() for task in own if (record := states.stored(task))
    }
    every = {(record.key, record.attempt) for record in stored.values()}
    chosen = (_unfinished(states.catalog.files, folder) & every) | outdated(graph, calls, states)
    redone = {key for key, _ in chosen or every}
    # A task that is redone takes along all that began on its weights.
    for task in (task for tasks in graph.values() for task in tasks):
        if task.after and task.after.key in redone:
            redone.add(task.key)
    return {(key, attempt) for key, attempt in every if key in redone}


def remember(files: Files, folder: str, dismissed: Attempts) -> None:
    """So that the same command, after an interruption, redoes only the rest."""
    files.write(f"{folder}/{RERUN}", json.dumps(sorted(dismissed)).encode())


def _unfinished(files: Files, folder: str) -> Attempts:
    try:
        return set(map(tuple, json.loads(files.read(f"{folder}/{RERUN}"))))
    except (FileNotFoundError, ValueError, TypeError):
        return set()
