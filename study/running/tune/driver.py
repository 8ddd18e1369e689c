"""The Ray process: starts or joins a cluster, then does what the launcher asks."""

import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from study.running.cpus import usable_cpus
from study.running.tune.messages import Broken, Demand, Survey

# Results never pass through Ray's object store, so Ray's default third of memory is waste.
OBJECT_STORE_BYTES = 200 * 2**20


def main(descriptor: str, folder: str, address: str, home: str) -> None:
    connection = Connection(int(descriptor))
    os.set_inheritable(int(descriptor), False)
    try:
        connection.send(_connect(address, folder, home))

        from study.running.tune.autoscaling import wait_for_node
        from study.running.tune.nodes import live_nodes, survey_nodes
        from study.running.tune.tuner import run_tuner

        while True:
            order = connection.recv()
            if isinstance(order, Demand):
                if address != "local":
                    wait_for_node(order, connection)
                connection.send(live_nodes())
            elif isinstance(order, Survey):
                connection.send(survey_nodes(order))
            else:
                run_tuner(order, connection, Path(folder))
    except EOFError:
        pass
    except Exception as error:
        traceback.print_exc()
        connection.send(Broken(f"{type(error).__name__}: {error}"))
    threading.Event().wait()


def _connect(address: str, folder: str, home: str) -> str:
    """Returns the dashboard's address, if there is one."""
    import ray

    if address == "local":
        context = ray.init(
            address="local",
            num_cpus=usable_cpus(),
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=True,
            dashboard_host="127.0.0.1",
            log_to_driver=False,
            _temp_dir=folder,
            runtime_env={"env_vars": {"HOME": home}},  # Only the head needs the private one.
        )
        os.environ["HOME"] = home
    else:
        context = ray.init(address=address, log_to_driver=False)
    return f"http://{context.dashboard_url}" if context.dashboard_url else ""


if __name__ == "__main__":
    main(*sys.argv[1:])
