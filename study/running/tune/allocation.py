"""What each trial asks of the cluster, and the check that its nodes can give it."""

import cloudpickle

from study.planning.plan import Plan
from study.running.events import Placement
from study.running.tune.messages import Finding, Node, Ready, Setting, Survey
from study.running.tune.process import RayProcess
from study.spec.errors import Mistake
from study.store.layout import probe_path


def allocate(ray: RayProcess, ready: Ready, plan: Plan, setting: Setting) -> Placement:
    nodes, cpus, gpus = ready.nodes, plan.request.cpus_per_trial, plan.request.gpus_per_trial
    fitting = [node for node in nodes if _slots(node, cpus, gpus or 0.0)]
    if not fitting:
        has = "; ".join(dict.fromkeys(f"{n.cpus:g} CPUs and {n.gpus:g} GPUs" for n in nodes))
        raise Mistake(
            f"No node has the {cpus:g} CPUs and {gpus or 0:g} GPUs that each trial asks for "
            f"(--cpus-per-trial, --gpus-per-trial). The nodes have: {has}."
        )
    may_use_gpus = gpus is None and any(node.gpus for node in fitting)
    if ray.address is not None or may_use_gpus:
        findings = _survey(ray, fitting, plan, setting)
        with_gpus = [finding for finding in findings if finding.node.gpus]
        if gpus is None and with_gpus and all(finding.cuda_works for finding in with_gpus):
            gpus = max(plan.calls[trial].cost.gpus for trial in plan.graph)
            findings = with_gpus
        problems = [f"Node {f.node.address} {problem}" for f in findings for problem in f.problems]
        if problems:
            raise Mistake("\n".join(dict.fromkeys(problems)))
    slots = sum(_slots(node, cpus, gpus or 0.0) for node in fitting)
    return Placement(
        cpus,
        gpus or 0.0,
        max(1, slots),
        nodes=None if ray.address is None else len(nodes),
        idle_gpus=not gpus and any(node.gpus for node in nodes),
        dashboard=ready.dashboard,
        token_file=str(ray.token_file or ""),
    )


def _slots(node: Node, cpus: float, gpus: float) -> int:
    by_cpus = int(node.cpus / cpus + 1e-9)
    if not gpus:
        return by_cpus
    # A share cannot span two cards.
    by_gpus = int(node.gpus) * int(1 / gpus + 1e-9) if gpus < 1 else int(node.gpus // gpus)
    return min(by_cpus, by_gpus)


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
