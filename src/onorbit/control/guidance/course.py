"""The way from where a frame is to its goal, as a function of time. All is as seen from the target's frame.

goal = path ∘ offset. The reference is the goal plus a deviation, which an approach brings to zero.
A shaper acts on the path and on the deviation, but not in a stream, where each plan is dropped before its echoes come.
"""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, Floats, Ints
from onorbit.base.kernel import inlined, kernel, routine
from onorbit.base.vec import Vec, dot, load, norm
from onorbit.control import motion as m
from onorbit.control.guidance.approach import Approach, approach_time, deviation_at, no_approach, plan_approach
from onorbit.control.guidance.path import Path, path_at, start_of
from onorbit.control.guidance.shaper import DELAY, WEIGHT, Shaper, shaper_length
from onorbit.control.motion import MOTION_SIZE, Motion

SPEED, ACCELERATION, ANGULAR_SPEED, ANGULAR_ACCELERATION = range(4)  # the places in `Course.limits`
USUAL_LIMITS = (0.1, 0.05, 0.2, 0.1)

FRESH, CHANGED, WAITING, UNDER_WAY = range(4)  # stages: just switched on, a new target, its frame unknown, following

STREAM_SECONDS = 1.0  # a target that is replaced sooner is part of a stream


class Course(Block):
    path: Discrete[Path]
    limits: Discrete[Floats]
    is_given: Discrete[Ints]  # for each limit, whether any target has set it
    shaper: Shaper


class Progress(Block):
    """How a course is being followed."""

    stage: Discrete[int] = FRESH
    began: Discrete[float] = 0.0
    turn_delay: Discrete[float] = 0.0  # from then to the start of the turn's plan
    start_pose: Discrete[Floats]
    slide: Discrete[Approach]
    turn: Discrete[Approach]


def no_progress() -> Progress:
    return Progress(start_pose=np.zeros(MOTION_SIZE), slide=no_approach(), turn=no_approach())


@kernel
def is_streamed(progress: Progress, time: float) -> bool:
    """Whether a new target has come on the heels of the last."""
    return progress.stage == CHANGED and time - progress.began <= STREAM_SECONDS


@routine
def set_out(course: Course, progress: Progress, time: float, here: Motion, can_see: bool) -> None:
    """Plan the approach from `here`. While the target's frame cannot be seen, the goal is to stay."""
    is_smooth = not is_streamed(progress, time)
    progress.stage, progress.began, progress.turn_delay = UNDER_WAY if can_see else WAITING, time, 0.0
    m.write_motion(progress.start_pose, start_of(course.path, here) if can_see else here)
    goal, limits = _goal(course, progress, 0.0), course.limits
    shift, rotation = here.position - goal.position, m.turn_between(goal, here)
    slip, rate = (
        here.velocity - goal.velocity,
        m.rate_of(rotation, here.spin - m.rotate(m.turned_by(rotation), goal.spin)),
    )
    if is_smooth and course.shaper.count:  # the copies lag by this on average, so the plan begins that far ahead
        lead = course.shaper.mean_delay
        shift, rotation = shift + lead * slip, rotation + lead * rate
    plan_approach(progress.slide, shift, slip, limits[SPEED], limits[ACCELERATION], is_smooth)
    plan_approach(progress.turn, rotation, rate, limits[ANGULAR_SPEED], limits[ANGULAR_ACCELERATION], is_smooth)


@routine
def take_shorter_way(course: Course, progress: Progress, time: float) -> None:
    """Plan the turn anew once it has overshot by half a turn, so that a tumble is not unwound when it has stopped."""
    elapsed, limits = time - progress.began, course.limits
    rotation, rate = _deviation(course.shaper, progress.turn, elapsed - progress.turn_delay)
    if norm(rotation) > math.pi and dot(rotation, rate) > 0.0:
        same = (1.0 - math.tau / norm(rotation)) * rotation
        rate = m.rate_of(same, m.spin_of(rotation, rate))
        plan_approach(progress.turn, same, rate, limits[ANGULAR_SPEED], limits[ANGULAR_ACCELERATION], False)
        progress.turn_delay = elapsed


@routine
def _goal(course: Course, progress: Progress, elapsed: float) -> Motion:
    if progress.stage == WAITING:
        return m.read_pose(progress.start_pose, 0)
    shaper, path = course.shaper, course.path
    elapsed -= _approach_time(course, progress) if path.waits else 0.0
    plain = path_at(path, progress.start_pose, max(elapsed, 0.0))
    if not (shaper.count and path.duration):
        return plain
    position, rotation, velocity, spin = Vec(0, 0, 0), Vec(0, 0, 0), Vec(0, 0, 0), Vec(0, 0, 0)
    for index in range(shaper.count):
        delay, weight = shaper.impulses[index, DELAY], shaper.impulses[index, WEIGHT]
        copy = path_at(path, progress.start_pose, max(elapsed - delay, 0.0))
        position, rotation = position + weight * copy.position, rotation + weight * m.turn_between(plain, copy)
        velocity, spin = velocity + weight * copy.velocity, spin + weight * copy.spin
    imaginary, real = m.turned(plain, rotation)
    return Motion(position, imaginary, real, velocity, spin)


@routine
def _deviation(shaper: Shaper, plan: Approach, elapsed: float) -> tuple[Vec, Vec]:
    if not (shaper.count and plan.is_smooth):
        return deviation_at(plan, elapsed)
    deviation, rate = Vec(0, 0, 0), Vec(0, 0, 0)
    for index in range(shaper.count):
        own_time, weight = elapsed - shaper.impulses[index, DELAY], shaper.impulses[index, WEIGHT]
        if own_time > 0.0:
            own, own_rate = deviation_at(plan, own_time)
        else:  # it coasts until its plan begins
            own_rate = load(plan.start_rate, 0)
            own = load(plan.start, 0) + own_time * own_rate
        deviation, rate = deviation + weight * own, rate + weight * own_rate
    return deviation, rate


@inlined
def goal_at(course: Course, progress: Progress, time: float) -> Motion:
    return _goal(course, progress, time - progress.began)


@routine
def reference_at(course: Course, progress: Progress, time: float) -> Motion:
    goal, elapsed = goal_at(course, progress, time), time - progress.began
    shift, shift_rate = _deviation(course.shaper, progress.slide, elapsed)
    rotation, rotation_rate = _deviation(course.shaper, progress.turn, elapsed - progress.turn_delay)
    imaginary, real = m.turned(goal, rotation)
    spin = m.spin_of(rotation, rotation_rate) + m.rotate(m.turned_by(rotation), goal.spin)
    return Motion(goal.position + shift, imaginary, real, goal.velocity + shift_rate, spin)


@inlined
def _shaped_time(shaper: Shaper, plan: Approach) -> float:
    seconds = approach_time(plan)
    return seconds + shaper_length(shaper) if plan.is_smooth and seconds else seconds


@routine
def _approach_time(course: Course, progress: Progress) -> float:
    shaper = course.shaper
    return max(_shaped_time(shaper, progress.slide), progress.turn_delay + _shaped_time(shaper, progress.turn))


@routine
def time_left(course: Course, progress: Progress, time: float) -> float:
    approach, path = _approach_time(course, progress), course.path
    duration = path.duration + shaper_length(course.shaper) if path.duration else 0.0
    whole = approach + duration if path.waits else max(approach, duration)
    return max(progress.began + whole - time, 0.0)
