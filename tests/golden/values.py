"""The golden values, and the command that adds those of new spaces and components.

    python -m tests.golden.values

It never replaces a stored value. To retake one, delete it from its file first.
"""

import json
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parent


def stored(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def descendants(base):
    """The bundled subclasses, however remote."""
    found = {child for kind in base.__subclasses__() for child in (kind, *descendants(kind))}
    return {kind for kind in found if kind.__module__.startswith("trainables.")}


def _add(name, keys, take):
    values = stored(name)
    values |= {key: take(key) for key in keys if key not in values}
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in sorted(values.items()))
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    from tests.golden import test_ids, test_losses

    with tempfile.TemporaryDirectory() as folder:
        _add("ids", test_ids.SPACES, lambda space: test_ids.ids_by_scale(space, Path(folder)))
    _add("losses", test_losses.CASES, test_losses.first_losses)
