import shutil

import pytest

from tests.study.store.housekeeping.studies import launched
from tests.workspace import Workspace


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("original")) as made:
        return launched(made)


@pytest.fixture
def ada(original, tmp_path):
    """Has launched base and reader."""
    with Workspace(shutil.copytree(original.folder, tmp_path / "ada")) as made:
        yield made


@pytest.fixture
def bob(tmp_path):
    with Workspace(tmp_path / "bob") as made:
        yield made
