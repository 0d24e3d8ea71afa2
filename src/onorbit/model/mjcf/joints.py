"""The slides, hinges and balls of an MJCF file, with the equalities that couple them or close loops."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from onorbit.base.pose import Pose, as_vector
from onorbit.model.description import Axis, Joint, JointKind, Link, Mimic
from onorbit.model.mjcf.compiled import BALL, FREE, HINGE, ON_JOINT, SLIDE, Compiled, is_softened, pose_of

MAX_GAP = 1e-6  # m or rad: an equality that starts further open than this would move its bodies

_KINDS: dict[int, JointKind] = {BALL: "ball", SLIDE: "prismatic", HINGE: "revolute"}


class Joints:
    """Making it leaves the compiled bodies posed with their joints at zero, as a description has them.

    A loop is closed only where the file draws it, so a joint in one counts from there: `origins` has its `ref`.
    """

    def __init__(self, compiled: Compiled) -> None:
        self._compiled, model = compiled, compiled.model
        self._is_looped = np.zeros(model.njnt, bool)
        self._closures: list[tuple[int, JointKind, int, int, Pose]] = []
        couplings = []
        for number in range(model.neq if compiled.is_on("equality") else 0):
            equality = compiled.parts.equalities[number]
            if not equality.active:
                compiled.warn("an inactive equality is left out. A gripper makes one that can be switched", equality)
            elif equality.type == mujoco.mjtEq.mjEQ_JOINT:
                couplings.append(number)
            elif equality.type in (mujoco.mjtEq.mjEQ_CONNECT, mujoco.mjtEq.mjEQ_WELD):
                self._close(number)
            else:
                compiled.warn("an equality of tendons is not modelled", equality)
            if equality.active and is_softened(equality.solref):
                compiled.warn("an equality is rigid here, whatever its solref", equality)
        is_scalar = model.jnt_type >= SLIDE
        self._drawn_at = np.where(is_scalar, model.qpos0[model.jnt_qposadr], 0.0)
        self.origins = self._drawn_at * self._is_looped
        self.axes = {joint: self._axis(joint) for joint in np.flatnonzero(model.jnt_type != FREE).tolist()}
        self._leaders: dict[int, int] = {}
        for number in couplings:
            self._couple(number)
        for joint in np.flatnonzero(model.jnt_type == FREE):
            dofs = slice(model.jnt_dofadr[joint], model.jnt_dofadr[joint] + 6)
            losses = [model.dof_damping[dofs], model.dof_frictionloss[dofs], model.dof_armature[dofs]]
            dropped = "the damping, friction, armature or spring of a free joint"
            compiled.warn_of(compiled.parts.joints[joint], [(dropped, [*np.ravel(losses), model.jnt_stiffness[joint]])])
        compiled.data.qpos[model.jnt_qposadr[is_scalar]] = self.origins[is_scalar]
        mujoco.mj_kinematics(model, compiled.data)

    def leader_of(self, joint: int) -> tuple[int, float, float]:
        """Return the joint that this one follows in the end, and MuJoCo's position of this one as gain and offset."""
        gain, offset = 1.0, float(self.origins[joint])
        while mimic := self.axes[joint].mimic:
            joint, gain, offset = self._leaders[joint], gain * mimic.multiplier, offset + gain * mimic.offset
        return joint, gain, offset

    def chain(self, body: int) -> tuple[list[Joint], list[Link]]:
        """Return the joints between a body and its parent, and the massless links between those."""
        compiled, model = self._compiled, self._compiled.model
        name, parent = compiled.bodies[body], self._link(model.body_parentid[body])
        pose, first = compiled.body_pose(body), model.body_jntadr[body]
        if not model.body_jntnum[body]:
            where = compiled.where(compiled.parts.bodies[body])
            return [Joint(compiled.new_name(f"{name}_fixed"), "fixed", parent, name, pose, where=where)], []
        own = [joint for joint in range(first, first + model.body_jntnum[body]) if joint in self.axes]
        joints, links = [], []
        for joint in own:
            at = replace(pose, position=as_vector(compiled.data.xanchor[joint]))
            where = compiled.where(compiled.parts.joints[joint])
            child = name if joint == own[-1] else compiled.new_name(f"{compiled.joints[joint]}_link")
            axis = replace(self.axes[joint], direction=pose.inverse().rotate(as_vector(compiled.data.xaxis[joint])))
            joints.append(
                Joint(compiled.joints[joint], _KINDS[model.jnt_type[joint]], parent, child, at, (axis,), where=where)
            )
            links.append(Link(parent := child, at, where=where, is_pivot=True))
        return joints, links[:-1]

    def closures(self, as_world: set[int]) -> list[Joint]:
        """Return the joints that stand for equalities. The world takes the place of the bodies `as_world`."""
        compiled, joints = self._compiled, []
        for number, kind, parent, child, in_child in self._closures:
            equality = compiled.parts.equalities[number]
            ends = [None if end in as_world else self._link(end) for end in (parent, child)]
            if ends[0] != ends[1]:
                name = compiled.new_name(equality.name or f"equality_{number}")
                first, second = ends if ends[1] else ends[::-1]
                joints.append(
                    Joint(
                        name, kind, first, second, compiled.body_pose(child) @ in_child, where=compiled.where(equality)
                    )
                )
        return joints

    def _link(self, body: int) -> str | None:
        return self._compiled.bodies[body] if body else None

    def _axis(self, joint: int) -> Axis:
        compiled, model = self._compiled, self._compiled.model
        part, dof, origin = compiled.parts.joints[joint], model.jnt_dofadr[joint], float(self.origins[joint])
        damping, armature = model.dof_damping[dof], model.dof_armature[dof]
        for actuator in np.flatnonzero(
            np.isin(model.actuator_trntype, ON_JOINT) & (model.actuator_trnid[:, 0] == joint)
        ):
            squared_gear = model.actuator_gear[model.actuator_outadr[actuator], 0] ** 2
            damping += model.actuator_damping[actuator] * squared_gear
            armature += model.actuator_armature[actuator] * squared_gear
        friction = float(model.dof_frictionloss[dof]) * compiled.is_on("frictionloss")
        axis = Axis(damping=float(damping) * compiled.is_on("damper"), friction=friction, armature=float(armature))
        stiffness = float(model.jnt_stiffness[joint]) * compiled.is_on("spring")
        is_limited = model.jnt_limited[joint] and compiled.is_on("limit")
        nonlinear = [*model.jnt_stiffnesspoly[joint], *model.dof_dampingpoly[dof], model.jnt_springyield[joint]]
        soft_limit = is_limited and (model.jnt_margin[joint] or is_softened(model.jnt_solref[joint]))
        compiled.warn_of(
            part,
            [
                ("the nonlinear part of a joint's spring or damper", nonlinear),
                ("the softness or margin of a joint's limit", soft_limit),
            ],
        )
        if model.jnt_type[joint] == BALL:
            compiled.warn_of(part, [("the range or spring of a ball joint", [is_limited, stiffness])])
            return axis
        if origin:
            compiled.warn(f"joint '{compiled.joints[joint]}' is in a loop, so its position counts from its ref", part)
        lower, upper = (model.jnt_range[joint] - origin).tolist() if is_limited else (-math.inf, math.inf)
        if is_limited and model.jnt_type[joint] == HINGE and part.compiler.degree and _look_like_radians(part.range):
            compiled.warn('a range is in degrees, but looks like radians. Add <compiler angle="radian"/>', part)
        return replace(
            axis,
            lower=lower,
            upper=upper,
            stiffness=stiffness,
            rest_position=float(model.qpos_spring[model.jnt_qposadr[joint]]) - origin,
            initial_position=float(self._drawn_at[joint]) - origin,
        )

    def _couple(self, number: int) -> None:
        """MuJoCo's polynomial is in the two joints' travel from their `ref`."""
        compiled, model = self._compiled, self._compiled.model
        equality = compiled.parts.equalities[number]
        follower = int(model.eq_obj1id[number])
        leader = int(model.eq_obj2id[number])
        (offset, multiplier, *higher), axis = model.eq_data[number, :5].tolist(), self.axes[follower]
        offset += axis.initial_position
        if leader >= 0 and any(higher):
            compiled.warn("an equality of joints is left out, as it is not linear", equality)
        elif (
            axis.mimic
            and leader >= 0
            and multiplier
            and not self.axes[leader].mimic
            and self.leader_of(follower)[0] != leader
        ):
            self._follow(leader, follower, 1 / multiplier, self.axes[leader].initial_position - offset / multiplier)
        elif axis.mimic or (leader >= 0 and self.leader_of(leader)[0] == follower):
            compiled.warn("an equality of joints is left out, as others couple them already", equality)
        elif leader < 0 or not multiplier:
            self.axes[follower] = replace(axis, lower=offset, upper=offset)
        else:
            self._follow(follower, leader, multiplier, offset - multiplier * self.axes[leader].initial_position)

    def _follow(self, follower: int, leader: int, multiplier: float, offset: float) -> None:
        """A mimic joint has no stops, so its range passes to the joint that leads it."""
        axis, self._leaders[follower] = self.axes[follower], leader
        self.axes[follower] = replace(axis, mimic=Mimic(self._compiled.joints[leader], multiplier, offset))
        first, gain, shift = self.leader_of(follower)
        ends = sorted((end + float(self.origins[follower]) - shift) / gain for end in (axis.lower, axis.upper))
        lower, upper = max(ends[0], self.axes[first].lower), min(ends[1], self.axes[first].upper)
        if lower <= upper:
            self.axes[first] = replace(self.axes[first], lower=lower, upper=upper)
        else:
            self._compiled.warn(
                "a joint's range is left out, as its equality keeps it outside", self._compiled.parts.joints[follower]
            )

    def _close(self, number: int) -> None:
        compiled, model = self._compiled, self._compiled.model
        equality, values = compiled.parts.equalities[number], model.eq_data[number]
        ends = [int(model.eq_obj1id[number]), int(model.eq_obj2id[number])]
        is_weld = equality.type == mujoco.mjtEq.mjEQ_WELD
        if model.eq_objtype[number] == mujoco.mjtObj.mjOBJ_SITE:
            frames, ends = [compiled.site_pose(site) for site in ends], model.site_bodyid[ends].tolist()
        elif is_weld:
            frames = [pose_of(values[3:6], values[6:10]), Pose(as_vector(values[:3]))]
        else:
            frames = [Pose(as_vector(values[:3])), Pose(as_vector(values[3:6]))]
        first, second = (compiled.body_pose(body) @ frame for body, frame in zip(ends, frames, strict=True))
        gap, holds_turn = first.inverse() @ second, is_weld and bool(values[10])
        distance = math.hypot(*gap.position)
        angle = 2 * math.asin(min(1, math.hypot(*gap.orientation[:3]))) * holds_turn
        if max(distance, angle) > MAX_GAP:
            text = f"an equality starts {distance:.3g} m and {angle:.3g} rad from closed"
            compiled.warn(f"{text}, and holds its bodies as they stand", equality)
        self._closures.append(
            (number, "fixed" if holds_turn else "ball", min(ends), max(ends), frames[np.argmax(ends)])
        )
        carrying = [set(self._ancestors(body)) for body in ends]
        self._is_looped |= np.isin(model.jnt_bodyid, list(carrying[0] ^ carrying[1]))

    def _ancestors(self, body: int) -> list[int]:
        line = [body]
        while line[-1]:
            line.append(int(self._compiled.model.body_parentid[line[-1]]))
        return line


def _look_like_radians(ends: list[float]) -> bool:
    return any(math.isclose(abs(end), turn, abs_tol=0.005) for end in ends for turn in (math.pi / 2, math.pi, math.tau))
