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

from onorbit.base.keys import KeyProblem, Keys
from onorbit.devices.profiles.frame_devices import Axes, WrenchPoint
from onorbit.parts.arguments import DEFAULT_TIMEOUT


class ExportKeys(Keys):
    rate: PositiveFloat | None = None
    """Of its topics, in Hz. By default it is the recording's."""
    timeout: PositiveFloat | Literal["never"] = DEFAULT_TIMEOUT
    """How long a command holds, in s, or `never`."""

    @field_validator("timeout", mode="wrap")
    @classmethod
    def _name_both_forms(cls, given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(given)
        except ValidationError:
            raise KeyProblem(
                f"{reprlib.repr(given)} is not a timeout", "Give a positive time in s, or `never`."
            ) from None


class LinkExportKeys(ExportKeys):
    from_frame: str
    """The frame whose motion is reported, and at which a wrench acts."""
    to_frame: str = "world"
    """The frame that it is measured against: world, lvlh, eci or one of a model."""
    relative_velocity: bool = False
    """Report the true rates of the relative pose. Otherwise `to_frame` counts as fixed."""
    axes: Axes = "to_frame"
    """Of the rates. With `rock`, all but the linear velocity are in the axes of `from_frame`."""
    wrench_at: WrenchPoint = "origin"
    """Where a force acts: at the origin of `from_frame`, or as in Rock at the link's centre of mass."""


class JointExportKeys(ExportKeys):
    joint_names: tuple[str, ...]
    """The joints, in the order of samples and commands."""
    ignore_joint_names: bool = False
    """Take commands by their order alone. Otherwise each must name the joints."""
    position_offsets: tuple[float, ...] | None = None
    """In rad or m, added to reported positions and taken from commanded ones. By default zeros."""


class ProfileKeys(Keys):
    """What is written for a model, wherever it is used. It may be a file of its own."""

    model: str | None = None
    """What the profile calls its model, with or without model://."""
    prefix_device_with_name: bool | None = None
    """Whether devices' names begin with the model's, as they do by default."""
    links: dict[str, LinkExportKeys] | None = None
    """Devices that each report one frame against another, by name."""
    joints: dict[str, JointExportKeys] | None = None
    """Devices that each read and command an ordered set of joints, by name."""


class ProfileEntryKeys(ProfileKeys):
    file: str | None = None
    """A YAML file that holds the profile's keys, apart from `instance`."""
    instance: str | None = None
    """The scoped name of the model or submodel in the scene. By default it is found from `model`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ProfileKeys.model_fields:
            if self.file is not None and getattr(self, key) is not None:
                raise KeyProblem("cannot go with `file`", "Move it into the profile's file.", [key])
        return self


class ScenarioProfileKeys(Keys):
    profiles: dict[str, ProfileEntryKeys] = Field(default_factory=dict)
    """Sets of devices whose names hold wherever their model is placed, by name."""
