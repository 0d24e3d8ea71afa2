"""The keys of a model's `thrusters` and `faults`."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.base.keys import KeyProblem, Keys, Positive, for_each_axis
from onorbit.parts.actuator_group import ACTUATOR_LIST, MAX_PARTS, Direction, Name, Triple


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


class ZeroOrderKeys(Keys):
    type: Literal["zero_order"] = "zero_order"
    """The rotor's speed is its input, at once."""


class FirstOrderKeys(Keys):
    type: Literal["first_order"]
    """The rotor's speed follows its input with a lag."""
    time_constant: NonNegativeFloat
    """Of that lag, in s."""


class YoergerKeys(Keys):
    type: Literal["yoerger"]
    """The input u is a torque, and the speed ω in rad/s has the rate beta·u − alpha·ω|ω|."""
    alpha: PositiveFloat
    """Of the quadratic loss, in 1/rad."""
    beta: PositiveFloat
    """The acceleration for a unit of input, in rad/s²."""


class BessaKeys(Keys):
    type: Literal["bessa"]
    """The input u is a voltage, and the rotor's torque is u·kt/rm − kv1·ω − kv2·ω|ω|."""
    jmsp: PositiveFloat
    """The inertia of motor, shaft and propeller, in kg·m²."""
    kv1: NonNegativeFloat
    """The linear loss, in N·m per rad/s."""
    kv2: NonNegativeFloat
    """The quadratic loss, in N·m per (rad/s)²."""
    kt: PositiveFloat
    """The motor's torque constant, in N·m/A."""
    rm: PositiveFloat
    """The resistance of its winding, in Ω."""


class MechanicalPiKeys(Keys):
    type: Literal["mechanical_pi"]
    """A PI loop holds the speed to the input, against the fluid's torque."""
    inertia: PositiveFloat
    """Of the rotor, in kg·m²."""
    kp: PositiveFloat
    """In N·m for each rad/s of error."""
    ki: NonNegativeFloat
    """In N·m for each rad of integrated error."""
    integral_limit: NonNegativeFloat
    """Of the integrated error, in rad."""


class QuadraticKeys(Keys):
    type: Literal["quadratic"]
    """The thrust goes with the square of the speed, and there is no torque."""
    forward: PositiveFloat
    """In N per (rad/s)²."""
    reverse: NonNegativeFloat | None = None
    """The same for a negative speed. By default it is `forward`."""
    deadband: tuple[float, float] = (0.0, 0.0)
    """The lower and upper end of ω|ω| between which there is no thrust, in (rad/s)²."""


class InterpolationKeys(Keys):
    type: Literal["linear_interpolation"]
    """The thrust comes from a table, which is level beyond its ends, and there is no torque."""
    speeds: tuple[float, ...]
    """In rad/s, rising."""
    thrusts: tuple[float, ...]
    """In N, one for each speed."""


class FluidDynamicsKeys(Keys):
    type: Literal["fluid_dynamics"]
    """Thrust and torque depend on the fluid's density and on the speed through it."""
    forward: PositiveFloat
    """The thrust coefficient: at rest, the thrust over ρ·D⁴·n², with n in turns per second."""
    reverse: NonNegativeFloat | None = None
    """The same when it pushes backwards. By default it is `forward`."""
    torque: NonNegativeFloat = 0.0
    """The torque coefficient: at rest, the torque over ρ·D⁵·n²."""


RotorKeys = ZeroOrderKeys | FirstOrderKeys | YoergerKeys | BessaKeys | MechanicalPiKeys
ThrustKeys = QuadraticKeys | InterpolationKeys | FluidDynamicsKeys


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
