"""Checks those of a task's fields that are plain data."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.base.names import names_matching, unknown_name
from onorbit.documents.document import Document, as_plain
from onorbit.documents.validation import validate
from onorbit.learning.task import Task

SOURCE = "Task"  # stands for the file in messages
_FUNCTIONS = ("reward", "succeeded", "failed", "randomize", "draw_overrides")

Names = Annotated[list[str], BeforeValidator(as_list)]
HalfWidths = NonNegativeFloat | tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]


class ActionKeys(Keys):
    mode: str
    range: tuple[float, float] | None = None
    target: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range and not self.range[0] < self.range[1]:
            raise KeyProblem("is empty", "Give the lowest value and then the highest.", ["range"])
        return self


class ReadingKeys(Keys):
    joints: Names | None = None
    frame: str | None = None
    to: str = "lvlh"
    device: str | None = None
    output: str | None = None
    fields: Annotated[Names, Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.joints, self.frame, self.device))) != 1:
            raise KeyProblem("must read one thing", "Give one of `joints`, `frame` and `device`.")
        for key, owner in (("to", "frame"), ("output", "device")):
            if key in self.model_fields_set and not getattr(self, owner):
                raise KeyProblem(f"means nothing without `{owner}`", "Remove it.", [key])
        return self


class ScatterKeys(Keys):
    position: HalfWidths = 0.0
    angle: HalfWidths = 0.0
    velocity: HalfWidths = 0.0
    angular_velocity: HalfWidths = 0.0


_Action = Annotated[ActionKeys, BeforeValidator(lambda given: {"mode": given} if isinstance(given, str) else given)]


class TaskKeys(Keys):
    scenario: Path | dict[str, Any]
    actions: dict[str, Annotated[list[_Action], BeforeValidator(as_list), Field(min_length=1)]] = Field(min_length=1)
    observations: dict[str, ReadingKeys] = Field(min_length=1)
    privileged: dict[str, ReadingKeys]
    flat: bool
    rate: PositiveFloat
    duration: PositiveFloat | None
    overrides: dict[str, Any]
    camera: str | None
    scatter: dict[str, ScatterKeys]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.privileged.keys() & self.observations.keys():
            raise KeyProblem("is also the name of an observation", "Rename one of them.", ["privileged", name])
        return self


def check(task: Task) -> TaskKeys:
    if not isinstance(task, Task):
        raise InputError(f"a {type(task).__name__} is not a task", mend="Give an `onorbit.learning.Task`.")
    for name in _FUNCTIONS:
        if not (getattr(task, name) is None or callable(getattr(task, name))):
            raise InputError("is not a function", at(name), "Give one, or leave it out.")
    given = {name: as_plain(getattr(task, name), at(name)) for name in TaskKeys.model_fields if name != "overrides"}
    return validate(TaskKeys, Document(Path(SOURCE), given | {"overrides": task.overrides}))


def at(*keys: str) -> Location:
    return Location(SOURCE, key=".".join(keys))


def matching(pattern: str, names: Iterable[str], kind: str, where: Location, suits: Callable[[str], bool]) -> list[str]:
    """Return the name itself, or else those that it matches as a glob and that suit."""
    known = list(names)
    if found := [name for name in names_matching(pattern, known) if name == pattern or suits(name)]:
        return found
    raise unknown_name(pattern, known, kind, where)
