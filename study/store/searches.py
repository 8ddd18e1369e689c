"""The points that a study's searches have proposed, each recorded before it runs."""

from dataclasses import dataclass, field

from pydantic import ConfigDict, TypeAdapter

from study.store.files import Files
from study.store.manifest import Label

SEARCHES = "searches.json"

Values = dict[str, Label]
"""A level for each of a search's ranges."""


@dataclass
class Proposed:
    points: list[Values] = field(default_factory=list)
    stopped: list[str] = field(default_factory=list)
    """The trials that this search stopped early."""
    seen: dict[int, list[float]] = field(default_factory=dict)
    """The objectives that later points were proposed from, by their point's number."""


SEARCHES_JSON = TypeAdapter(dict[str, Proposed], config=ConfigDict(ser_json_inf_nan="constants"))


def read_searches(files: Files, folder: str) -> dict[str, Proposed] | None:
    """Each search's points, by its id. None if the file is damaged."""
    path = f"{folder}/{SEARCHES}"
    return files.parsed(path, SEARCHES_JSON) if path in files.paths(folder) else {}


def write_searches(files: Files, folder: str, searches: dict[str, Proposed]) -> None:
    files.write(f"{folder}/{SEARCHES}", SEARCHES_JSON.dump_json(searches))
