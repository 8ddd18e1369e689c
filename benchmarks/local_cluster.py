"""A Ray cluster of several nodes on this machine, on loopback only."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

from study.running.tune.environment import loopback_settings


@contextmanager
def local_cluster(**head: Any) -> Iterator[Any]:
    """While it lasts, this process's environment lets child processes join it."""
    with tempfile.TemporaryDirectory(
        prefix="ray-", dir="/tmp", ignore_cleanup_errors=True
    ) as folder:
        settings = loopback_settings(Path(folder) / "home")
        settings["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        settings["RAY_TMPDIR"] = folder
        with mock.patch.dict(os.environ, settings):
            from ray.cluster_utils import Cluster

            cluster = Cluster()
            # Each of these is a process that takes a second to start.
            cluster.add_node = partial(cluster.add_node, no_monitor=True, include_log_monitor=False)
            try:
                cluster.add_node(**head)
                yield cluster
            finally:
                cluster.shutdown()
