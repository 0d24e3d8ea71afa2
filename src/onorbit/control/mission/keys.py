"""The keys of a scenario's `phases` and `requirements`."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem, Keys, as_list, as_named_list, for_each_axis
from onorbit.base.pose import Vector
from onorbit.control.rendezvous.state_keys import Orbits
from onorbit.parts.grippers.keys import Rotation
from onorbit.parts.loads.joint_cuts import WRENCH_UNITS

# Each with its unit: for a joint, that of turning and that of sliding.
FRAME_MEASURES = {
    "distance": "m",
    "speed": "m/s",
    "angular_speed": "rad/s",
    "angle": "rad",
    "pointing_error": "rad",
    "keep_out": "m",
    "passive_safety": "m",
}
PLUME_MEASURES = {"plume_pressure": "Pa", "plume_impulse": "N·s"}
LINK_MEASURES = {"contact_force": "N", "propellant_used": "kg", "clearance": "m", **PLUME_MEASURES}
INTERFACE_MEASURES = {"interface_force": "force", "interface_torque": "torque"}  # each with its part of the wrench
JOINT_MEASURES = {"position": ("rad", "m"), "velocity": ("rad/s", "m/s"), "effort": ("N·m", "N")}
ORBIT_MEASURES = {
    **dict.fromkeys(("altitude", "perigee_altitude", "apogee_altitude", "semi_major_axis"), "m"),
    **dict.fromkeys(("inclination", "right_ascension", "argument_of_perigee", "true_anomaly"), "rad"),
    "eccentricity": "",
    "period": "s",
}
PLACE_MEASURES = {"magnetic_field": "T", "eclipse_fraction": "", **ORBIT_MEASURES}
MEASURES = (*FRAME_MEASURES, *PLACE_MEASURES, *LINK_MEASURES, *INTERFACE_MEASURES, *JOINT_MEASURES, *WRENCH_UNITS)

Seconds = Annotated[float, Field(ge=0, le=1e12)]
Radii = Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], BeforeValidator(for_each_axis)]


class CorridorKeys(Keys):
    axis: Vector
    """The direction in which the cone opens, in the frame `to`."""
    half_angle: Annotated[float, Field(gt=0, lt=math.pi / 2)]
    """Of the cone, in rad."""

    @model_validator(mode="after")
    def _check_axis(self) -> Self:
        if not any(self.axis):
            raise KeyProblem("has no direction", "Give a vector that is not zero.", ["axis"])
        return self


class ConditionKeys(Keys):
    measure: Annotated[str, Field(examples=list(MEASURES))]
    """A built-in measure, any field of a device's sample, or the name of a logged signal."""
    of: str
    """The model, link, frame, joint or device that is measured, or `log` for a logged signal."""
    to: str | None = None
    """The frame from which it is seen, by default lvlh. For a clearance or a load, the other model or link."""
    believed_by: str | None = None
    """A controller whose `estimates` are measured, in place of the truth. Only for one frame against another."""
    along: Vector | None = None
    """Of a vector: take its component along this direction, with its sign."""
    across: Vector | None = None
    """Of a vector: take the size of its part at right angles to this direction."""
    above: float | None = None
    """The least value that will do, in the measure's SI unit."""
    below: float | None = None
    """The greatest value that will do, in the measure's SI unit."""
    orientation: Rotation | None = None
    """What `angle` is measured from, as x, y, z, w in the frame `to`. By default that frame's own."""
    axis: Vector | None = None
    """Of `pointing_error`: what should point at `to`, in the frame `of`. By default x."""
    radii: Radii | None = None
    """Of `keep_out`: the zone's radius, or its three along the axes of `to`, in m."""
    corridor: CorridorKeys | None = None
    """Of `keep_out`: a cone that is left open."""
    horizon: Orbits | None = None
    """Of `passive_safety`: how many orbits ahead it looks. By default 2."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        owners = {"orientation": "angle", "axis": "pointing_error", "radii": "keep_out", "corridor": "keep_out"}
        for key, measure in (*owners.items(), ("horizon", "passive_safety")):
            if getattr(self, key) is not None and self.measure != measure:
                raise KeyProblem(f"belongs to `measure: {measure}`", "Remove it.", [key])
        if self.measure == "keep_out" and self.radii is None:
            raise KeyProblem("is missing", "Give the zone's radius, or its three radii.", ["radii"])
        for key in ("along", "across", "axis"):
            if (direction := getattr(self, key)) is not None and not any(direction):
                raise KeyProblem("has no direction", "Give a vector that is not zero.", [key])
        if self.along and self.across:
            raise KeyProblem("cannot go with `along`", "Write a condition for each.", ["across"])
        if self.above is not None and self.below is not None and self.above > self.below:
            raise KeyProblem("is greater than `below`, so nothing can meet both", "Swap them.", ["above"])
        return self


class RequirementKeys(ConditionKeys):
    name: str
    """What the summary and the report call it."""
    during: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """The phases in which it must hold. By default the whole run."""
    when: Literal["always", "end"] = "always"
    """Whether it must hold after every step, or only at the end of the run or of each of its phases."""


class JointCommandKeys(Keys):
    """The first that is given is followed, and the others are fed forward. With none the joint goes passive."""

    position: float | None = None
    velocity: float | None = None
    effort: float | None = None
    brake: Literal[True] | None = None

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.brake and (self.position, self.velocity, self.effort) != (None, None, None):
            raise KeyProblem("cannot be both braked and driven", "Keep one.")
        return self


class PhaseKeys(Keys):
    name: str
    """What `during`, `on_timeout`, `on_abort` and the report call it."""
    set: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Commands for its start, in order, by controller, gripper, actuators or joint."""
    until: Annotated[tuple[ConditionKeys, ...], BeforeValidator(as_list)] = ()
    """A condition that ends it, or a list that must all hold."""
    settle: Seconds = 0.0
    """How long its conditions must have held, in s."""
    duration: Seconds | None = None
    """Its length in s, or with `until` its least length. With neither it lasts to the end of the run."""
    timeout: Annotated[Seconds, Field(gt=0)] | None = None
    """The time after which it has failed, in s. By default it waits for ever."""
    on_timeout: str | None = None
    """The phase to go to once it has timed out. By default the run stops."""
    abort_if: Annotated[tuple[ConditionKeys, ...], BeforeValidator(as_list)] = ()
    """A condition at which it has failed, or a list of which any one is enough."""
    on_abort: str | None = None
    """The phase to go to then. If that is a later one, only a failure leads to it. By default the run stops."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        needs = {"settle": "until", "timeout": "until", "on_timeout": "timeout", "on_abort": "abort_if"}
        for key, needed in needs.items():
            if getattr(self, key) and not getattr(self, needed):
                raise KeyProblem(f"needs `{needed}`", f"Add `{needed}`, or remove it.", [key])
        return self


class MissionKeys(Keys):
    phases: Annotated[tuple[PhaseKeys, ...], BeforeValidator(as_named_list)] = ()
    """The steps of a mission, in order. When the last one ends, so does the run."""
    requirements: Annotated[tuple[RequirementKeys, ...], BeforeValidator(as_named_list)] = ()
    """Conditions by which the run passes or fails."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for key, entries in (("phases", self.phases), ("requirements", self.requirements)):
            names = [entry.name for entry in entries]
            for index, name in enumerate(names):
                if name in names[:index]:
                    raise KeyProblem(f"'{name}' is used twice", "Give each its own name.", [key, index, "name"])
        return self

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        known = [phase.name for phase in self.phases]
        uses = [
            (getattr(phase, key), ("phases", index, key))
            for index, phase in enumerate(self.phases)
            for key in ("on_timeout", "on_abort")
        ]
        fallbacks = [name for name, _ in uses]
        for index, requirement in enumerate(self.requirements):
            uses += [(name, ("requirements", index, "during")) for name in requirement.during]
        for used, at in uses:
            if used is not None and used not in known:
                raise KeyProblem(f"there is no phase '{used}'", list_choices(used, known), at)
        for index, (phase, after) in enumerate(pairwise(self.phases)):
            if not phase.until and phase.duration is None and after.name not in fallbacks:
                cause = f"never ends, so '{after.name}' cannot begin"
                raise KeyProblem(cause, "Add `duration` or `until`.", ["phases", index])
        return self
