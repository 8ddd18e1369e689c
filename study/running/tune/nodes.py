"""The cluster's nodes, and the check of store and data on each."""

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.running.tune.messages import Finding, Node, Survey
from study.running.tune.remote import inspect_node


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


def survey_nodes(survey: Survey) -> list[Finding]:
    # One call to a worker, so that the space's modules do not linger in one that others reuse.
    task = ray.remote(num_cpus=0, max_calls=1)(inspect_node)
    pending = {
        node: task.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False)
        ).remote(node, survey.setting, survey.data_root, survey.data, survey.probe)
        for node in survey.nodes
    }
    findings = []
    for node, reference in pending.items():
        try:
            findings.append(ray.get(reference))
        except ray.exceptions.RayTaskError as error:
            cause = str(error.cause).strip().splitlines()[-1]
            problem = f"cannot run the study: {cause}. Install the same packages on every node."
            findings.append(Finding(node, problems=[problem]))
        except ray.exceptions.RayError:
            continue  # A node that has just died is listed as alive for a while.
    return findings
