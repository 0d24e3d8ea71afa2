"""The scenario keys of standard controllers. Each type checks its own, once it has been imported."""

from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem, Keys, as_named_mapping
from onorbit.control.registry import CONTROLLERS


class ControlEntryKeys(Keys):
    model_config = ConfigDict(extra="allow")

    type: str
    """The kind of controller."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if ":" in self.type:
            raise KeyProblem("is a class of your own", "Put it under its model's `parts`.", ["type"])
        if self.type not in CONTROLLERS:
            raise KeyProblem(f"there is no controller '{self.type}'", list_choices(self.type, CONTROLLERS), ["type"])
        return self


class ScenarioControlKeys(Keys):
    control: Annotated[dict[str, ControlEntryKeys], BeforeValidator(as_named_mapping)] = Field(default_factory=dict)
    """Standard controllers, by name."""
