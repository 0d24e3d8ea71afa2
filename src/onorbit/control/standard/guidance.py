"""Turns a target into the reference that a control law follows, inside the step loop.

goal = frame ∘ path ∘ offset. The reference is the goal plus a deviation, which an approach brings to zero.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store
from onorbit.control.standard import motion as m
from onorbit.control.standard.approach import PLAN_SIZE, approach_time, deviation_at, plan_approach
from onorbit.control.standard.frame import ESTIMATED, Frame, is_known, locate_frame
from onorbit.control.standard.motion import MOTION_SIZE, Motion
from onorbit.control.standard.navigation_noise import normal_vector
from onorbit.control.standard.path import Path, path_at, start_of
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import TICK, Scene

# The rows of `Guidance.rows`, all in world. The first two are motions; the others are linear, then angular.
ACTUAL, REFERENCE, ACCELERATION, ERROR, DIRECTIONS = range(5)
CARRIER = 6  # in the row of the error: the body that carries the target, or 0
ROW_COUNT = DIRECTIONS + 3  # each of the last three holds a direction of sliding and one of turning

# `held`.
IS_ON, STAGE, BEGAN, LAST_TIME, START_POSE = range(5)
SLIDE_PLAN = START_POSE + MOTION_SIZE
TURN_PLAN = SLIDE_PLAN + PLAN_SIZE
LAST_FRAME = TURN_PLAN + PLAN_SIZE
LAST_REFERENCE = LAST_FRAME + MOTION_SIZE
MEMORY_SIZE = LAST_REFERENCE + MOTION_SIZE
FRESH, CHANGED, WAITING, UNDER_WAY = range(4)  # stages: just switched on, a new target, its frame unknown, following

NEAR_SECONDS = 1.0  # a new approach goes on from the old reference if that is within this much travel of the frame
STREAM_SECONDS = 1.0  # a target that is replaced sooner is part of a stream


class Guidance(Component):
    """Attach it before the law that reads its `rows`."""

    period: int
    own: Frame  # the controlled frame
    frame: Frame
    axes: Frame  # lends its attitude to `frame`
    path: Path
    limits: Floats  # speed, acceleration, turn rate, turn acceleration
    controlled: Floats  # 1 or 0: along the frame's x, y and z, then about those of `own`
    noise: Floats  # the standard deviations of position, angle, velocity and angular velocity
    noise_key: int
    rows: FloatRows
    is_compliant: bool = False  # the frame is meant to stray from the reference, so new approaches go on from that

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _guide, self.period)]


@Callback
def _guide(scene: Scene, guidance: Guidance) -> None:
    memory, rows, span = guidance.held, guidance.rows, guidance.period * scene.step
    if not memory[IS_ON]:
        return
    actual, frame = locate_frame(scene, guidance.own), locate_target_frame(scene, guidance)
    # The engine's accelerations depend on whether anything was sampled, so the frame's comes from its last twist.
    push, twirl = Vec(0, 0, 0), Vec(0, 0, 0)
    if memory[STAGE] == UNDER_WAY and guidance.frame.body != ESTIMATED:
        last = m.read_motion(memory[LAST_FRAME:])
        push, twirl = (frame.velocity - last.velocity) / span, (frame.spin - last.spin) / span
    begin(scene, guidance, memory, frame, actual)
    reference = m.compose(frame, reference_at(guidance, memory, scene.time))
    coming = m.compose(m.predicted(frame, push, twirl, span), reference_at(guidance, memory, scene.time + span))
    memory[LAST_TIME] = scene.time + span
    m.write_motion(memory[LAST_FRAME:], frame)
    m.write_motion(memory[LAST_REFERENCE:], coming)

    store(rows[ACCELERATION], 0, (coming.velocity - reference.velocity) / span)  # the mean until the next call
    store(rows[ACCELERATION], 3, (coming.spin - reference.spin) / span)
    reference = _with_noise(guidance, scene.tick, reference)
    m.write_motion(rows[ACTUAL], actual)
    m.write_motion(rows[REFERENCE], reference)
    store(rows[ERROR], 0, reference.position - actual.position)
    store(rows[ERROR], 3, turn_error(guidance, actual, reference))
    rows[ERROR, CARRIER] = max(guidance.frame.body, 0) if guidance.frame.body == guidance.axes.body else 0
    for axis in range(3):
        store(rows[DIRECTIONS + axis], 0, m.rotate(frame, _unit(axis)))
        store(rows[DIRECTIONS + axis], 3, m.rotate(actual, _unit(axis)))


@routine
def locate_target_frame(scene: Scene, guidance: Guidance) -> Motion:
    origin, axes = locate_frame(scene, guidance.frame), locate_frame(scene, guidance.axes)
    return Motion(origin.position, axes.imaginary, axes.real, origin.velocity, axes.spin)


@routine
def begin(scene: Scene, guidance: Guidance, memory: Floats, frame: Motion, actual: Motion) -> None:
    """Plan the approach, if the target is new or its frame has just been found or lost."""
    stage, limits, can_see = memory[STAGE], guidance.limits, is_known(guidance.frame) and is_known(guidance.axes)
    if stage == (UNDER_WAY if can_see else WAITING):
        return
    zero, start = Vec(0, 0, 0), actual
    if stage != FRESH:
        last = m.predicted(m.read_motion(memory[LAST_REFERENCE:]), zero, zero, scene.time - memory[LAST_TIME])
        is_near = norm(last.position - actual.position) <= NEAR_SECONDS * limits[0]
        if guidance.is_compliant or (is_near and norm(m.turn_between(actual, last)) <= NEAR_SECONDS * limits[2]):
            start = last
    here = m.seen_from(frame, start)
    is_smooth = stage != CHANGED or scene.time - memory[BEGAN] > STREAM_SECONDS
    memory[STAGE], memory[BEGAN] = UNDER_WAY if can_see else WAITING, scene.time
    m.write_motion(memory[START_POSE:], start_of(guidance.path, here) if can_see else here)
    goal = _goal(guidance, memory, 0.0)
    rotation = m.turn_between(goal, here)
    plan_approach(memory[SLIDE_PLAN:], here.position - goal.position, here.velocity, limits[0], limits[1], is_smooth)
    plan_approach(memory[TURN_PLAN:], rotation, m.rate_of(rotation, here.spin), limits[2], limits[3], is_smooth)


@routine
def _goal(guidance: Guidance, memory: Floats, elapsed: float) -> Motion:
    if memory[STAGE] == WAITING:
        return m.read_pose(memory, START_POSE)
    wait = _approach_time(memory) if guidance.path.waits else 0.0
    return path_at(guidance.path, memory[START_POSE:], max(elapsed - wait, 0.0))


@inlined
def goal_at(guidance: Guidance, memory: Floats, time: float) -> Motion:
    """In the target's frame, as is `reference_at`."""
    return _goal(guidance, memory, time - memory[BEGAN])


@routine
def reference_at(guidance: Guidance, memory: Floats, time: float) -> Motion:
    goal, zero = goal_at(guidance, memory, time), Vec(0, 0, 0)
    shift, shift_rate = deviation_at(memory[SLIDE_PLAN:], time - memory[BEGAN])
    rotation, rotation_rate = deviation_at(memory[TURN_PLAN:], time - memory[BEGAN])
    imaginary, real = m.turned(goal, rotation)
    aside, aside_real = m.turned(Motion(zero, zero, 1.0, zero, zero), rotation)
    spin = m.spin_of(rotation, rotation_rate) + m.rotate(Motion(zero, aside, aside_real, zero, zero), goal.spin)
    return Motion(goal.position + shift, imaginary, real, goal.velocity + shift_rate, spin)


@inlined
def _approach_time(memory: Floats) -> float:
    return max(approach_time(memory[SLIDE_PLAN:]), approach_time(memory[TURN_PLAN:]))


@routine
def time_left(guidance: Guidance, memory: Floats, time: float) -> float:
    approach, path = _approach_time(memory), guidance.path
    whole = approach + path.duration if path.waits else max(approach, path.duration)
    return max(memory[BEGAN] + whole - time, 0.0)


@routine
def turn_error(guidance: Guidance, actual: Motion, wanted: Motion) -> Vec:
    """With one axis left free, only that axis has to point the right way."""
    if guidance.controlled[3] + guidance.controlled[4] + guidance.controlled[5] != 2.0:
        return m.turn_between(actual, wanted)
    free = Vec(1, 1, 1) - load(guidance.controlled, 3)
    pointing, aim = m.rotate(actual, free), m.rotate(wanted, free)
    normal = cross(pointing, aim)
    if norm(normal) < 1e-12:  # the same way, or the opposite way, which any normal will reach
        return (0.0 if dot(pointing, aim) > 0 else math.pi) * m.rotate(actual, Vec(free.y, free.z, free.x))
    return (math.atan2(norm(normal), dot(pointing, aim)) / norm(normal)) * normal


@inlined
def _unit(axis: int) -> Vec:
    return Vec(1.0 if axis == 0 else 0.0, 1.0 if axis == 1 else 0.0, 1.0 if axis == 2 else 0.0)


@routine
def _with_noise(guidance: Guidance, tick: int, true: Motion) -> Motion:
    noise, key = guidance.noise, guidance.noise_key
    imaginary, real = m.turned(true, normal_vector(key, 4 * tick + 1, noise[1]))
    position = true.position + normal_vector(key, 4 * tick, noise[0])
    velocity = true.velocity + normal_vector(key, 4 * tick + 2, noise[2])
    return Motion(position, imaginary, real, velocity, true.spin + normal_vector(key, 4 * tick + 3, noise[3]))
