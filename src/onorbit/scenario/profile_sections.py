"""The scenario keys of profiles. Those of an export are the arguments of the `Profile` method that makes it."""

import reprlib
from typing import Any, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from onorbit.devices.profiles.arguments import DEFAULT_TIMEOUT
from onorbit.scenario.validation import KeyProblem, Section


class ExportSection(Section):
    rate: PositiveFloat | None = None
    timeout: PositiveFloat | Literal["never"] = DEFAULT_TIMEOUT

    @field_validator("timeout", mode="wrap")
    @classmethod
    def _name_both_forms(cls, given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(given)
        except ValidationError:
            raise KeyProblem(
                f"{reprlib.repr(given)} is not a timeout", "Give a positive time in s, or `never`."
            ) from None


class LinkExportSection(ExportSection):
    from_frame: str
    to_frame: str = "world"
    relative_velocity: bool = False


class JointExportSection(ExportSection):
    joint_names: tuple[str, ...]
    ignore_joint_names: bool = False
    position_offsets: tuple[float, ...] | None = None


class ProfileSection(Section):
    """What is written for a model, wherever it is used. It may be a file of its own."""

    model: str | None = None
    prefix_device_with_name: bool | None = None
    links: dict[str, LinkExportSection] | None = None
    joints: dict[str, JointExportSection] | None = None


class ProfileEntry(ProfileSection):
    file: str | None = None
    instance: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ProfileSection.model_fields:
            if self.file is not None and getattr(self, key) is not None:
                raise KeyProblem("cannot go with `file`", "Move it into the profile's file.", [key])
        return self


class ProfileKeys(Section):
    profiles: dict[str, ProfileEntry] = Field(default_factory=dict)
