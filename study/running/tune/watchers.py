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
            pickle.loads(run.setting.snapshot).install()
        self._users: list[Any] = pickle.loads(run.callbacks) if run.callbacks else []
        self.callbacks = [*(make_logger(name, run.setting) for name in run.loggers), *self._users]
        for hook in PASSED_ON:
            setattr(self, hook, functools.partial(self._call, hook))

    def show(self, news: News, result: dict[str, Any], **about: Any) -> None:
        """A result for each epoch of the batch. The evaluations' scores join the last."""
        epochs = dict(news.reported)
        if news.outcome and news.outcome.scores:
            epochs[result["epoch"]] = news.outcome.scores | epochs.get(result["epoch"], {})
        filled = {name: value for name, value in result.items() if name in RESERVED}
        for place, (epoch, metrics) in enumerate(epochs.items() if self.callbacks else (), 1):
            done = result["done"] and place == len(epochs)
            own = {**filled, **as_result(epoch, metrics), "done": done}
            self._call("on_trial_result", result=own, **about)

    def attributes(self) -> list[bytes | None]:
        """The user's callbacks ran as copies, and may have gathered something."""
        found: list[bytes | None] = [None] * len(self._users)
        for place, callback in enumerate(self._users):
            with suppress(Exception):
                found[place] = cloudpickle.dumps(vars(callback))
        return found

    def _call(self, hook: str, **about: Any) -> None:
        for callback in list(self.callbacks):
            try:
                getattr(callback, hook)(**about)
            except Exception as error:
                self.callbacks.remove(callback)
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                name = type(callback).__name__
                self._connection.send(
                    Note(f"{name}.{hook} failed, so the study goes on without it. {cause}")
                )
