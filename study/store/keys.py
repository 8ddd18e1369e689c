"""The key of a task: a trial's training, or one of its evaluations."""

from typing import Any

from pydantic_core import CoreSchema, core_schema


class TaskKey(str):
    """`<trial>` or `<trial>/<evaluation>`, which is also the task's folder.

    It is text, so a trial's id finds whatever is filed under its training's key.
    """

    __slots__ = ()

    @classmethod
    def of(cls, trial: str, evaluation: str) -> "TaskKey":
        return cls(f"{trial}/{evaluation}")

    @property
    def trial(self) -> str:
        return self.split("/")[0]

    @property
    def evaluation(self) -> str:
        return self.partition("/")[2]

    @property
    def trains(self) -> bool:
        return "/" not in self

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())
