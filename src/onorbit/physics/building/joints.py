"""Turns each kind of joint into MuJoCo's slides, hinges, balls and equalities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.pose import Pose, Vector
from onorbit.model.description import FLEXURES, Axis, Drive, Joint
from onorbit.physics.building.mujoco_terms import IMPEDANCE, LASTING_RESPONSE, SWITCHING_RESPONSE
from onorbit.physics.building.tree import Branch
from onorbit.physics.mechanism import Coordinate, MovingJoint

SLIDE, HINGE, BALL = mujoco.mjtJoint.mjJNT_SLIDE, mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_BALL
_UNBOUNDED = 1e30  # MuJoCo has no one-sided range
_SPECK = 1e-14  # kg, kg·m² or N·m: next to nothing, where MuJoCo needs something
_UNIT_AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))

# Each kind's motions from parent to child, with the suffixes of their coordinates. A screw's slide has none.
_MOTIONS: dict[str, tuple[tuple[Any, tuple[str, ...]], ...]] = {
    "revolute": ((HINGE, ("",)),),
    "prismatic": ((SLIDE, ("",)),),
    "screw": ((HINGE, ("",)), (SLIDE, ())),
    "universal": ((HINGE, ("/axis1",)), (HINGE, ("/axis2",))),
    "planar": ((SLIDE, ("/x",)), (SLIDE, ("/y",)), (HINGE, ("/yaw",))),
    "ball": ((BALL, ("/rx", "/ry", "/rz")),),
    "floating": ((SLIDE, ("/x",)), (SLIDE, ("/y",)), (SLIDE, ("/z",)), (BALL, ("/rx", "/ry", "/rz"))),
    "bending": ((HINGE, ()),) * 3,
    "riding": ((SLIDE, ()),) * 3 + ((HINGE, ()),) * 3,
}


def _axes(joint: Joint) -> Sequence[Axis]:
    """Return one axis for each of the kind's motions."""
    if joint.kind == "screw":
        return joint.axes[0], Axis(joint.axes[0].direction)
    if joint.kind not in ("ball", "floating"):
        return joint.axes
    given = joint.axes[0] if joint.axes else Axis()
    directions = (*_UNIT_AXES, _UNIT_AXES[2]) if joint.kind == "floating" else (_UNIT_AXES[2],)
    shared = Axis(damping=given.damping, friction=given.friction, armature=given.armature)
    return [replace(shared, direction=direction) for direction in directions]


def _add_drive(part: Any, drive: Drive) -> None:
    part.armature += drive.inertia
    part.damping[0] += drive.viscous_friction
    part.frictionloss += drive.friction + _SPECK * (drive.efficiency < 1)  # so that its losses have a row in the solver


@dataclass(frozen=True)
class _Built:
    joint: Joint
    parts: list[Any]  # MuJoCo's joints, in the order of `_MOTIONS`
    sign: int
    parent_body: Any
    axis_in_parent: Vector


class JointBuilder:
    def __init__(self, spec: Any) -> None:
        self._spec = spec
        self._built: dict[str, _Built] = {}
        self._motors: dict[str, Any] = {}  # by the name of the part that each drives

    def add(self, branch: Branch, near_body: Any, far_body: Any, near_pose: Pose, far_pose: Pose) -> None:
        """Add the branch's joint to its far body. Seen from the child, the same motions run backwards."""
        joint, sign = branch.joint, -1 if branch.is_reversed else 1
        if joint is None or joint.kind == "fixed":
            return
        frame = far_pose.inverse() @ joint.pose
        axes = _axes(joint)
        motions = list(enumerate(zip(_MOTIONS[joint.kind], axes, strict=True)))
        parts = [
            self._add_motion(far_body, f"{len(self._built)}.{index}", kind, axis, frame, sign)
            for index, ((kind, _), axis) in motions[::sign]
        ][::sign]
        if joint.kind == "screw":
            self._couple(parts[1], parts[0], joint.pitch, 0.0)
        if joint.kind == "riding":  # its modes rewrite these rows whole
            self._spec.option.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
            self._spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND  # they join trees that seem apart
            for part in parts:
                self._couple(part, None, 0.0, 0.0)
        parent_body, parent_pose = (far_body, far_pose) if branch.is_reversed else (near_body, near_pose)
        first_axis = (parent_pose.inverse() @ joint.pose).rotate(axes[0].direction)
        self._built[joint.name] = _Built(joint, parts, sign, parent_body, first_axis)

    def _add_motion(self, body: Any, name: str, kind: Any, axis: Axis, frame: Pose, sign: int) -> Any:
        part = body.add_joint(
            name=name, type=kind, pos=frame.position, frictionloss=axis.friction, armature=axis.armature
        )
        part.axis = sign * np.array(frame.rotate(axis.direction))
        part.damping[0], part.stiffness[0], part.springref = axis.damping, axis.stiffness, axis.rest_position
        part.solref_limit = part.solref_friction = SWITCHING_RESPONSE
        part.solimp_limit = part.solimp_friction = IMPEDANCE
        if axis.drive and axis.drive.stiffness is None:
            _add_drive(part, axis.drive)
        if axis.lower == axis.upper:
            self._couple(part, None, 0.0, axis.lower)
        # A mimic joint goes where its leader sends it: limits of its own would only fight the coupling.
        elif axis.mimic is None and (math.isfinite(axis.lower) or math.isfinite(axis.upper)):
            part.limited, part.range = True, (max(axis.lower, -_UNBOUNDED), min(axis.upper, _UNBOUNDED))
        return part

    def add_motors(self) -> None:
        """In Spong's model a motor has no inertia but its own about its axis, so each is a body apart."""
        for built in self._built.values():
            for part, axis in zip(built.parts, _axes(built.joint), strict=True):
                if axis.drive and axis.drive.stiffness:
                    body = self._spec.worldbody.add_body(
                        mass=_SPECK, inertia=[_SPECK] * 3, explicitinertial=True, simple=False
                    )
                    motor = self._motors[part.name] = body.add_joint(type=part.type)
                    motor.solref_friction, motor.solimp_friction = SWITCHING_RESPONSE, IMPEDANCE
                    _add_drive(motor, axis.drive)

    def add_mimics(self) -> None:
        for built in self._built.values():
            for part, axis in zip(built.parts, _axes(built.joint), strict=True):
                if (mimic := axis.mimic) is None:
                    continue
                leader = self._built.get(mimic.joint)
                if leader is None or mimic.axis >= len(leader.parts) or leader.parts[mimic.axis].type == BALL:
                    cause = f"joint '{built.joint.name}' mimics '{mimic.joint}', which has no such slide or hinge"
                    raise InputError(cause, built.joint.where, "Mimic a revolute or prismatic joint.")
                self._couple(part, leader.parts[mimic.axis], mimic.multiplier, mimic.offset)

    def _couple(self, follower: Any, leader: Any, multiplier: float, offset: float) -> None:
        equality = self._add_equality(mujoco.mjtEq.mjEQ_JOINT, mujoco.mjtObj.mjOBJ_JOINT, follower, leader)
        equality.data[:2] = offset, multiplier

    def weld(self, first_body: Any, second_body: Any, anchor_in_second: Vector, is_active: bool = True) -> Any:
        """Hold two bodies as they stand with every joint at zero."""
        equality = self._add_equality(mujoco.mjtEq.mjEQ_WELD, mujoco.mjtObj.mjOBJ_BODY, first_body, second_body)
        equality.data[:3], equality.data[10] = anchor_in_second, 1.0  # the last weighs turning against sliding
        equality.active = is_active
        return equality

    def _add_equality(self, kind: Any, object_type: Any, first: Any, second: Any) -> Any:
        equality = self._spec.add_equality(type=kind, objtype=object_type, solref=LASTING_RESPONSE, solimp=IMPEDANCE)
        equality.name1, equality.name2 = first.name, second.name if second else ""
        equality.data[:] = 0
        return equality

    def flexures(self, model: mujoco.MjModel) -> dict[str, list[int]]:
        """Return the dofs of each, in the order of its axes."""
        built = (each for each in self._built.values() if each.joint.kind in FLEXURES)
        return {each.joint.name: [int(model.jnt_dofadr[part.id]) for part in each.parts] for each in built}

    def listing(self, model: mujoco.MjModel, order: Sequence[str]) -> tuple[dict[str, MovingJoint], list[Coordinate]]:
        """Name the compiled model's coordinates, in the order in which the files give the joints."""
        joints: dict[str, MovingJoint] = {}
        coordinates: list[Coordinate] = []
        for built in (self._built[name] for name in order if name in self._built):
            joint, first = built.joint, len(coordinates)
            if joint.kind in FLEXURES:
                continue
            for part, (kind, suffixes), axis in zip(built.parts, _MOTIONS[joint.kind], _axes(joint), strict=True):
                dof, at = int(model.jnt_dofadr[part.id]), int(model.jnt_qposadr[part.id])
                made = self._motors.get(part.name)
                motor = made and (int(model.jnt_dofadr[made.id]), int(model.jnt_qposadr[made.id]))
                for offset, suffix in enumerate(suffixes):
                    ball_part, sign = (offset, built.sign) if kind == BALL else (-1, 1)
                    unit = "m" if kind == SLIDE else "rad"
                    name = joint.name + suffix
                    coordinates.append(Coordinate(name, unit, axis, dof + offset, at, part.id, ball_part, sign, motor))
            own = range(first, len(coordinates))
            joints[joint.name] = MovingJoint(joint.name, joint.kind, own, built.parent_body.id, built.axis_in_parent)
        return joints, coordinates
