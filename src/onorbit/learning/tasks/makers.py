"""Gymnasium's entry points for a ready task. Their keywords replace the task's fields."""

import dataclasses
import inspect
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.learning.env import ScenarioEnv
from onorbit.learning.task import Task
from onorbit.learning.vector_env import ScenarioVectorEnv


class Maker:
    def __init__(self, kind: type[ScenarioEnv] | type[ScenarioVectorEnv], task: Task) -> None:
        self._kind, self._task, self.metadata = kind, task, kind.metadata

    def __call__(self, **keywords: Any) -> Any:
        own, fields = list(inspect.signature(self._kind).parameters)[1:], vars(self._task)
        for name in keywords.keys() - {*own, *fields}:
            raise InputError(f"there is no keyword '{name}'", mend=list_choices(name, [*own, *fields]))
        changes = {name: keywords.pop(name) for name in fields if name in keywords}
        return self._kind(dataclasses.replace(self._task, **changes), **keywords)


def makers(task: Task) -> tuple[Maker, Maker]:
    return Maker(ScenarioEnv, task), Maker(ScenarioVectorEnv, task)
