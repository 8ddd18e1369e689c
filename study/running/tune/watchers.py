"""The user's callbacks and Tune's loggers. They see each epoch, and cannot end a study."""

import functools
import gc
import io
import pickle
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
from ray import tune

from study.running.tune.loggers import make_logger
from study.running.tune.messages import Run
from study.running.tune.remote import RESERVED, as_result
from study.spec.selection import History

PASSED_ON = {"setup", *(name for name in vars(tune.Callback) if name.startswith("on_"))}


class Watchers(tune.Callback):
    def __init__(self, run: Run, connection: Connection) -> None:
        self._connection = connection
        if run.callbacks:
            pickle.loads(next(iter(run.setups.values())).snapshot).install()
        self._users: list[Any] = pickle.loads(run.callbacks) if run.callbacks else []
        self.studies: dict[str, str] = {}
        """By Tune's id of a trial."""
        self._study_of = {
            make_logger(name, setup): study
            for study, setup in run.setups.items()
            for name in run.loggers
        }
        self._loggers = list(self._study_of)
        self._faulty: list[Any] = []
        for hook in PASSED_ON - {"on_trial_result"}:
            setattr(self, hook, functools.partial(self._call, hook, [*self._loggers, *self._users]))

    def show(self, reported: History, scores: Any, result: dict[str, Any], **about: Any) -> None:
        """A result for each epoch of the batch. The evaluations' scores join the last."""
        epochs, last = dict(reported), result["epoch"]
        if scores:
            epochs[last] = scores | epochs.get(last, {})
        filled = {name: value for name, value in result.items() if name in RESERVED}
        for epoch, metrics in epochs.items():
            done = result["done"] and epoch == last
            shown = {**filled, **as_result(epoch, metrics), "done": done}
            self._call("on_trial_result", self._loggers, result=shown, **about)
            # Scores may come after their epoch. A callback expects its metrics in every result.
            whole = result | shown if epoch == last else shown
            self._call("on_trial_result", self._users, result=whole, **about)

    def finish(self) -> list[dict[str, bytes]]:
        """What the user's callbacks have gathered, since they ran as copies."""
        # This process will be killed, so nothing else would flush the files that they left open.
        for file in gc.get_objects():
            if issubclass(type(file), io.IOBase):
                with suppress(OSError, ValueError):
                    file.flush()
        return [dict(_pickled_attributes(callback)) for callback in self._users]

    def _call(self, hook: str, callbacks: list[Any], /, **about: Any) -> None:
        study = self.studies.get(about["trial"].trial_id) if "trial" in about else None
        for callback in callbacks:
            other_study = study and callback in self._loggers and self._study_of[callback] != study
            if other_study or callback in self._faulty:
                continue
            try:
                getattr(callback, hook)(**about)
            except Exception as error:
                self._faulty.append(callback)
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                note = f"{type(callback).__name__}.{hook} failed, so the study goes on without it."
                self._connection.send(("note", f"{note} {cause}"))


def _pickled_attributes(callback: object) -> Iterator[tuple[str, bytes]]:
    for name, value in vars(callback).items():
        with suppress(Exception):
            yield name, cloudpickle.dumps(value)
