"""What each trial asks of the cluster, and the check that its nodes can give it."""

from collections.abc import Callable

import cloudpickle

from study.planning.plan import Plan
from study.running.events import Placement
from study.running.gpus import cpus_beside_a_gpu, idle_cards
from study.running.tune.messages import Demand, Node, WorkerSetup
from study.running.tune.process import RayProcess
from study.spec.errors import Mistake
from study.store.layout import probe_path


def allocate(
    ray: RayProcess, plan: Plan, setup: WorkerSetup, noted: Callable[[str], None]
) -> Placement:
    cpus, gpus = plan.request.cpus, plan.request.gpus_per_trial
    demand, joined = Demand(cpus, gpus), ray.address is not None
    plan.loaded.activate()
    plan.files.write(probe := probe_path(), b"probe")
    try:
        survey = (setup, plan.request.data_root, cloudpickle.dumps(plan.data), probe)
        ray.send("survey", demand, survey, joined)
        while isinstance(nodes := ray.receive(), str):
            noted(nodes)
    finally:
        plan.files.delete(probe)
    fitting = list(filter(demand.slots, nodes))
    if not fitting:
        has = "; ".join(dict.fromkeys(str(Demand(node.cpus, node.gpus)) for node in nodes))
        raise Mistake(
            f"No node has the {demand} that each trial asks for "
            f"(--cpus-per-trial, --gpus-per-trial). The nodes have: {has}."
        )
    notes: list[str] = []
    if gpus != 0 and any(node.gpus for node in fitting):
        gpus, notes = _gpus_to_take(fitting, plan, joined)
    elif any(node.gpus for node in nodes):
        notes = ["There are GPUs, but these trials take none."]
    elif joined and gpus is None:
        notes = [
            "No node with a GPU is up, so the trials run on CPUs. To insist: --gpus-per-trial 1."
        ]
    used = [node for node in fitting if node.gpus or not gpus]
    if problems := [f"Node {node.address} {problem}" for node in used for problem in node.problems]:
        raise Mistake("\n".join(dict.fromkeys(problems)))
    if gpus:
        shares = [node.cpus * min(1, gpus / node.gpus) for node in fitting if node.gpus]
        cpus = cpus_beside_a_gpu(plan, min(shares, default=1))
    return Placement(
        cpus,
        gpus or 0.0,
        max(1, sum(map(Demand(cpus, gpus).slots, fitting))),
        nodes=len(nodes) if joined else None,
        notes=(*notes, *idle_cards(plan)),
        dashboard=ray.dashboard,
        token_file=str(ray.token_file or ""),
    )


def _gpus_to_take(nodes: list[Node], plan: Plan, joined: bool) -> tuple[float, list[str]]:
    """With what to tell the user. A laptop whose GPU torch cannot use still has to run."""
    asked, calls = plan.request.gpus_per_trial, [plan.calls[trial] for trial in plan.graph]
    faults = [f"node {node.address}: {node.gpu_fault}" for node in nodes if node.gpu_fault]
    if not faults:
        return asked or max(call.cost.gpus for call in calls), []
    unusable = f"Torch cannot use the GPU of {'; '.join(dict.fromkeys(faults))}."
    if (asked or joined) and any(call.uses_torch for call in calls):
        raise Mistake(f"{unusable} Repair or remove the node, or give --gpus-per-trial 0.")
    return (asked, [unusable]) if asked else (0.0, [f"{unusable} The trials run on CPUs."])
