"""The cluster's nodes, and the check of store and data on each."""

import pickle
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.running.gpus import gpu_fault
from study.running.tune.messages import Demand, Node, WorkerSetup
from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import reason


def live_nodes() -> list[Node]:
    return [
        Node(
            id=node["NodeID"],
            address=node["NodeManagerAddress"],
            cpus=node["Resources"].get("CPU", 0.0),
            gpus=node["Resources"].get("GPU", 0.0),
        )
        for node in ray.nodes()
        if node["Alive"]
    ]


def survey_nodes(demand: Demand, survey: tuple[Any, ...], joined: bool) -> list[Node]:
    """A private Ray's one node is the launcher's own, and only its GPU is in doubt."""
    # One call to a worker, so that the space's modules do not linger in one that others reuse.
    task, nodes = ray.remote(num_cpus=0, max_calls=1)(_inspect), live_nodes()
    pending = [
        (node, task.options(**_on(node)).remote(node, *survey))
        for node in filter(demand.slots, nodes)
        if joined or (node.gpus and demand.gpus != 0)
    ]
    for node, reference in pending:
        try:
            node.gpu_fault, node.problems = ray.get(reference)
        except ray.exceptions.RayTaskError as error:
            cause = str(error.cause).strip().splitlines()[-1]
            problem = f"cannot run the study: {cause}. Install the same packages on every node."
            node.problems = [problem]
        except ray.exceptions.RayError:
            continue  # A node that has just died is listed as alive for a while.
    return nodes


def _on(node: Node) -> dict[str, Any]:
    return {
        "scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False),
        # Decoding uses torch's threads, of which Ray would leave a task with no CPU just one.
        "runtime_env": {"env_vars": {"OMP_NUM_THREADS": str(max(1, int(node.cpus)))}},
    }


def _inspect(
    node: Node, setup: WorkerSetup, root: Path, data: bytes, probe: str
) -> tuple[str | None, list[str]]:
    """Rewrite the launcher's probe, which no copy of the folder has, and prepare the data."""
    problems, results = [], setup.results
    pickle.loads(setup.snapshot).install()
    try:
        if not (files := Files(results)).exists(probe):
            raise Mistake(
                f"does not share the results folder. Mount {results} there at the same path, or "
                "give --results an s3:// address."
            )
        files.write(probe, b"probe")
    except OSError as error:
        problems.append(f"cannot write to the results folder {results}: {reason(error)}.")
    except Mistake as mistake:
        problems.append(str(mistake))
    for source, expected in pickle.loads(data).items():
        try:
            if source.prepare(root).fingerprint != expected.fingerprint:
                raise Mistake("its copy differs from the launcher's.")
        except (Mistake, OSError) as error:
            problems.append(f"lacks {source.name}. Mount {root} there at the same path. {error}")
    return gpu_fault() if node.gpus else None, problems
