"""The Ray process: starts or joins a cluster, then does what the launcher asks."""

import gc
import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from study.running.tune.process import RayRaised


def main(descriptor: str, folder: str, address: str) -> None:
    connection = Connection(int(descriptor))
    os.set_inheritable(int(descriptor), False)
    try:
        gc.disable()  # Imports leave no garbage, and looking for some adds a fifth to their time.
        import ray

        from study.running.tune.private import start_private_ray

        if address:
            dashboard = ray.init(address=address, log_to_driver=False).dashboard_url
            connection.send(f"http://{dashboard}" if dashboard else "")
        else:
            connection.send(start_private_ray(Path(folder)))

        from study.running.tune.autoscaling import wait_for_node
        from study.running.tune.nodes import survey_nodes
        from study.running.tune.tuner import run_tuner

        gc.freeze()
        gc.enable()
        while True:
            match connection.recv():
                case "survey", demand, survey, joined:
                    if joined:
                        wait_for_node(demand, connection)
                    connection.send(survey_nodes(demand, survey, joined))
                case "run", run:
                    run_tuner(run, connection, Path(folder))
    except EOFError:
        pass
    except Exception as error:
        traceback.print_exc()
        connection.send(RayRaised(f"{type(error).__name__}: {error}"))
    threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
