"""The ids of the bundled spaces' trials and evaluations. Stored results are found by them.

A failure here means that a launch would no longer find them: mend the code, not `ids.json`.
Every data set gets a fixed fingerprint, so that spaces whose data is not here are held too.
"""

import zlib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from study import Data, Mistake, Plannable, Prepared
from tests.golden.values import descendants, stored
from tests.workspace import Workspace
from trainables import MlxtendDigits, RandomImages, TexturedShapes

SPACES = sorted(path.stem for path in (Path(__file__).parents[2] / "spaces").glob("[a-z]*.py"))


@contextmanager
def fixed_fingerprints():
    """Nothing is read, so the checks that would look at the pictures are left out."""
    replacements = {
        Data: {
            "missing": lambda data, root: None,
            "prepare": lambda data, root: Prepared(f"{zlib.crc32(data.name.encode()):016x}"),
        },
        Plannable: {name: hook for name, hook in vars(Plannable).items() if name[0] != "_"},
    }
    with ExitStack() as patches:
        for base, methods in replacements.items():
            for kind in descendants(base):
                for name in methods.keys() & vars(kind):
                    patches.enter_context(mock.patch.object(kind, name, methods[name]))
        yield


def ids_of(space, scale, folder):
    """Those of each cell's first trial, its stages and its evaluations, or those of a search."""
    with fixed_fingerprints(), Workspace(folder) as lab:
        manifest = lab.plan(space, scale=scale, seeds=1).manifest
    if manifest.search:  # Its points are Optuna's choice.
        return set(manifest.search_ids)
    trials = {part.trials[0] for cell in manifest.cells for part in (cell, *cell.stages)}
    return trials | {key for cell in manifest.cells for key in cell.evaluations.values()}


def ids_by_scale(space, folder):
    found = {}
    for scale in ("demo", "laptop", "paper"):
        try:
            found[scale] = " ".join(sorted(ids_of(space, scale, folder)))
        except Mistake as mistake:
            assert f"has no {scale} scale" in str(mistake)
    return found


def test_every_bundled_space_is_held():
    assert sorted(stored("ids")) == SPACES


@pytest.mark.usefixtures("code_unfollowed")
@pytest.mark.parametrize("space", SPACES)
def test_a_space_still_asks_for_its_released_trials(space, tmp_path):
    for scale, released in stored("ids")[space].items():
        assert set(released.split(" ")) <= ids_of(space, scale, tmp_path), scale


@pytest.mark.parametrize(
    ("source", "fingerprint"),
    [
        (MlxtendDigits(), "39cd49acfdb573ce"),
        (RandomImages(100), "98f97fcbef14d325"),
        (TexturedShapes(), "a0fd868f3835ae61"),
    ],
)
def test_data_that_comes_with_the_install_keeps_its_fingerprint(source, fingerprint, tmp_path):
    assert source.prepare(tmp_path).fingerprint == fingerprint
