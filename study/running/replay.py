"""Running one trial again in this process, for a debugger. Nothing is stored."""

from collections.abc import Callable
from contextlib import suppress

from study.planning.plan import Plan
from study.running.calling import Caller, kept_weights, scores_from
from study.running.gpus import gpu_fault
from study.running.surroundings import as_a_script_of_its_own
from study.spec.errors import Mistake, unknown
from study.spec.selection import History
from study.spec.trial import CutShort, Output
from study.spec.wording import count
from study.store.records import Record
from study.store.tasks import Task, study_graph

Say = Callable[[str], None]


def replay(plans: list[Plan], trial: str, say: Say) -> str | None:
    """How its numbers differ from the stored ones, if they do. The trial's errors propagate."""
    plan, (training, *evaluations) = _find(plans, trial)
    output, same = _train(plan, training, say)
    for task in evaluations if output.weights else ():
        calling = _caller(plan, training).calling(task, plan.calls[task.key], output.weights)
        with calling as (_, evaluate):
            scores = scores_from(evaluate())
        say(f"{task.name}: {_listed(scores)}")
        same &= _same(plan, task, {output.weights_epoch or 0: scores})
    if (stored := _stored(plan, training)) is None:
        say("There is no stored result to compare with.")
    elif same:
        say("These are the stored numbers, value for value.")
    else:
        code = "other" if training.key in plan.outdated.records else "the same"
        return f"These differ from the stored numbers, made by {code} code on {stored.device}."
    return None


def _find(plans: list[Plan], start_of_id: str) -> tuple[Plan, list[Task]]:
    known: list[str] = []
    for plan in plans:
        plan.read_store()
        graph = study_graph(plan.manifest)
        if len(matches := [key for key in graph if key.startswith(start_of_id)]) == 1:
            plan.loaded.activate()
            return plan, graph[matches[0]]
        known += graph
    raise Mistake(
        f"{unknown('trial', start_of_id, known)} Give the flags that it was launched with."
    )


def _train(plan: Plan, task: Task, say: Say) -> tuple[Output, bool]:
    """A stage whose weights are not stored is replayed first."""
    start, same = None, True
    if (stage := task.after) and plan.states.has_weights(stage):
        start = kept_weights(plan.states.catalog, stage, plan.states.stored(stage))[2]
    elif stage:
        before, same = _train(plan, stage, say)
        if (start := before.weights) is None:
            raise Mistake(f"The trial starts from {stage.name!r}, which reports no weights.")
    caller = _caller(plan, task)
    say(f"Replaying {task.label} on {caller.device} with {count(caller.threads, 'thread')}.")
    calling = caller.calling(task, plan.calls[task.key], start)
    with as_a_script_of_its_own(None), calling as (trial, train), suppress(CutShort):
        train()
    for epoch, metrics in trial.output.history.items():
        say(f"epoch {epoch}: {_listed(metrics)}")
    return trial.output, same and _same(plan, task, trial.output.history)


def _caller(plan: Plan, training: Task) -> Caller:
    """A caller on the kind of device, and with the threads, that made the stored result."""
    stored, request = _stored(plan, training), plan.request
    on_gpu = stored.device.startswith("cuda") if stored else request.gpus_per_trial != 0
    device = "cuda" if on_gpu and not gpu_fault() else "cpu"
    threads = stored.threads if stored else request.threads
    return Caller(plan.files, plan.loaded.snapshot, device, threads, is_launcher=True)


def _stored(plan: Plan, task: Task) -> Record | None:
    """The stored result, or after an edit the one from before: that shows if the edit matters."""
    return plan.states.stored(task) or plan.outdated.records.get(task.key)


def _listed(metrics: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:.6g}".strip() for name, value in metrics.items())


def _same(plan: Plan, task: Task, ours: History) -> bool:
    """Whether no stored number differs. A stopped trial is compared on the epochs that it had."""
    if (record := _stored(plan, task)) is None:
        return True
    stored = plan.states.catalog.history(record)

    def spelled(history: History) -> dict[tuple[int, str], str]:
        # As text, so that NaN equals NaN.
        epochs = stored.keys() & history if task.stopped else history
        return {(epoch, k): repr(v) for epoch in epochs for k, v in history[epoch].items()}

    return spelled(ours) == spelled(stored)
