"""The cluster's nodes, and the check of store and data on each."""

import pickle

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.running.gpus import gpu_fault
from study.running.tune.messages import Node, NodeReport, Survey
from study.spec.errors import Mistake
from study.store.files import Files
from study.store.layout import FORMAT_FILE, reason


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


def survey_nodes(survey: Survey) -> list[NodeReport]:
    # One call to a worker, so that the space's modules do not linger in one that others reuse.
    task = ray.remote(num_cpus=0, max_calls=1)(_inspect)
    pending = {
        node: task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False),
            # Decoding uses torch's threads, of which Ray would leave a task with no CPU just one.
            runtime_env={"env_vars": {"OMP_NUM_THREADS": str(max(1, int(node.cpus)))}},
        ).remote(node, survey)
        for node in survey.nodes
    }
    reports = []
    for node, reference in pending.items():
        try:
            reports.append(ray.get(reference))
        except ray.exceptions.RayTaskError as error:
            cause = str(error.cause).strip().splitlines()[-1]
            problem = f"cannot run the study: {cause}. Install the same packages on every node."
            reports.append(NodeReport(node, problems=[problem]))
        except ray.exceptions.RayError:
            continue  # A node that has just died is listed as alive for a while.
    return reports


def _inspect(node: Node, survey: Survey) -> NodeReport:
    """Write the probe for the launcher to find, and prepare the data as the launcher did."""
    problems, results, root = [], survey.setup.results, survey.data_root
    pickle.loads(survey.setup.snapshot).install()
    try:
        if (files := Files(results)).exists(FORMAT_FILE):
            files.write(f"{survey.probe}/{node.id}", b"probe")
    except OSError as error:
        problems.append(f"cannot write to the results folder {results}: {reason(error)}.")
    except Mistake as mistake:
        problems.append(str(mistake))
    for source, expected in pickle.loads(survey.data).items():
        try:
            if source.prepare(root).fingerprint != expected.fingerprint:
                raise Mistake("its copy differs from the launcher's.")
        except (Mistake, OSError) as error:
            problems.append(f"lacks {source.name}. Mount {root} there at the same path. {error}")
    return NodeReport(node, gpu_fault() if node.gpus else None, problems)
