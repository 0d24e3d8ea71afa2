"""The keys of a model's `thrusters` and `faults`."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.base.keys import KeyProblem, Keys, Positive, for_each_axis
from onorbit.parts.actuator_group import ACTUATOR_LIST, MAX_PARTS, Direction, Name, Triple
from onorbit.parts.thrusters.propeller_keys import RotorKeys, ThrustKeys


def _rocket_by_default(given: Any) -> Any:
    return {"type": "rocket", **given} if isinstance(given, dict) else given


class ThrusterKeys(Keys):
    """One whose name, or pattern, matches thrusters of the model's file changes only what it gives."""

    _with_synonyms = ("link",)

    name: Name
    """Its own, or the name or pattern of those in the model's file that this entry changes."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    position: Triple | None = None
    """In m, in the link's frame. By default it is the origin."""
    direction: Direction | None = None
    """Of the force on the link, in the link's frame. A new thruster needs it."""
    watchdog: PositiveFloat | None = None
    """The time with no command, in s, after which the setpoint is 0. By default a command holds."""


class PlumeKeys(Keys):
    gamma: Annotated[float, Field(ge=1.001, le=2)]
    """The exhaust's ratio of specific heats. The nearer it is to 1, the narrower the plume."""
    limit_angle: Annotated[float, Field(ge=0.001)]
    """The angle from the plume's axis beyond which there is no gas, in rad, up to π."""
    specular: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of the gas that a surface reflects as a mirror would."""
    diffuse: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share that a surface scatters by the cosine law, at the speed with which it came."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.limit_angle > round(math.pi, 3):  # π may be written short
            raise KeyProblem("is more than π", "Give it in radians, or as `!degrees 70`.", ["limit_angle"])
        if self.specular + self.diffuse > 1 + 1e-12:
            raise KeyProblem("reflects more gas than arrives", "Keep `specular` and `diffuse` to a sum of 1 or less.")
        return self


class JetKeys(Keys):
    pwm_frequency: PositiveFloat | None = None
    """In Hz. With it the rocket is on-off; by default it is throttled."""
    min_impulse: NonNegativeFloat | None = None
    """The smallest pulse that is fired, in N·s. By default any is."""
    rise_time: NonNegativeFloat | None = None
    """The time to 90 % of a change in thrust, in s. By default it changes at once."""
    specific_impulse: PositiveFloat | None = None
    """In s. It is needed with a tank."""
    tank: str | None = None
    """The name of the tank that it draws on. By default it is the model's only one, if there is one."""
    plume: PlumeKeys | None = None
    """How its exhaust spreads, so that it pushes on what it strikes. By default it strikes nothing."""


class RocketKeys(JetKeys, ThrusterKeys):
    type: Literal["rocket"] = "rocket"
    """A jet whose setpoint, from 0 to 1, is its throttle or duty."""
    max_thrust: PositiveFloat | None = None
    """In N. A new rocket needs it."""


class LayoutKeys(JetKeys):
    type: Literal["corners", "quads", "pairs"]
    """24 rockets at the corners of a box, 16 in four pods round its x axis, or 12 in a pair on each face."""
    size: Annotated[tuple[Positive, Positive, Positive], BeforeValidator(for_each_axis)]
    """The box's edge, or its three, in m."""
    center: Triple = (0.0, 0.0, 0.0)
    """Of the box, in m, in the link's frame."""
    link: str | None = None
    """The link that carries them. By default it is the root link."""
    max_thrust: PositiveFloat
    """Of each, in N."""


class PropellerKeys(ThrusterKeys):
    type: Literal["propeller"]
    """A rotor in air or water, whose setpoint runs from −1 to 1."""
    diameter: PositiveFloat | None = None
    """In m. A new propeller needs it."""
    max_input: PositiveFloat | None = None
    """The rotor's input at setpoint 1: in rad/s, N·m or V, as its type says. A new propeller needs it."""
    rotor: Annotated[RotorKeys, Field(discriminator="type")] | None = None
    """How the speed follows the input. By default it does so at once."""
    thrust: Annotated[ThrustKeys, Field(discriminator="type")] | None = None
    """How the thrust follows the speed. A new propeller needs it."""
    right_handed: bool | None = None
    """Whether a positive speed pushes along `direction`, as it does by default."""
    inverted: bool | None = None
    """Whether the setpoint is negated. By default it is not."""


class FaultKeys(Keys):
    thruster: str
    """The name of the one that fails."""
    type: Literal["stuck", "dead"]
    """A stuck thruster stays at `setpoint`, and a dead one is off."""
    time: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    """When it fails, in s."""
    setpoint: float | None = None
    """At which it sticks. By default it is full."""


AnyThruster = Annotated[RocketKeys | PropellerKeys, Field(discriminator="type"), BeforeValidator(_rocket_by_default)]


class ModelThrusterKeys(Keys):
    thruster_layout: LayoutKeys | None = None
    """Equal rockets that push and turn it every way. `thrusters` may change them, as it may those of a file."""
    thrusters: Annotated[tuple[AnyThruster, ...], *ACTUATOR_LIST] = ()
    """Rockets and propellers to add, or changes to those of the model's file."""
    faults: Annotated[tuple[FaultKeys, ...], Field(max_length=MAX_PARTS)] = ()
    """Thrusters that stick or die at a set time."""
