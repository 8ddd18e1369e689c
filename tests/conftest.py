import gc
import os
import secrets
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from study.running.tune.environment import loopback_settings
from tests.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Started first, so that the test processes end together.
LONGEST_FIRST = [
    "tune/test_clusters",
    "running/tune/",
    "analysis/site/",
    "study/design/",
    "analysis/",
    "tests/spaces/",
    "planning/versions/",
    "test_docs",
    "test_api",
    "test_wheel",
    "study/running/",
    "trainables/",
    "golden/",
]


def pytest_configure(config):
    """Before Ray is imported: the tests' Ray stays on loopback, and out of the user's home."""
    gc.disable()  # Until the tests are collected: imports leave no garbage.
    config.option.loadscopereorder = False  # xdist would go by the number of tests.
    home = Path(tempfile.mkdtemp(prefix="home-"))
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ.update(loopback_settings(home), XDG_CACHE_HOME=str(home / "cache"))
    os.environ["OMP_NUM_THREADS"] = "1"  # Several test processes with two threads each crawl.
    os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112  # Else the other processes starve them.
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each process would compile our code again.
    for name in ("RAY_ADDRESS", "RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH", "FORCE_COLOR"):
        os.environ.pop(name, None)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [part not in item.nodeid.split("::")[0] for part in LONGEST_FIRST])


def pytest_collection_finish():
    gc.freeze()  # Else each full collection walks all of torch, Ray and Altair.
    gc.enable()


@pytest.fixture
def code_unfollowed(monkeypatch):
    """For a test of a plan's cells alone. Following the code takes most of a plan's time."""
    monkeypatch.setattr("study.planning.code.reach.Reach.settle", lambda reach, lookups: reach)


@pytest.fixture
def lab(tmp_path):
    with Workspace(tmp_path) as made:
        yield made


@pytest.fixture
def bucket():
    """The address of a folder on an S3 server of the test's own."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = "{}:{}".format(*server.get_host_and_port())
    name = f"lab-{secrets.token_hex(4)}"  # Moto's servers in one process share their buckets.
    boto3.client("s3", "us-east-1", endpoint_url=f"http://{endpoint}").create_bucket(Bucket=name)
    yield f"s3://{name}/results?endpoint_override={endpoint}&scheme=http&region=us-east-1"
    server.stop()
