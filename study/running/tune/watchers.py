"""The user's callbacks and Tune's loggers. They see each epoch, and cannot end a study."""

import functools
import pickle
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
from ray import tune

from study.running.tune.loggers import make_logger
from study.running.tune.messages import News, Note, Run
from study.running.tune.remote import RESERVED, as_result

PASSED_ON = (
    "setup",
    "on_step_begin",
    "on_step_end",
    "on_trial_start",
    "on_trial_complete",
    "on_trial_error",
    "on_experiment_end",
)


class Watchers(tune.Callback):
    def __init__(self, run: Run, connection: Connection) -> None:
        self._connection = connection
        if run.callbacks:
            pickle.loads(next(iter(run.settings.values())).snapshot).install()
        self._users: list[Any] = pickle.loads(run.callbacks) if run.callbacks else []
        self.studies: dict[str, str] = {}
        """By Tune's id of a trial."""
        self._study_of = {
            make_logger(name, own): study
            for study, own in run.settings.items()
            for name in run.loggers
        }
        self._loggers = list(self._study_of)
        self._faulty: list[Any] = []
        for hook in PASSED_ON:
            setattr(self, hook, functools.partial(self._call, hook, [*self._loggers, *self._users]))

    def show(self, news: News, result: dict[str, Any], **about: Any) -> None:
        """A result for each epoch of the batch. The evaluations' scores join the last."""
        epochs, last = dict(news.reported), result["epoch"]
        if news.outcome and news.outcome.scores:
            epochs[last] = news.outcome.scores | epochs.get(last, {})
        filled = {name: value for name, value in result.items() if name in RESERVED}
        for epoch, metrics in epochs.items():
            own = {**filled, **as_result(epoch, metrics), "done": result["done"] and epoch == last}
            self._call("on_trial_result", self._loggers, result=own, **about)
            # Scores may come after their epoch. A callback expects its metrics in every result.
            whole = result | own if epoch == last else own
            self._call("on_trial_result", self._users, result=whole, **about)

    def attributes(self) -> list[bytes | None]:
        """The user's callbacks ran as copies, and may have gathered something."""
        found: list[bytes | None] = [None] * len(self._users)
        for place, callback in enumerate(self._users):
            with suppress(Exception):
                found[place] = cloudpickle.dumps(vars(callback))
        return found

    def _call(self, hook: str, callbacks: list[Any], /, **about: Any) -> None:
        study = self.studies.get(about["trial"].trial_id) if "trial" in about else None
        for callback in (own for own in callbacks if own not in self._faulty):
            if study and callback in self._loggers and self._study_of[callback] != study:
                continue
            try:
                getattr(callback, hook)(**about)
            except Exception as error:
                self._faulty.append(callback)
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                name = type(callback).__name__
                self._connection.send(
                    Note(f"{name}.{hook} failed, so the study goes on without it. {cause}")
                )
