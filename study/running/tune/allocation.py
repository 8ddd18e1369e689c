"""What each trial asks of the cluster, and the check that its nodes can give it."""

from collections.abc import Callable

import cloudpickle

from study.planning.plan import Plan
from study.running.events import Placement
from study.running.gpus import cpus_beside_a_gpu, idle_cards
from study.running.tune.messages import Demand, Finding, Node, Note, Ready, Setting, Survey
from study.running.tune.process import RayProcess
from study.spec.errors import Mistake
from study.store.layout import probe_path


def allocate(
    ray: RayProcess, ready: Ready, plan: Plan, setting: Setting, noted: Callable[[str], None]
) -> Placement:
    cpus, gpus = plan.request.cpus, plan.request.gpus_per_trial
    demand = Demand(cpus, gpus or 0.0)
    nodes = _nodes(ray, demand, noted)
    fitting = list(filter(demand.slots, nodes))
    if not fitting:
        has = "; ".join(dict.fromkeys(f"{n.cpus:g} CPUs and {n.gpus:g} GPUs" for n in nodes))
        raise Mistake(
            f"No node has the {demand} that each trial asks for "
            f"(--cpus-per-trial, --gpus-per-trial). The nodes have: {has}."
        )
    joined = ray.address is not None
    notes: list[str] = []
    may_use_gpus = gpus != 0 and any(node.gpus for node in fitting)
    findings = _survey(ray, fitting, plan, setting) if joined or may_use_gpus else []
    if may_use_gpus:
        gpus, notes = _gpus_to_take(findings, plan, joined)
    elif any(node.gpus for node in nodes):
        notes = ["There are GPUs, but these trials take none."]
    elif joined and gpus is None:
        notes = [
            "No node with a GPU is up, so the trials run on CPUs. To insist: --gpus-per-trial 1."
        ]
    used = [finding for finding in findings if finding.node.gpus or not gpus]
    if problems := [f"Node {f.node.address} {problem}" for f in used for problem in f.problems]:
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
        dashboard=ready.dashboard,
        token_file=str(ray.token_file or ""),
    )


def _gpus_to_take(findings: list[Finding], plan: Plan, joined: bool) -> tuple[float, list[str]]:
    """With what to tell the user. A laptop whose GPU torch cannot use still has to run."""
    asked, calls = plan.request.gpus_per_trial, [plan.calls[trial] for trial in plan.graph]
    faults = [f"node {own.node.address}: {own.gpu_fault}" for own in findings if own.gpu_fault]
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


def _survey(ray: RayProcess, nodes: list[Node], plan: Plan, setting: Setting) -> list[Finding]:
    probe, files = probe_path(), plan.files
    plan.loaded.activate()
    data = cloudpickle.dumps(plan.data)
    ray.send(Survey(nodes, setting, plan.request.data_root, data, probe))
    findings: list[Finding] = ray.receive(None)
    for finding in findings:
        # A copy of the folder at the same path would take the write, and lose every result.
        if not finding.problems and not files.exists(f"{probe}/{finding.node.id}"):
            finding.problems.append(
                f"does not share the results folder. Mount {files.location} there at the same "
                "path, or give --results an s3:// address."
            )
    files.delete_folder(probe)
    return findings
