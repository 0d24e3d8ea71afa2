"""The way from where a frame is to its goal, as a function of time. All is as seen from the target's frame.

goal = path ∘ offset. The reference is the goal plus a deviation, which an approach brings to zero.
"""

import math

from onorbit.base.block import Block, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import dot, norm
from onorbit.control import motion as m
from onorbit.control.guidance.approach import PLAN_SIZE, approach_time, deviation_at, plan_approach
from onorbit.control.guidance.path import Path, path_at, start_of
from onorbit.control.motion import MOTION_SIZE, Motion

SPEED, ACCELERATION, ANGULAR_SPEED, ANGULAR_ACCELERATION = range(4)  # the places in `Course.limits`
USUAL_LIMITS = (0.1, 0.05, 0.2, 0.1)

# A memory, as it is stored. TURN_DELAY is the time from BEGAN to the start of the turn's plan.
STAGE, BEGAN, TURN_DELAY, START_POSE = range(4)
SLIDE_PLAN = START_POSE + MOTION_SIZE
TURN_PLAN = SLIDE_PLAN + PLAN_SIZE
MEMORY_SIZE = TURN_PLAN + PLAN_SIZE
FRESH, CHANGED, WAITING, UNDER_WAY = range(4)  # stages: just switched on, a new target, its frame unknown, following

STREAM_SECONDS = 1.0  # a target that is replaced sooner is part of a stream


class Course(Block):
    path: Path
    limits: Floats
    is_given: Ints  # for each limit, whether any target has set it


@routine
def set_out(course: Course, memory: Floats, time: float, here: Motion, can_see: bool) -> None:
    """Plan the approach from `here`. While the target's frame cannot be seen, the goal is to stay."""
    is_smooth = memory[STAGE] != CHANGED or time - memory[BEGAN] > STREAM_SECONDS
    memory[STAGE], memory[BEGAN], memory[TURN_DELAY] = UNDER_WAY if can_see else WAITING, time, 0.0
    m.write_motion(memory[START_POSE:], start_of(course.path, here) if can_see else here)
    goal, limits = _goal(course, memory, 0.0), course.limits
    shift, rotation = here.position - goal.position, m.turn_between(goal, here)
    plan_approach(memory[SLIDE_PLAN:], shift, here.velocity, limits[SPEED], limits[ACCELERATION], is_smooth)
    rate = m.rate_of(rotation, here.spin)
    plan_approach(memory[TURN_PLAN:], rotation, rate, limits[ANGULAR_SPEED], limits[ANGULAR_ACCELERATION], is_smooth)


@routine
def take_shorter_way(course: Course, memory: Floats, time: float) -> None:
    """Plan the turn anew once it has overshot by half a turn, so that a tumble is not unwound when it has stopped."""
    elapsed, limits = time - memory[BEGAN], course.limits
    rotation, rate = deviation_at(memory[TURN_PLAN:], elapsed - memory[TURN_DELAY])
    if norm(rotation) > math.pi and dot(rotation, rate) > 0.0:
        same = (1.0 - math.tau / norm(rotation)) * rotation
        rate = m.rate_of(same, m.spin_of(rotation, rate))
        plan_approach(memory[TURN_PLAN:], same, rate, limits[ANGULAR_SPEED], limits[ANGULAR_ACCELERATION], False)
        memory[TURN_DELAY] = elapsed


@routine
def _goal(course: Course, memory: Floats, elapsed: float) -> Motion:
    if memory[STAGE] == WAITING:
        return m.read_pose(memory, START_POSE)
    wait = _approach_time(memory) if course.path.waits else 0.0
    return path_at(course.path, memory[START_POSE:], max(elapsed - wait, 0.0))


@inlined
def goal_at(course: Course, memory: Floats, time: float) -> Motion:
    return _goal(course, memory, time - memory[BEGAN])


@routine
def reference_at(course: Course, memory: Floats, time: float) -> Motion:
    goal, elapsed = goal_at(course, memory, time), time - memory[BEGAN]
    shift, shift_rate = deviation_at(memory[SLIDE_PLAN:], elapsed)
    rotation, rotation_rate = deviation_at(memory[TURN_PLAN:], elapsed - memory[TURN_DELAY])
    imaginary, real = m.turned(goal, rotation)
    spin = m.spin_of(rotation, rotation_rate) + m.rotate(m.turned_by(rotation), goal.spin)
    return Motion(goal.position + shift, imaginary, real, goal.velocity + shift_rate, spin)


@inlined
def _approach_time(memory: Floats) -> float:
    return max(approach_time(memory[SLIDE_PLAN:]), memory[TURN_DELAY] + approach_time(memory[TURN_PLAN:]))


@routine
def time_left(course: Course, memory: Floats, time: float) -> float:
    approach, path = _approach_time(memory), course.path
    whole = approach + path.duration if path.waits else max(approach, path.duration)
    return max(memory[BEGAN] + whole - time, 0.0)
