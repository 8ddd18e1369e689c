import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from study.running.tune.environment import loopback_settings
from tests.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Before Ray is imported: the tests' Ray stays on loopback, and out of the user's home."""
    home = Path(tempfile.mkdtemp(prefix="home-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ.update(loopback_settings(home), XDG_CACHE_HOME=str(home / "cache"))
    os.environ["OMP_NUM_THREADS"] = "1"  # Two test processes with two threads each crawl.
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112  # Else the other process starves them.
    for name in ("RAY_ADDRESS", "RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH", "FORCE_COLOR"):
        os.environ.pop(name, None)


@pytest.fixture
def lab(tmp_path):
    with Workspace(tmp_path) as made:
        yield made
