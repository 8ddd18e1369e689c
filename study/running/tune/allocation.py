"""What each trial asks of the cluster, and the check that its nodes can give it."""

from collections.abc import Callable

import cloudpickle

from study.planning.plan import Plan
from study.running.events import Placement
from study.running.gpus import cpus_beside_a_gpu, idle_cards
from study.running.tune.messages import Demand, Node, NodeReport, Note, Survey, WorkerSetup
from study.running.tune.process import RayProcess
from study.spec.errors import Mistake
from study.store.layout import probe_path


def allocate(
    ray: RayProcess, plan: Plan, setup: WorkerSetup, noted: Callable[[str], None]
) -> Placement:
    cpus, gpus = plan.request.cpus, plan.request.gpus_per_trial
    demand = Demand(cpus, gpus or 0.0)
    nodes = _nodes(ray, demand, noted)
    fitting = list(filter(demand.slots, nodes))
    if not fitting:
        has = "; ".join(dict.fromkeys(str(Demand(node.cpus, node.gpus)) for node in nodes))
        raise Mistake(
            f"No node has the {demand} that each trial asks for "
            f"(--cpus-per-trial, --gpus-per-trial). The nodes have: {has}."
        )
    joined = ray.address is not None
    notes: list[str] = []
    may_use_gpus = gpus != 0 and any(node.gpus for node in fitting)
    reports = _survey(ray, fitting, plan, setup) if joined or may_use_gpus else []
    if may_use_gpus:
        gpus, notes = _gpus_to_take(reports, plan, joined)
    elif any(node.gpus for node in nodes):
        notes = ["There are GPUs, but these trials take none."]
    elif joined and gpus is None:
        notes = [
            "No node with a GPU is up, so the trials run on CPUs. To insist: --gpus-per-trial 1."
        ]
    used = [report for report in reports if report.node.gpus or not gpus]
    if problems := [f"Node {r.node.address} {problem}" for r in used for problem in r.problems]:
        raise Mistake("\n".join(dict.fromkeys(problems)))
    if gpus:
        shares = [node.cpus * min(1, gpus / node.gpus) for node in fitting if node.gpus]
        cpus = cpus_beside_a_gpu(plan, min(shares, default=1))
    return Placement(
        cpus,
        gpus or 0.0,
        max(1, sum(map(Demand(cpus, gpus or 0.0).slots, fitting))),
        nodes=len(nodes) if joined else None,
        notes=(*notes, *idle_cards(plan)),
        dashboard=ray.dashboard,
        token_file=str(ray.token_file or ""),
    )


def _gpus_to_take(reports: list[NodeReport], plan: Plan, joined: bool) -> tuple[float, list[str]]:
    """With what to tell the user. A laptop whose GPU torch cannot use still has to run."""
    asked, calls = plan.request.gpus_per_trial, [plan.calls[trial] for trial in plan.graph]
    faults = [f"node {r.node.address}: {r.gpu_fault}" for r in reports if r.gpu_fault]
    if not faults:
        return asked or max(call.cost.gpus for call in calls), []
    unusable = f"Torch cannot use the GPU of {'; '.join(dict.fromkeys(faults))}."
    if (asked or joined) and any(call.uses_torch for call in calls):
        raise Mistake(f"{unusable} Repair or remove the node, or give --gpus-per-trial 0.")
    return (asked, [unusable]) if asked else (0.0, [f"{unusable} The trials run on CPUs."])


def _nodes(ray: RayProcess, demand: Demand, noted: Callable[[str], None]) -> list[Node]:
    ray.send(demand)
    while isinstance(answer := ray.receive(None), Note):
        noted(answer.text)
    return answer


def _survey(ray: RayProcess, nodes: list[Node], plan: Plan, setup: WorkerSetup) -> list[NodeReport]:
    probe, files = probe_path(), plan.files
    plan.loaded.activate()
    data = cloudpickle.dumps(plan.data)
    ray.send(Survey(nodes, setup, plan.request.data_root, data, probe))
    reports: list[NodeReport] = ray.receive(None)
    for report in reports:
        # A copy of the folder at the same path would take the write, and lose every result.
        if not report.problems and not files.exists(f"{probe}/{report.node.id}"):
            report.problems.append(
                f"does not share the results folder. Mount {files.location} there at the same "
                "path, or give --results an s3:// address."
            )
    files.delete_folder(probe)
    return reports
