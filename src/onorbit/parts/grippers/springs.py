"""All of a latch that gives way: its springs and dampers, its retraction, its breaking and its push-off spring.

Each force acts on both bodies at the target's point, so momentum is kept. None of its events waits for a tick.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Discrete, Floats
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import (
    Vec,
    cross,
    dot,
    load,
    norm,
    quaternion_of,
    quaternion_product,
    rotation_vector,
    store,
    times,
    turn,
)
from onorbit.parts.grippers import latch as law
from onorbit.parts.grippers.latch import Latch, attitude, in_world
from onorbit.physics.derivative import derivative, locate
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import (
    AFTER_SUBSTEP,
    LOCATED,
    PLAN,
    SETTLED,
    STAGE,
    SUBSTEP,
    Bodies,
    Scene,
    angular_velocity,
    couple,
    expect_event,
    point_velocity,
    run_hooks,
)

STEEPEST = 1.875  # the greatest slope of the quintic from 0 to 1
MATING_SHARE = 0.01  # of the retraction's speeds: the most at which the hard mate closes
OVERSHOOT = 3e-4  # of a tolerance or a breaking load: how far past it a substep is aimed
PEAK_ERROR, LEAST_LOAD = 1e-3, 1e-3  # by which substeps may miss a peak, as a share and of a load in N or N·m
FIRST_SUBSTEP, LEAST_SUBSTEP = 1e-4, 1e-6  # s

_SHIFT, _SWING, _BEGAN, _DURATION, PATH_SIZE = 0, 3, 6, 7, 8  # of `path`


class Springs(Load):
    path: Discrete[Floats]  # of the retraction, from the weld's geometry and in the gripper's link
    last_margin: Discrete[float] = math.inf  # to the next event, after the last substep
    last_speeds: Discrete[Floats]  # of the strain, likewise
    largest_loads: Discrete[Floats]
    latch: Latch
    stiffness: Floats  # this and the next four are linear, then angular
    damping: Floats
    breaking_load: Floats
    retraction_speeds: Floats
    mating_tolerances: Floats
    free_damping: float
    mated_pose: Floats  # of the target's frame in the gripper's link: position, then x, y, z, w
    push: Floats  # the direction in that link, the stiffness and the stroke
    strain: Floats  # scratch: the shift, the turn and then their rates

    def hooks(self) -> Sequence[Hook]:
        breaking = [Hook(SETTLED, _refuse_overload)] if self.breaking_load.min() < math.inf else []
        coupling = [Hook(LOCATED, _declare_springs)] if self.stiffness.any() or self.free_damping else []
        return [*coupling, Hook(STAGE, _pull), *breaking, Hook(AFTER_SUBSTEP, _watch), Hook(PLAN, _expect_events)]


@Callback
def _pull(scene: Scene, springs: Springs) -> None:
    latch, bodies, strain = springs.latch, scene.bodies, springs.strain
    clear(latch.spring_wrench)
    clear(springs.wrenches)
    if latch.springs == law.IDLE or latch.springs == law.MATED:
        return
    point, torque = _find_strain(scene, springs), Vec(0, 0, 0)
    if latch.springs == law.PUSHING:
        force = -springs.push[3] * max(_stroke_left(bodies, springs), 0.0) * _push_direction(bodies, springs)
    else:
        force = springs.stiffness[0] * load(strain, 0) + springs.damping[0] * load(strain, 6)
        spin = load(strain, 9)
        free = _free_part(bodies, latch, spin)
        torque = springs.stiffness[1] * load(strain, 3) + springs.damping[1] * (spin - free)
        torque += springs.free_damping * free
    for body, sign in ((latch.body, 1.0), (latch.held_body, -1.0)):
        store(springs.wrenches[body], 0, sign * force)
        store(springs.wrenches[body], 3, sign * (torque + cross(point - load(bodies.center[body], 0), force)))
    store(latch.spring_wrench, 0, force)
    store(latch.spring_wrench, 3, torque + cross(point - in_world(bodies, latch.body, load(latch.pose, 0)), force))


@inlined
def _push_direction(bodies: Bodies, springs: Springs) -> Vec:
    return times(bodies.rotation[springs.latch.body], load(springs.push, 0))


@inlined
def _stroke_left(bodies: Bodies, springs: Springs) -> float:
    return springs.push[4] - dot(load(springs.strain, 0), _push_direction(bodies, springs))


@inlined
def _free_part(bodies: Bodies, latch: Latch, spin: Vec) -> Vec:
    if latch.springs == law.RETRACTING or latch.freedom == law.NO_FREEDOM:
        return Vec(0, 0, 0)
    axis = times(bodies.rotation[latch.body], load(latch.axis, 0))
    return spin if latch.freedom == law.BALL else dot(spin, axis) * axis


@routine
def _find_strain(scene: Scene, springs: Springs) -> Vec:
    """Fill `strain` with how far the target is from where the springs are at rest, and return its point."""
    bodies, latch, path = scene.bodies, springs.latch, springs.path
    own, other, geometry = latch.body, latch.held_body, latch.welds.geometry[latch.own_welds[0]]
    done, pace = 0.0, 0.0
    if latch.springs == law.RETRACTING:
        s = min((scene.time - path[_BEGAN]) / path[_DURATION], 1.0)
        done, pace = s**3 * (10.0 + s * (6.0 * s - 15.0)), 30.0 * (s * (1.0 - s)) ** 2 / path[_DURATION]
    point, axes = in_world(bodies, other, load(geometry, law.THEIR_POINT)), bodies.rotation[own]
    rest = in_world(bodies, own, load(geometry, law.OWN_POINT) + done * load(path, _SHIFT))
    swing, real = quaternion_of(done * load(path, _SWING))
    error, real = _turn_from(bodies, latch, swing, real)
    angle = rotation_vector(error, real)
    if latch.springs != law.RETRACTING and latch.freedom != law.NO_FREEDOM:
        axis = times(axes, load(latch.axis, 0))
        angle = _tilt(axis, turn(error, real, axis)) if latch.freedom == law.HINGE else Vec(0, 0, 0)
    velocity = point_velocity(bodies, other, point) - point_velocity(bodies, own, point)
    spin = angular_velocity(bodies, other) - angular_velocity(bodies, own)
    store(springs.strain, 0, point - rest)
    store(springs.strain, 3, angle)
    store(springs.strain, 6, velocity - pace * times(axes, load(path, _SHIFT)))
    store(springs.strain, 9, spin - pace * times(axes, load(path, _SWING)))
    return point


@inlined
def _turn_from(bodies: Bodies, latch: Latch, swing: Vec, swing_real: float) -> tuple[Vec, float]:
    """Return, in world axes, the held body's turn from the weld's once that has been swung in the gripper's link."""
    own, other = bodies.quaternion[latch.body], bodies.quaternion[latch.held_body]
    geometry = latch.welds.geometry[latch.own_welds[0]]
    rest, real = quaternion_product(swing, swing_real, load(geometry, law.TURN + 1), geometry[law.TURN])
    rest, real = quaternion_product(load(own, 1), own[0], rest, real)
    return quaternion_product(load(other, 1), other[0], -rest, real)


@inlined
def _tilt(start: Vec, end: Vec) -> Vec:
    """Return the rotation vector of the shortest turn between two directions."""
    across = cross(start, end)
    return math.atan2(norm(across), dot(start, end)) / max(norm(across), 1e-300) * across


@Callback
def _watch(scene: Scene, springs: Springs) -> None:
    latch, margin, was = springs.latch, math.inf, springs.latch.status
    if latch.springs == law.PUSHING:
        _find_strain(scene, springs)
        latch.springs = law.PUSHING if _stroke_left(scene.bodies, springs) > 0 else law.IDLE
    if latch.status == law.ARMED and not latch.is_rigid:
        margin = law.close_if_near(scene, latch) - 1.0
    if latch.status == law.LATCHED:
        if latch.wants_retraction and latch.springs == law.HOLDING:
            _begin_retraction(scene, springs)
        if latch.springs != law.MATED and not latch.is_rigid:
            _follow_strain(scene, springs, was != law.LATCHED or scene.is_moved)
        margin = _margin_to_breaking(scene, springs)
        if margin < 0:
            run_hooks(scene, SUBSTEP)  # so that the load that broke it is seen
            law.open_latch(scene.bodies, latch)
            latch.is_broken = scene.is_moved = True
            locate(scene)
    if latch.status != was or scene.is_moved or math.isinf(springs.last_margin):
        scene.next_substep = min(scene.next_substep, FIRST_SUBSTEP if 0 <= margin < math.inf else math.inf)
    elif 0 <= margin < springs.last_margin:
        seconds = (margin + OVERSHOOT) * scene.horizon / (springs.last_margin - margin)
        scene.next_substep = min(scene.next_substep, max(seconds, LEAST_SUBSTEP))
    springs.last_margin = margin


@inlined
def _margin_to_breaking(scene: Scene, springs: Springs) -> float:
    if min(springs.breaking_load[0], springs.breaking_load[1]) == math.inf:
        return math.inf
    derivative(scene)
    return 1.0 - _share_of_breaking(scene, springs)


@inlined
def _share_of_breaking(scene: Scene, springs: Springs) -> float:
    force, torque, _ = law.latch_wrench(scene, springs.latch)
    return max(norm(force) / springs.breaking_load[0], norm(torque) / springs.breaking_load[1])


@Callback
def _refuse_overload(scene: Scene, springs: Springs) -> None:
    """A load may rise faster than the last substep foretold."""
    is_held = springs.latch.status == law.LATCHED and scene.horizon > 0.1 * LEAST_SUBSTEP
    if is_held and _share_of_breaking(scene, springs) > 1.0 + 10.0 * OVERSHOOT:
        scene.needed_substep = min(scene.needed_substep, 0.3 * scene.horizon)


@Callback
def _declare_springs(scene: Scene, springs: Springs) -> None:
    """Tell the integrator how stiff the springs make each joint that they load, as on a light wrist.

    Each joint is given twice the stiffness and damping that it would feel if it alone moved.
    """
    latch, bodies, dofs = springs.latch, scene.bodies, scene.dofs
    if latch.springs != law.HOLDING and latch.springs != law.RETRACTING:
        return
    point = in_world(bodies, latch.body, load(latch.pose, 0))
    for body in (latch.body, latch.held_body):
        dof, arm = bodies.last_dof[body], point - load(bodies.subtree_center[bodies.root[body]], 0)
        while dof >= 0 and dofs.mobility[dof]:  # a free root has none
            turning = load(dofs.motion[dof], 0)
            moving = load(dofs.motion[dof], 3) + cross(turning, arm)
            linear, angular = 2.0 * dot(moving, moving), 2.0 * dot(turning, turning)
            damping = linear * springs.damping[0] + angular * max(springs.damping[1], springs.free_damping)
            couple(dofs, dof, damping, linear * springs.stiffness[0] + angular * springs.stiffness[1])
            dof = dofs.parent[dof]


@inlined
def _follow_strain(scene: Scene, springs: Springs, is_new: bool) -> None:
    """Keep the substeps short enough to see each peak of the load, and close the hard mate."""
    latch, strain, last = springs.latch, springs.strain, springs.last_speeds
    _find_strain(scene, springs)
    is_home = latch.springs == law.RETRACTING and scene.time >= springs.path[_BEGAN] + springs.path[_DURATION]
    for part in range(2):
        size, speed = norm(load(strain, 3 * part)), load(strain, 6 + 3 * part)
        speed -= _free_part(scene.bodies, latch, speed) if part else Vec(0, 0, 0)
        is_home &= size <= springs.mating_tolerances[part]
        is_home &= norm(speed) <= MATING_SHARE * springs.retraction_speeds[part]
        carried = springs.stiffness[part] * size + springs.damping[part] * norm(speed)
        springs.largest_loads[part] = max(carried, LEAST_LOAD if is_new else springs.largest_loads[part])
        bend = springs.stiffness[part] * norm(speed - load(last, 3 * part)) / scene.horizon
        seconds = FIRST_SUBSTEP if is_new else math.sqrt(8.0 * PEAK_ERROR * springs.largest_loads[part] / bend)
        scene.next_substep = min(scene.next_substep, max(seconds, LEAST_SUBSTEP))
        store(last, 3 * part, speed)
    if is_home:
        latch.springs = law.MATED
        law.hold_as_found(scene.bodies, latch, True)
        locate(scene)


@routine
def _begin_retraction(scene: Scene, springs: Springs) -> None:
    """Lay a path from where the springs are at rest now to the mated pose. Any freedom ends where it is."""
    bodies, latch, path, target = scene.bodies, springs.latch, springs.path, springs.latch.target_pose
    geometry, own = latch.welds.geometry[latch.own_welds[0]], bodies.quaternion[latch.body]
    _find_strain(scene, springs)
    unstrain, real = quaternion_of(-load(springs.strain, 3))  # to find the target's frame at rest, in the link
    frame, frame_real = attitude(bodies, latch.held_body, target)
    frame, frame_real = quaternion_product(unstrain, real, frame, frame_real)
    frame, frame_real = quaternion_product(-load(own, 1), own[0], frame, frame_real)
    rest, geometry[law.TURN] = quaternion_product(frame, frame_real, -load(target, 3), target[6])
    store(geometry, law.TURN + 1, rest)
    goal, goal_real, z = load(springs.mated_pose, 3), springs.mated_pose[6], Vec(0, 0, 1)
    between, real = quaternion_product(goal, goal_real, -frame, frame_real)
    swing = rotation_vector(between, real)
    if latch.ignores_roll:
        swing = _tilt(turn(frame, frame_real, z), turn(goal, goal_real, z))
    between, real = quaternion_of(swing)
    arm = turn(between, real, turn(rest, geometry[law.TURN], load(geometry, law.THEIR_POINT) - load(target, 0)))
    shift = load(springs.mated_pose, 0) + arm - load(geometry, law.OWN_POINT)
    store(path, _SHIFT, shift)
    store(path, _SWING, swing)
    seconds = max(norm(shift) / springs.retraction_speeds[0], norm(swing) / springs.retraction_speeds[1])
    path[_BEGAN], path[_DURATION] = scene.time, max(STEEPEST * seconds, FIRST_SUBSTEP)
    latch.springs = law.RETRACTING


@Callback
def _expect_events(scene: Scene, springs: Springs) -> None:
    """A long step would pass over these, and over the peaks of a load that is still ringing."""
    latch = springs.latch
    may_break = latch.status == law.LATCHED and springs.last_margin < math.inf
    if may_break or latch.springs == law.RETRACTING or latch.springs == law.PUSHING:
        expect_event(scene, scene.time)
    elif latch.springs == law.HOLDING and scene.next_substep < math.inf:
        expect_event(scene, scene.time + (0.0 if scene.next_substep < 10.0 else scene.next_substep))
