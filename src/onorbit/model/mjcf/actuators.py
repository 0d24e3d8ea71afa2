"""An MJCF file's actuators: one on a joint becomes that joint's servo, and one on a site a thruster.

MuJoCo's force is gain · ctrl + bias₀ + bias₁ · length + bias₂ · rate, where the length is gear · position.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.actuators import Actuators, JointMotor, Rocket
from onorbit.model.mjcf.compiled import ON_JOINT, SLIDE, Compiled
from onorbit.model.mjcf.joints import Joints

_THROUGH, _DYNAMICS = mujoco.mjtTrn, mujoco.mjtDyn
_UNBOUNDED = (-math.inf, math.inf)
_RANGE_ROUNDING = 0.01  # of a joint's range: by which a ctrlrange that is meant to be the same may fall short


@dataclass(frozen=True)
class _Law:
    """At the joint, effort = push − stiffness · position − damping · velocity, while ctrl is as near 0 as it may be."""

    actuator: Any
    push: float
    stiffness: float
    damping: float
    efforts: tuple[float, float]  # the least and the most


def read_actuators(compiled: Compiled, joints: Joints) -> Actuators:
    """It also sets the effort limits of the joints' axes."""
    laws: dict[int, list[_Law]] = defaultdict(list)
    rockets: list[Rocket] = []
    for tendon in compiled.spec.tendons:
        passive = [*tendon.stiffness, *tendon.damping, tendon.frictionloss, tendon.armature]
        dropped = "the spring, damper, friction or limit of a tendon"
        compiled.warn_of(tendon, [(dropped, [*passive, compiled.model.tendon_limited[tendon.id]])])
    for actuator in compiled.spec.actuators:
        if not compiled.is_on("actuation") or compiled.model.opt.disableactuator >> max(actuator.group, 0) & 1:
            compiled.note("an actuator that <option> switches off is left out", actuator)
        elif not _is_linear(actuator):
            compiled.warn(
                "an actuator is left out, as only motors and position and velocity servos are modelled", actuator
            )
        elif actuator.trntype == _THROUGH.mjTRN_SITE and not actuator.refsite:
            rockets += _rockets(compiled, actuator)
        elif gearing := _gearing(compiled, actuator, joints):
            laws[gearing[0]].append(_law(compiled, actuator, joints, *gearing))
        else:
            compiled.warn("an actuator is left out, as it drives neither one slide or hinge nor a site", actuator)
    for joint in joints.axes:
        ranges = [compiled.model.jnt_actfrcrange[joint]] if compiled.model.jnt_actfrclimited[joint] else []
        if joint in laws:
            ranges.append(np.sum([law.efforts for law in laws[joint]], axis=0))
        if ranges:
            least, most = max(ends[0] for ends in ranges), min(ends[1] for ends in ranges)
            if not math.isclose(-least, most):
                compiled.warn(
                    "a joint's effort is limited to the same in both directions, the larger",
                    compiled.parts.joints[joint],
                )
            joints.axes[joint] = replace(joints.axes[joint], effort_limit=float(max(-least, most)) or math.inf)
    return Actuators(tuple(rockets), motors=tuple(_motor(compiled, joint, own) for joint, own in laws.items()))


def _is_linear(actuator: Any) -> bool:
    has_plain_bias = actuator.biastype in (mujoco.mjtBias.mjBIAS_NONE, mujoco.mjtBias.mjBIAS_AFFINE)
    is_prompt = actuator.dyntype in (_DYNAMICS.mjDYN_NONE, _DYNAMICS.mjDYN_FILTER, _DYNAMICS.mjDYN_FILTEREXACT)
    has_fixed_gain = actuator.gaintype == mujoco.mjtGain.mjGAIN_FIXED
    return bool(has_plain_bias and is_prompt and has_fixed_gain and not actuator.plugin.active)


def _terms(compiled: Compiled, actuator: Any) -> tuple[float, list[float], list[float], list[float]]:
    """Return the gain, the three biases, and the ranges of ctrl and of the force."""
    model, number = compiled.model, actuator.id
    has_bias, control = actuator.biastype == mujoco.mjtBias.mjBIAS_AFFINE, model.actuator_ctrladr[number]
    is_clamped = model.actuator_ctrllimited[control] and compiled.is_on("clampctrl")
    controls = model.actuator_ctrlrange[control].tolist() if is_clamped else list(_UNBOUNDED)
    forces = model.actuator_forcerange[number].tolist() if model.actuator_forcelimited[number] else list(_UNBOUNDED)
    lag = actuator.dyntype != _DYNAMICS.mjDYN_NONE or actuator.delay
    compiled.warn_of(
        actuator,
        [("an actuator's lag or delay", lag), ("an actuator's nonlinear damping", model.actuator_dampingpoly[number])],
    )
    return (
        float(model.actuator_gainprm[number, 0]),
        (model.actuator_biasprm[number, :3] * has_bias).tolist(),
        controls,
        forces,
    )


def _scaled(ends: list[float], factor: float) -> list[float]:
    return sorted(factor * end if factor else 0.0 for end in ends)


def _gearing(compiled: Compiled, actuator: Any, joints: Joints) -> tuple[int, float, float] | None:
    """Return the one joint that sets the actuator's length, and that length as a gain and an offset."""
    model, target = compiled.model, int(compiled.model.actuator_trnid[actuator.id, 0])
    if actuator.trntype == _THROUGH.mjTRN_TENDON:
        wraps = slice(model.tendon_adr[target], model.tendon_adr[target] + model.tendon_num[target])
        if any(model.wrap_type[wraps] != mujoco.mjtWrap.mjWRAP_JOINT):
            return None
        shares = list(zip(model.wrap_objid[wraps].tolist(), model.wrap_prm[wraps].tolist(), strict=True))
    elif int(actuator.trntype) in ON_JOINT and model.jnt_type[target] >= SLIDE:
        shares = [(target, 1.0)]
    else:
        return None
    leaders, gains, offsets = zip(*(joints.leader_of(joint) for joint, _ in shares), strict=True)
    weights = actuator.gear[0] * np.array([share for _, share in shares])
    if len(set(leaders)) > 1 or not weights @ gains:
        return None
    if actuator.trntype == _THROUGH.mjTRN_TENDON:
        unused = [actuator.armature, *actuator.damping, model.tendon_actfrclimited[target]]
        compiled.warn_of(actuator, [("the armature, damping or actuatorfrcrange of a driven tendon", unused)])
    return leaders[0], float(weights @ gains), float(weights @ offsets)


def _law(compiled: Compiled, actuator: Any, joints: Joints, joint: int, gear: float, offset: float) -> _Law:
    gain, (constant, by_length, by_rate), controls, forces = _terms(compiled, actuator)
    constant += by_length * offset
    pushes, axis = _scaled([end + constant for end in _scaled(controls, gain)], gear), joints.axes[joint]
    stiffness, damping, efforts = -by_length * gear**2, -by_rate * gear**2, _scaled(forces, gear)
    if stiffness > 0:
        slack = _RANGE_ROUNDING * (pushes[1] - pushes[0]) / stiffness
        if pushes[0] / stiffness > axis.lower + slack or pushes[1] / stiffness < axis.upper - slack:
            compiled.warn("a position servo's commands are kept to its joint's range, not to its ctrlrange", actuator)
    elif not damping:
        efforts = np.clip(pushes, efforts[0], efforts[1]).tolist()
    elif math.isfinite(pushes[1]):
        compiled.warn("a velocity servo's commands are not kept to its ctrlrange", actuator)
    push = gear * (gain * float(np.clip(0.0, controls[0], controls[1])) + constant)
    return _Law(actuator, push, stiffness, damping, (efforts[0], efforts[1]))


def _motor(compiled: Compiled, joint: int, laws: list[_Law]) -> JointMotor:
    push, stiffness, damping = np.sum([(law.push, law.stiffness, law.damping) for law in laws], axis=0).tolist()
    actuator, name = laws[0].actuator, compiled.joints[joint]
    where = compiled.where(actuator)
    if len(laws) > 1 and (stiffness or damping):
        compiled.warn("the actuators of one joint become one servo, with the sum of their gains and limits", actuator)
    if stiffness < 0 or damping < 0:
        compiled.warn("an actuator's bias is left out, as it would drive its joint unstable", actuator)
        return JointMotor(name, "effort", 0.0, where=where)
    if stiffness:
        return JointMotor(name, "position", push / stiffness, stiffness, damping, where)
    return (
        JointMotor(name, "velocity", push / damping, damping, where=where)
        if damping
        else JointMotor(name, "effort", push, where=where)
    )


def _rockets(compiled: Compiled, actuator: Any) -> Iterator[Rocket]:
    """A rocket only pushes, so a force of either sign takes two."""
    gain, biases, controls, forces = _terms(compiled, actuator)
    site = int(compiled.model.actuator_trnid[actuator.id, 0])
    body, pose = compiled.model.site_bodyid[site], compiled.site_pose(site)
    compiled.warn_of(actuator, [("the bias of an actuator on a site", biases)])
    if np.any(actuator.gear[3:]):
        compiled.warn("the torque of an actuator on a site is left out. `wheels` or `set_wrench` give one", actuator)
    if not (body and np.any(actuator.gear[:3])):
        return
    least, most = np.clip(_scaled(controls, gain), forces[0], forces[1]).tolist()
    if math.isinf(most - least):
        text = (
            "an actuator on a site has no range, so its thruster's setpoint is a ctrl of 0 to 1. Set its `max_thrust`"
        )
        compiled.warn(text, actuator)
        least, most = sorted((0.0, gain))
    if not least <= 0 <= most:
        compiled.warn("a thruster starts off, though its actuator's range leaves out 0", actuator)
    name = actuator.name or compiled.new_name(f"actuator_{actuator.id}")
    link, where = compiled.bodies[body], compiled.where(actuator)
    for suffix, force in zip(("", "_reverse"), filter(None, (max(most, 0), min(least, 0))), strict=False):
        push = pose.rotate(as_vector(force * actuator.gear[:3]))
        along_push = as_unit_quaternion(Rotation.align_vectors(push, (1, 0, 0))[0].as_quat())
        yield Rocket(name + suffix, link, Pose(pose.position, along_push), math.hypot(*push), where=where)
