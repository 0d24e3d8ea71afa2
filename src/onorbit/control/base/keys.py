"""The keys of the base controllers."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.control.controller import ControllerKeys
from onorbit.control.guidance.keys import Shaping, TargetKeys
from onorbit.control.values import AXES, Amount, Axes, Direction, Hertz, Positive, Triple, as_switched

MAX_NOTCHES = 4


class DampingGainKeys(Keys):
    bandwidth: Positive | None = None
    """Of the loop that turns the base, in rad/s. At first it follows from the craft and its actuators."""
    max_torque: Positive | None = None
    """The most that it asks for, in N·m. At first there is no cap."""


class AttitudeGainKeys(DampingGainKeys):
    damping_ratio: Positive | None = None
    """At first 1."""
    integral: Amount | None = None
    """The weight of the error's integral, in 1/s. At first an eighth of the bandwidth."""
    deadband: Amount | None = None
    """The error about each of the base's axes that feedback leaves alone, in rad. At first 0."""


class FlightGainKeys(AttitudeGainKeys):
    position_bandwidth: Positive | None = None
    """Of the loop that moves the base, in rad/s. At first it follows from the craft and its thrusters."""
    position_deadband: Amount | None = None
    """The error along each of the base's axes that feedback leaves alone, in m. At first 0."""
    max_force: Positive | None = None
    """The most that it asks for, in N. At first there is no cap."""


class FacingKeys(Keys):
    frame: str
    """The frame at whose origin it points. With sun or nadir, it points at the Sun or the Earth's centre."""
    axis: Direction = (1.0, 0.0, 0.0)
    """What it points, in the controlled frame."""


def _not_bare(given: Any) -> Any:
    if given is True or isinstance(given, str):
        raise KeyProblem("names no frame to point at", "Write it like {frame: client}, or give false.")
    return given


Facing = Annotated[
    FacingKeys | Literal[False], BeforeValidator(_not_bare, json_schema_input_type=FacingKeys | Literal[False])
]


class NotchKeys(Keys):
    frequency: (
        Annotated[tuple[Hertz, ...], BeforeValidator(as_list), Field(min_length=1, max_length=MAX_NOTCHES)] | None
    ) = None
    """One or several that feedback should not answer, in Hz. By default those of the craft's strongest modes."""
    width: Annotated[float, Field(ge=0.01, le=2)] = 0.5
    """Of the band in which a deep notch passes less than half the power, as a share of its frequency."""
    depth: Annotated[float, Field(ge=0, lt=1)] = 0.1
    """The gain that is left at its frequency."""


Notch = Annotated[NotchKeys | None, BeforeValidator(as_switched, json_schema_input_type=NotchKeys | bool | None)]


class SteeringKeys(Keys):
    null_motion: Annotated[float, Field(ge=0, le=1)] = 0.2
    """How fast gimbals turn away from singularities with no torque, as a share of their top rate. 0 is not at all."""
    escape: bool = True
    """Whether it turns a rotor across to leave a singularity, which disturbs the attitude for a moment."""


class BaseKeys(ControllerKeys):
    torque_from: Literal["wheels", "cmgs", "thrusters"] | None = None
    """By default CMGs or else wheels, if they can turn every controlled axis, but thrusters for `rate_damping`."""
    steering: SteeringKeys | None = None
    """How it keeps CMGs out of singularities."""
    thrusters: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1)] | None = None
    """The names or globs of those that it fires. By default all but a main engine."""
    unloading: Amount = 0.0
    """The part of the wheels' or CMGs' momentum that is taken out each second, in 1/s."""
    unloading_from: Literal["magnetorquers", "thrusters"] | None = None
    """By default magnetorquers, if the model has any."""
    detect_faults: bool = True
    """Whether it knows at once of a thruster, CMG or magnetorquer that has failed."""
    notch: Notch = None
    """Filters on the feedback. True puts them on the craft's strongest modes."""


class RateDampingKeys(BaseKeys):
    frame: str = "world"
    """The frame in which the craft comes to rest."""
    gains: DampingGainKeys | None = None
    """One that is left out keeps its value."""


class PilotKeys(BaseKeys):
    link: str | None = None
    """The controlled frame: a link or frame that is fixed to the base. By default the root link."""
    feed_forward: bool = True
    """Whether it makes up for the reaction of the joints' motion."""
    shaping: Shaping = None
    """Input shaping of the reference, so that a move leaves no vibration. `zv` or `zvd` finds its own frequencies."""
    target: TargetKeys | None = None
    """Where the controlled frame should be. By default it holds its pose in lvlh."""
    facing: Facing | None = None
    """Points an axis at a frame, in place of the target's orientation. False ends that."""


class AttitudeKeys(PilotKeys):
    controlled: Axes = AXES[3:]
    """The axes that follow the target, among rx, ry and rz of the controlled frame."""
    gains: AttitudeGainKeys | None = None
    """One that is left out keeps its value."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if set(self.controlled) & set(AXES[:3]):
            raise KeyProblem("has a position's axis", "Give rx, ry or rz, or use `type: flight`.", ["controlled"])
        return self


class FlightKeys(PilotKeys):
    point: Triple = (0.0, 0.0, 0.0)
    """The controlled point, in m, in the frame of `link`."""
    controlled: Axes = AXES
    """The axes that follow the target: x, y, z of the target's frame, and rx, ry, rz of the controlled frame."""
    gains: FlightGainKeys | None = None
    """One that is left out keeps its value."""
