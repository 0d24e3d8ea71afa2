"""The keys of a model's `cmgs`."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.parts.actuator_group import ACTUATOR_LIST, Direction, Name, Triple
from onorbit.parts.ranges import LARGEST, SMALLEST

MAX_SKEW = 0.01  # the cosine between the two axes: enough for axes that are typed to two decimals

Fault = Literal["stuck", "runaway", "dead"]
Size = Annotated[float, Field(ge=SMALLEST, le=LARGEST)]
Angle = Annotated[float, Field(ge=-1e6, le=1e6)]


class CmgFaultKeys(Keys):
    type: Fault
    """A stuck gimbal is locked, and a runaway turns at `rate`. A dead CMG is locked, and its rotor runs down."""
    time: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    """When it fails, in s."""
    rate: float | None = None
    """Of a runaway, in rad/s. By default it is `max_gimbal_rate`."""


class CmgKeys(Keys):
    _with_synonyms = ("link",)

    name: Name
    """What samples call it."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    position: Triple = (0.0, 0.0, 0.0)
    """In the link's frame, in m. It matters only on a beam."""
    gimbal_axis: Direction
    """In the link's frame. A positive rate turns the rotor right-handedly about it."""
    spin_axis: Direction
    """Of the rotor's momentum at a gimbal angle of 0, in the link's frame. It is square to `gimbal_axis`."""
    momentum: Size
    """Of the rotor, in N·m·s."""
    max_gimbal_rate: Annotated[float, Field(ge=SMALLEST, le=1e3)]
    """In rad/s."""
    gimbal_angle: Angle = 0.0
    """At time 0, in rad."""
    gimbal_limits: tuple[Angle, Angle] | None = None
    """The lowest and the highest angle, in rad. By default the gimbal turns without end."""
    max_gimbal_acceleration: Size | None = None
    """In rad/s². By default there is no limit."""
    gimbal_inertia: Annotated[float, Field(ge=0, le=LARGEST)] = 0.0
    """Of gimbal and rotor about `gimbal_axis`, in kg·m². It comes on top of the link's."""
    max_gimbal_torque: Size | None = None
    """Of the gimbal's motor, in N·m. It needs `gimbal_inertia`. By default there is no limit."""
    time_constant: Annotated[float, Field(ge=1e-4, le=1e3)] | None = None
    """Of the gimbal's rate loop, in s. By default 0.05 with inertia or a limit on acceleration, and else none."""
    spin_down_time: Annotated[float, Field(ge=1, le=LARGEST)] = 3600.0
    """In which a dead rotor's momentum falls to 1/e, in s. A repaired one comes back as slowly."""
    fault: CmgFaultKeys | None = None
    """How it fails at a set time."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        cosine = (
            np.dot(self.gimbal_axis, self.spin_axis) / np.linalg.norm([self.gimbal_axis, self.spin_axis], axis=1).prod()
        )
        if abs(cosine) > MAX_SKEW:
            cause = f"is at {np.degrees(np.arccos(np.clip(cosine, -1, 1))):.4g}° to `gimbal_axis`"
            raise KeyProblem(cause, "Give an axis at a right angle to it.", ["spin_axis"])
        if self.gimbal_limits:
            lowest, highest = self.gimbal_limits
            if lowest >= highest:
                raise KeyProblem("leave the gimbal no room", "Give the lowest angle first.", ["gimbal_limits"])
            if not lowest <= self.gimbal_angle <= highest:
                cause = f"do not hold the first angle, {self.gimbal_angle:g} rad"
                raise KeyProblem(cause, "Give a `gimbal_angle` between them.", ["gimbal_limits"])
        if self.max_gimbal_torque and not self.gimbal_inertia:
            raise KeyProblem("means nothing to a massless gimbal", "Add `gimbal_inertia`.", ["max_gimbal_torque"])
        if 0 < self.gimbal_inertia < SMALLEST:
            raise KeyProblem("is too small", f"Give 0, or {SMALLEST:g} or more.", ["gimbal_inertia"])
        return self


class ModelCmgKeys(Keys):
    cmgs: Annotated[tuple[CmgKeys, ...], *ACTUATOR_LIST] = ()
    """Single-gimbal control moment gyroscopes."""
