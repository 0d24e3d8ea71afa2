"""The keys of a model's thrusters, tanks, wheels and faults, and of their topics."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.parts.thrusters.propeller_keys import RotorKeys, ThrustKeys

MAX_PARTS = 1000  # of one kind on one model


def _require_length(vector: tuple[float, float, float]) -> tuple[float, float, float]:
    if not 1e-9 < math.hypot(*vector) < 1e9:
        raise KeyProblem("is not a direction", "Give a vector with some length, such as [1, 0, 0].")
    return vector


def _rocket_by_default(given: Any) -> Any:
    return {"type": "rocket", **given} if isinstance(given, dict) else given


Name = Annotated[str, Field(min_length=1, max_length=200)]
Triple = tuple[float, float, float]
Direction = Annotated[Triple, AfterValidator(_require_length)]


class ThrusterKeys(Keys):
    """One whose name, or pattern, matches thrusters of the model's file changes only what it gives."""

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


class RocketKeys(ThrusterKeys):
    type: Literal["rocket"] = "rocket"
    """A jet whose setpoint, from 0 to 1, is its throttle or duty."""
    max_thrust: PositiveFloat | None = None
    """In N. A new rocket needs it."""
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


class TankKeys(Keys):
    name: Name
    """What rockets and samples call it."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    propellant: NonNegativeFloat
    """At time 0, in kg. It comes on top of the link's mass."""
    position: Triple | None = None
    """Of its centre, in m, in the link's frame. By default it is the link's centre of mass."""
    radius: NonNegativeFloat = 0.0
    """Of the uniform ball that the propellant is taken to be, in m."""


class WheelKeys(Keys):
    name: Name
    """What samples call it."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    axis: Direction
    """In the link's frame. A positive torque speeds the wheel up about it."""
    inertia: PositiveFloat
    """About its axis, in kg·m². It comes on top of the link's."""
    max_torque: PositiveFloat
    """In N·m."""
    max_speed: PositiveFloat
    """Against its link, in rad/s."""
    speed: float = 0.0
    """At time 0, against its link, in rad/s."""


class FaultKeys(Keys):
    thruster: str
    """The name of the one that fails."""
    type: Literal["stuck", "dead"]
    """A stuck thruster stays at `setpoint`, and a dead one is off."""
    time: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    """When it fails, in s."""
    setpoint: float | None = None
    """At which it sticks. By default it is full."""


class SharedTopicsKeys(Keys):
    servos: Name | None = None
    """The JointState topic of all the model's servos. By default it is the file's, if that has one."""
    thrusters: Name | None = None
    """The thrusters' topic. By default it is the file's, or else one below the model's name."""
    wheels: Name | None = None
    """The wheels' topic. By default it is below the model's name."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_repeats(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise KeyProblem("is a list", "Give all topics under the one key, as {servos: /a, thrusters: /b}.")
        return given


class PublisherKeys(SharedTopicsKeys):
    tanks: Name | None = None
    """The topic of the propellant that is left. By default it is /<model>/propellant."""


class SubscriberKeys(SharedTopicsKeys):
    thrusters_type: Literal["std_msgs/Float64MultiArray", "cola2_msgs/Setpoints"] = "std_msgs/Float64MultiArray"
    """The message type of the thrusters' setpoints."""


AnyThruster = Annotated[RocketKeys | PropellerKeys, Field(discriminator="type"), BeforeValidator(_rocket_by_default)]


class ModelActuatorKeys(Keys):
    thrusters: Annotated[tuple[AnyThruster, ...], Field(max_length=MAX_PARTS)] = ()
    """Rockets and propellers to add, or changes to those of the model's file."""
    tanks: Annotated[tuple[TankKeys, ...], Field(max_length=MAX_PARTS)] = ()
    """The propellant that rockets draw on."""
    wheels: Annotated[tuple[WheelKeys, ...], Field(max_length=MAX_PARTS)] = ()
    """Reaction wheels."""
    faults: Annotated[tuple[FaultKeys, ...], Field(max_length=MAX_PARTS)] = ()
    """Thrusters that stick or die at a set time."""
    ros_publisher: PublisherKeys | None = None
    """The topics on which the actuators report."""
    ros_subscriber: SubscriberKeys | None = None
    """The topics on which the actuators take commands."""
