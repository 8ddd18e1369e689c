"""Making ready the data sets that a space's configs name."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from study.errors import Mistake
from study.inputs import Data, Prepared, PreparedData


def fingerprints(data: PreparedData) -> dict[str, str]:
    """By name. Sets that share a name, such as random images of two sizes, share an entry."""
    named = defaultdict(set)
    for source, ready in data.items():
        named[source.name].add(ready.fingerprint)
    return {name: "+".join(sorted(found)) for name, found in named.items()}


def prepare_data(
    sets: Iterable[Data], root: Path, *, fetch: bool
) -> tuple[dict[Data, Prepared], dict[Data, str]]:
    """The sets that are ready, and what is missing. With `fetch`, missing data is a mistake."""
    ready, missing = {}, {}
    for data in sets:
        if not fetch and (absent := data.missing(root)):
            missing[data] = absent
            continue
        try:
            ready[data] = data.prepare(root)
        except Mistake as mistake:
            missing[data] = str(mistake)
        except OSError as error:
            missing[data] = str(error)
    if fetch and missing:
        raise Mistake("\n".join(f"{data.name}: {why}" for data, why in missing.items()))
    return ready, missing
