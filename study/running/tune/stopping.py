"""Early stopping: a job that pauses after each epoch, and the scheduler that judges it."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from types import SimpleNamespace
from typing import Any, Generic, TypeVar

from ray.tune.schedulers import ASHAScheduler

from study.planning.tasks import Contest
from study.spec.selection import Curve, History

Result = TypeVar("Result")
# ASHA stops every trial here, and ours end by themselves.
BEYOND_ANY_EPOCH = 10**9


class PausingJob(Generic[Result]):
    """Runs in a thread, because a Tune step must return before the scheduler hears of it."""

    def __init__(self, run: Callable[[Callable[[History], bool]], Result]) -> None:
        self.halted = False
        self._run = run
        self._news: queue.SimpleQueue[History | Future[Result]] = queue.SimpleQueue()
        self._go = threading.Semaphore(0)
        threading.Thread(target=self._work, daemon=True).start()

    def advance(self) -> History | Future[Result]:
        """The history after one more epoch, or at the end the job's result."""
        self._go.release()
        return self._news.get()

    def _work(self) -> None:
        self._go.acquire()
        ended: Future[Result] = Future()
        try:
            ended.set_result(self._run(self._goes_on))
        except BaseException as error:
            ended.set_exception(error)
        self._news.put(ended)

    def _goes_on(self, history: History) -> bool:
        self._news.put(history)
        self._go.acquire()
        return not self.halted


class Referee:
    """One ASHA for each search. Tune keeps no scheduler's state, so stored curves are replayed."""

    def __init__(self) -> None:
        self._schedulers: dict[str, ASHAScheduler] = {}
        self._judged: dict[tuple[str, str], tuple[int, bool]] = {}

    def stops(self, trial: str, curve: Curve, contest: Contest) -> bool:
        if contest.search not in self._schedulers:
            self._schedulers[contest.search] = ASHAScheduler(
                time_attr="epoch",
                metric="objective",
                mode="max" if contest.sign > 0 else "min",
                max_t=BEYOND_ANY_EPOCH,
                grace_period=contest.rule.after,
                reduction_factor=contest.rule.factor,
            )
        for rival, stored in contest.rivals.items():
            self._feed(contest.search, rival, stored)
        return self._feed(contest.search, trial, curve)

    def _feed(self, search: str, trial: str, curve: Curve) -> bool:
        """Each epoch counts once, however often a resumed trial repeats it."""
        scheduler: Any = self._schedulers[search]
        # ASHA asks nothing of a trial but its id, which for us must outlive a launch.
        named = SimpleNamespace(trial_id=trial)
        if (search, trial) not in self._judged:
            scheduler.on_trial_add(None, named)
        last, stop = self._judged.get((search, trial), (0, False))
        for epoch, value in curve:
            if epoch > last:
                decision = scheduler.on_trial_result(
                    None, named, {"epoch": epoch, "objective": value}
                )
                last, stop = epoch, stop or decision == scheduler.STOP
        self._judged[search, trial] = (last, stop)
        return stop
