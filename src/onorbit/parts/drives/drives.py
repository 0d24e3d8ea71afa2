"""A model's drives: their keys, and the device through which each is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, list_choices
from onorbit.base.kernel import Callback, copy
from onorbit.base.keys import KeyProblem, Keys, NonNegative, Positive, as_named_mapping
from onorbit.base.names import names_matching, patterns_by_name
from onorbit.base.notes import Notes
from onorbit.model import description
from onorbit.model.description import Joint, Model
from onorbit.parts.device import Device
from onorbit.parts.drives import law
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.names import flat_name
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.topics import DRIVE_SIGNAL, RosNames, Topic, signal_topics
from onorbit.physics.brakes import is_jolted
from onorbit.physics.constraint_rows import constraint_rows
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_RESULTS = 4  # those of the law that a sample has


class DriveKeys(Keys):
    gear_ratio: Annotated[float, Field(ge=1e-6, le=1e9)] = 1.0
    """The motor's turn for a unit of the joint's, in rad/rad or rad/m."""
    motor_inertia: NonNegative = 0.0
    """At the motor's shaft, in kg·m². All other values are at the output."""
    stiffness: Positive | None = None
    """Of the gearbox, in N·m/rad or N/m. By default it is rigid."""
    damping: NonNegative = 0.0
    """Of the gearbox's twist, in N·m·s/rad or N·s/m."""
    backlash: NonNegative = 0.0
    """The whole play, in rad or m. It starts centred."""
    efficiency: Annotated[float, Field(ge=0.05, le=1)] = 1.0
    """The share of the driving side's torque that reaches the other."""
    friction: NonNegative = 0.0
    """Coulomb friction on the motor's side, in N·m or N."""
    viscous_friction: NonNegative = 0.0
    """On the motor's side, in N·m·s/rad or N·s/m."""
    brake_torque: Positive | None = None
    """At which its brake slips, in N·m or N. By default it never does."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("backlash", "damping"):
            if getattr(self, key) and self.stiffness is None:
                raise KeyProblem("means nothing to a rigid gearbox", "Add `stiffness`.", [key])
        if self.stiffness and not self.motor_inertia:
            raise KeyProblem("needs a motor to twist against", "Add `motor_inertia` and `gear_ratio`.", ["stiffness"])
        return self


class ModelDriveKeys(Keys):
    drives: Annotated[dict[str, DriveKeys], BeforeValidator(as_named_mapping)] = Field(default_factory=dict)
    """Motors, gearboxes and brakes, by joint or glob."""


@dataclass(frozen=True)
class DriveSample:
    """All is at the output, but for the motor's position and velocity."""

    time: Any
    torque: Any  # that the gearbox gives the link
    twist: Any  # by which the motor is ahead of the link
    brake_torque: Any
    friction: Any  # with the losses
    motor_position: Any
    motor_velocity: Any
    physical: Any  # not for a moment after an ideal brake has stopped a joint


class Drive(Device):
    _loads = ("torque",)

    def __init__(self, joint: str, row: int, drives: law.DriveLaw, context: DeviceContext) -> None:
        coordinate = context.mechanism.coordinates[drives.places[row, law.SERVO]]
        assert coordinate.axis.drive
        make_probe = partial(_DriveProbe, width=_RESULTS + 3, drives=drives, row=row)
        output = LoopOutput(context.clock, None, make_probe, partial(_as_sample, coordinate.axis.drive.gear_ratio))
        effort = "N" if coordinate.unit == "m" else "N·m"
        output._units = {"torque": effort, "twist": coordinate.unit, "brake_torque": effort, "friction": effort}
        output._units |= {"motor_position": "rad", "motor_velocity": "rad/s"}
        super().__init__(flat_name(joint, "drive"), {"state": output})
        self._joint, self._ros_name = joint, ("", self.name)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        output = self.outputs["state"]
        return signal_topics(output, dict.fromkeys(output._units, 0), DRIVE_SIGNAL, self._joint, ros)


class _DriveProbe(Probe):
    drives: law.DriveLaw
    row: int

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: _DriveProbe) -> None:
    sample, places, dofs = probe.rows[next_row(scene, probe)], probe.drives.places[probe.row], scene.dofs
    copy(probe.drives.results[probe.row, :_RESULTS], sample)
    sample[_RESULTS], sample[_RESULTS + 1] = dofs.position[places[law.MOTOR_AT]], dofs.velocity[places[law.MOTOR]]
    sample[_RESULTS + 2] = is_jolted(scene) and places[law.MOTOR] == places[law.LINK] and dofs.jolt[1, places[law.LINK]]


def _as_sample(gear_ratio: float, time: Array, rows: Array) -> DriveSample:
    return DriveSample(*(time, *rows[:, :_RESULTS].T, *gear_ratio * rows[:, _RESULTS:-1].T, rows[:, -1] == 0))


def _describe(model: Model, craft: Craft, _notes: Notes) -> Model:
    given, joints = craft.keys.drives, {joint.name: joint for joint in model.joints}
    drivable = [name for name, joint in joints.items() if not (model.static or _why_not_drivable(joint))]

    def unknown(pattern: str) -> InputError:
        named = [_why_not_drivable(joints[name]) for name in names_matching(pattern, joints, craft.name)]
        cause = next(filter(None, named), f"'{craft.name}' has no moving joint '{pattern}'")
        return InputError(cause, craft.where("drives", pattern), list_choices(pattern, drivable))

    for name, pattern in patterns_by_name(given, drivable, unknown, craft.name).items():
        keys = given[pattern]
        values = keys.model_dump(exclude={"motor_inertia"}, exclude_none=True)
        drive = description.Drive(**values, inertia=keys.gear_ratio**2 * keys.motor_inertia)
        [axis] = joints[name].axes
        axis = replace(axis, drive=drive, armature=0.0 if drive.inertia else axis.armature)  # both are the motor's
        joints[name] = replace(joints[name], axes=(axis,))
    return replace(model, joints=tuple(joints.values())) if given else model


def _why_not_drivable(joint: Joint) -> str | None:
    if joint.kind not in ("revolute", "prismatic", "screw"):
        return f"joint '{joint.name}' is {joint.kind}, and a drive needs one slide or hinge"
    if mimic := joint.axes[0].mimic:
        return f"joint '{joint.name}' mimics '{mimic.joint}', which is the one to drive"
    return None


def _build(context: DeviceContext) -> None:
    driven = [(row, one, one.axis.drive) for row, one in enumerate(context.mechanism.coordinates) if one.axis.drive]
    if not driven:
        return

    def each(field: str) -> Array:
        return np.array([getattr(drive, field) or 0.0 for _, _, drive in driven])

    drives = law.DriveLaw(
        ringing=np.zeros(len(driven)),
        places=np.array([(row, one.dof, one.position_index, *one.driven) for row, one, _ in driven], np.int64),
        **{name: each(name) for name in ("inertia", "stiffness", "damping", "efficiency", "viscous_friction")},
        half_backlash=each("backlash") / 2,
        joint_friction=np.array([0.0 if one.motor else one.axis.friction for _, one, _ in driven]),
        brake_torque=each("brake_torque"),
        servos=context.servos.law,
        is_braked=context.servos.braked.view(np.uint8),
        friction=context.mechanism.model.dof_frictionloss,
        rows=constraint_rows(context.engine.data),
        results=np.zeros((len(driven), law.RESULT_COUNT)),
    )
    context.engine.scene.has_couplings = True
    context.engine.attach(drives)
    for row, (_, coordinate, _) in enumerate(driven):
        context.add(Drive(coordinate.name, row, drives, context))


DRIVES = Kind(_build, ModelDriveKeys, describe=_describe)
