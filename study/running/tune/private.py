"""A Ray of our own on this machine. Its dashboard starts when somebody first asks for it.

The dashboard is a dozen processes, which take longer to start than all the rest of Ray.
"""

import threading
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer
from typing import Any
from unittest import mock

import ray
from ray._private import services
from ray._private.node import Node

from study.running.cpus import usable_cpus
from study.running.tune.environment import private_home

# Results never pass through Ray's object store, so Ray's default third of memory is waste.
OBJECT_STORE_BYTES = 200 * 2**20
DASHBOARD_PORTS = range(8265, 8316)


def start_private_ray(folder: Path) -> str:
    """Returns the dashboard's address, or nothing if none of its ports is free."""
    left_out = ("start_api_server", "start_monitor", "start_log_monitor")
    with mock.patch.multiple(Node, **dict.fromkeys(left_out, mock.DEFAULT)):
        ray.init(
            address="local",
            num_cpus=usable_cpus(),
            object_store_memory=OBJECT_STORE_BYTES,
            dashboard_host="127.0.0.1",
            log_to_driver=False,
            _temp_dir=str(folder),
        )
    from ray.tune.execution import class_cache

    # Workers inherit these here. As a runtime environment, they would make each import Ray twice.
    class_cache.DEFAULT_ENV_VARS.clear()
    class_cache.ENV_VARS_TO_PROPAGATE.clear()
    for port in DASHBOARD_PORTS:
        with suppress(OSError):
            server = _Placeholder(("127.0.0.1", port), _FirstVisit)
            threading.Thread(target=server.await_visit, daemon=True).start()
            return f"http://127.0.0.1:{port}"
    return ""


class _Placeholder(TCPServer):
    """Holds the dashboard's port. An HTTPServer would look up its host's name."""

    allow_reuse_address = True

    def await_visit(self) -> None:
        while self.fileno() >= 0:
            self.handle_request()
        threading.Event().wait()  # Ray's processes end with the thread that started them.


class _FirstVisit(BaseHTTPRequestHandler):
    """Gives the port to the dashboard, and then sends the visitor there."""

    server: _Placeholder
    timeout = 5  # A browser opens connections that it never uses.

    def do_GET(self) -> None:
        self.server.server_close()
        node: Any = ray._private.worker._global_node
        node._ray_params.dashboard_port = self.server.server_address[1]
        home = private_home(Path(node.temp_dir) / "home")
        start = partial(services.start_ray_process, env_updates=home)
        with mock.patch.object(services, "start_ray_process", start):
            node.start_monitor()
            node.start_api_server(include_dashboard=True, raise_on_failure=True)
        self.send_response(307)
        self.send_header("Location", self.path)
        self.end_headers()
