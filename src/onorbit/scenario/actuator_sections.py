"""The keys of a model's thrusters, tanks, wheels and faults, and of their topics."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.scenario.validation import KeyProblem, Section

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


class ZeroOrderSection(Section):
    type: Literal["zero_order"] = "zero_order"


class FirstOrderSection(Section):
    type: Literal["first_order"]
    time_constant: NonNegativeFloat


class YoergerSection(Section):
    type: Literal["yoerger"]
    alpha: PositiveFloat
    beta: PositiveFloat


class BessaSection(Section):
    type: Literal["bessa"]
    jmsp: PositiveFloat
    kv1: NonNegativeFloat
    kv2: NonNegativeFloat
    kt: PositiveFloat
    rm: PositiveFloat


class MechanicalPiSection(Section):
    type: Literal["mechanical_pi"]
    inertia: PositiveFloat
    kp: PositiveFloat
    ki: NonNegativeFloat
    integral_limit: NonNegativeFloat


class QuadraticSection(Section):
    type: Literal["quadratic"]
    forward: PositiveFloat
    reverse: NonNegativeFloat | None = None  # by default, as forward
    deadband: tuple[float, float] = (0.0, 0.0)


class InterpolationSection(Section):
    type: Literal["linear_interpolation"]
    speeds: tuple[float, ...]
    thrusts: tuple[float, ...]


class FluidDynamicsSection(Section):
    type: Literal["fluid_dynamics"]
    forward: PositiveFloat
    reverse: NonNegativeFloat | None = None
    torque: NonNegativeFloat = 0.0


RotorSection = ZeroOrderSection | FirstOrderSection | YoergerSection | BessaSection | MechanicalPiSection
ThrustSection = QuadraticSection | InterpolationSection | FluidDynamicsSection


class ThrusterSection(Section):
    """One whose name, or pattern, matches thrusters of the model's file changes only what it gives."""

    name: Name
    link: str | None = None  # by default, the root link
    position: Triple | None = None
    direction: Direction | None = None  # of the force on the link
    watchdog: PositiveFloat | None = None


class RocketSection(ThrusterSection):
    type: Literal["rocket"]
    max_thrust: PositiveFloat | None = None
    pwm_frequency: PositiveFloat | None = None
    min_impulse: NonNegativeFloat | None = None
    rise_time: NonNegativeFloat | None = None
    specific_impulse: PositiveFloat | None = None
    tank: str | None = None  # by default, the model's only tank


class PropellerSection(ThrusterSection):
    type: Literal["propeller"]
    diameter: PositiveFloat | None = None
    max_input: PositiveFloat | None = None
    rotor: Annotated[RotorSection, Field(discriminator="type")] | None = None
    thrust: Annotated[ThrustSection, Field(discriminator="type")] | None = None
    right_handed: bool | None = None
    inverted: bool | None = None


class TankSection(Section):
    name: Name
    link: str | None = None
    propellant: NonNegativeFloat
    position: Triple | None = None
    radius: NonNegativeFloat = 0.0


class WheelSection(Section):
    name: Name
    link: str | None = None
    axis: Direction
    inertia: PositiveFloat
    max_torque: PositiveFloat
    max_speed: PositiveFloat
    speed: float = 0.0


class FaultSection(Section):
    thruster: str
    type: Literal["stuck", "dead"]
    time: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    setpoint: float | None = None


class SharedTopicsSection(Section):
    servos: Name | None = None
    thrusters: Name | None = None
    wheels: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_repeats(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise KeyProblem("is a list", "Give all topics under the one key, as {servos: /a, thrusters: /b}.")
        return given


class PublisherSection(SharedTopicsSection):
    tanks: Name | None = None


class SubscriberSection(SharedTopicsSection):
    thrusters_type: Literal["std_msgs/Float64MultiArray", "cola2_msgs/Setpoints"] = "std_msgs/Float64MultiArray"


AnyThruster = Annotated[
    RocketSection | PropellerSection, Field(discriminator="type"), BeforeValidator(_rocket_by_default)
]


class ActuatorKeys(Section):
    thrusters: Annotated[tuple[AnyThruster, ...], Field(max_length=MAX_PARTS)] = ()
    tanks: Annotated[tuple[TankSection, ...], Field(max_length=MAX_PARTS)] = ()
    wheels: Annotated[tuple[WheelSection, ...], Field(max_length=MAX_PARTS)] = ()
    faults: Annotated[tuple[FaultSection, ...], Field(max_length=MAX_PARTS)] = ()
    ros_publisher: PublisherSection | None = None
    ros_subscriber: SubscriberSection | None = None
