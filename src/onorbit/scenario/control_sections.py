"""The scenario keys of standard controllers. Each type checks its own, once it has been imported."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from onorbit.base.errors import list_choices
from onorbit.control.standard.registry import CONTROLLERS
from onorbit.scenario.validation import KeyProblem, Section


class ControlEntry(Section):
    model_config = ConfigDict(extra="allow")

    type: str

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.type not in CONTROLLERS:
            raise KeyProblem(f"there is no controller '{self.type}'", list_choices(self.type, CONTROLLERS), ["type"])
        return self


class ControlKeys(Section):
    control: dict[str, ControlEntry] = Field(default_factory=dict)
