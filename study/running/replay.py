"""Running one trial again in this process, for a debugger. Nothing is stored."""

from contextlib import suppress

from study.cli import output
from study.planning.plan import make_plan
from study.planning.request import Request
from study.planning.tasks import PlannedTrial
from study.running.failures import StorageError
from study.running.worker import Worker, kept_weights, scores_from
from study.spec import torch_state
from study.spec.errors import Mistake, unknown
from study.spec.selection import History
from study.spec.trial import CutShort
from study.spec.wording import count
from study.store.catalog import Catalog
from study.store.layout import open_results


def replay(spaces: list[str], trial_id: str, request: Request) -> int:
    """Returns 0, or 1 if the numbers differ from the stored ones. The trial's errors propagate."""
    planned, files = _find(spaces, trial_id, request), open_results(request.results)
    catalog = Catalog(files, planned.id)
    stored = catalog.result(planned.id, planned.selection)
    on_gpu = stored.device.startswith("cuda") if stored else request.gpus_per_trial != 0
    device = "cuda" if on_gpu and torch_state.cuda_works() else "cpu"
    threads = stored.threads if stored else request.threads
    worker = Worker(files, device, threads, None)

    output.say(f"Replaying {planned.label} on {device} with {count(threads, 'thread')}.")
    trial, train = worker.call(planned, None, _stage_weights(planned, worker))
    with suppress(CutShort):
        train()
    for epoch, metrics in trial.output.history.items():
        output.say(f"epoch {epoch}: " + "  ".join(f"{k} {v:.6g}" for k, v in metrics.items()))
    same = stored is not None and _same(trial.output.history, catalog.history(stored))

    epoch, weights = trial.output.weights_epoch or 0, trial.output.weights
    for step, task in planned.evaluations.items() if weights else ():
        scores = scores_from(worker.call(planned, step, weights)[1]())
        output.say(f"{task.name}: " + "  ".join(f"{k} {v:.6g}".strip() for k, v in scores.items()))
        if stored and (score := catalog.score(stored, step, planned.selection)):
            same &= _same({epoch: scores}, catalog.history(score))

    if stored is None:
        output.say("There is no stored result to compare with.")
        return 0
    if same:
        output.say("These are the stored numbers, value for value.")
        return 0
    code = "the same" if stored.code == planned.training.code else "other"
    output.problem(f"These differ from the stored numbers, made by {code} code on {stored.device}.")
    return 1


def _find(spaces: list[str], trial_id: str, request: Request) -> PlannedTrial:
    """The trial whose id starts so. Its space is left loaded."""
    known: list[str] = []
    for space in spaces:
        trials = make_plan(space, request).planner.trials
        matches = [trial for key, trial in trials.items() if key.startswith(trial_id)]
        if len(matches) == 1:
            return matches[0]
        known += trials
    raise Mistake(f"{unknown('trial', trial_id, known)} Give the flags that it was launched with.")


def _stage_weights(planned: PlannedTrial, worker: Worker) -> bytes | None:
    if (stage := planned.start) is None:
        return None
    catalog = Catalog(worker.files, stage.trial)
    try:
        return kept_weights(catalog, stage.trial, stage.selection, "The stage")[2]
    except (StorageError, LookupError):
        raise Mistake(
            f"The trial starts from {stage.name!r}, whose weights are not stored."
        ) from None


def _same(ours: History, stored: History) -> bool:
    def spelled(history: History) -> dict[tuple[int, str], str]:
        # As text, so that NaN equals NaN.
        return {(epoch, k): repr(v) for epoch in history for k, v in history[epoch].items()}

    return spelled(ours) == spelled(stored)
