"""Chooses the limits of an approach that its target leaves open, from what the craft can do when it sets out."""

import math
from collections.abc import Sequence

from onorbit.base.kernel import Callback, inlined, kernel, routine
from onorbit.base.vec import load, norm
from onorbit.control.base.actuation import Actuation, strength, survey_actuators
from onorbit.control.base.allocators.allocator import FORCE, TORQUE
from onorbit.control.frame import locate_frame
from onorbit.control.guidance import course as c
from onorbit.control.guidance.guidance import Guidance
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import TICK, Scene

APPROACH_SHARE = 0.3  # of its strength, for an approach: the rest is left to feedback and to what is fed forward
RAMP_ANGLE = 0.15  # rad, over which a slew gathers its speed
MOMENTUM_SHARE = 0.5  # of what the wheels can store, for a slew
AT_ONCE = 1e9  # the limits of an approach that nothing follows, so that it takes no time


class Pace(Component):
    """Sets the speeds and accelerations of a base's approach. Attach it before the guidance, which plans with them."""

    actuation: Actuation
    guidance: Guidance
    pushes: bool
    turns: bool
    wheel_capacity: float  # N·m·s; infinite if thrusters turn it

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _set_out, self.guidance.period)]


@Callback
def _set_out(scene: Scene, pace: Pace) -> None:
    if pace.guidance.is_on and pace.guidance.progress.stage != c.UNDER_WAY:
        choose_limits(scene, pace)


@kernel
def choose_limits(scene: Scene, pace: Pace) -> None:
    actuation, stack, course = pace.actuation, pace.actuation.stack, pace.guidance.course
    survey_actuators(scene, actuation)
    linear = strength(actuation, FORCE) if pace.pushes else 0.0
    _choose(course, c.SPEED, c.USUAL_LIMITS[c.SPEED], pace.pushes)
    _choose(course, c.ACCELERATION, min(_share_of(linear), c.USUAL_LIMITS[c.ACCELERATION]), pace.pushes)

    # A turn about the controlled point also swings the centre of mass round it, which takes force.
    radius = norm(locate_frame(scene, pace.guidance.own).position - load(stack.center, 0))
    acceleration = min(
        _share_of(strength(actuation, TORQUE)), _share_of(linear) / radius, c.USUAL_LIMITS[c.ANGULAR_ACCELERATION]
    )
    by_momentum = MOMENTUM_SHARE * pace.wheel_capacity / max(stack.inertia[0], stack.inertia[4], stack.inertia[8])
    speed = min(math.sqrt(2 * RAMP_ANGLE * acceleration), by_momentum, c.USUAL_LIMITS[c.ANGULAR_SPEED])
    _choose(course, c.ANGULAR_SPEED, speed, pace.turns)
    _choose(course, c.ANGULAR_ACCELERATION, acceleration, pace.turns)


@inlined
def _share_of(acceleration: float) -> float:
    """What cannot act at all sets no limit."""
    return APPROACH_SHARE * acceleration if acceleration > 0.0 else math.inf


@routine
def _choose(course: c.Course, place: int, limit: float, is_followed: bool) -> None:
    if not is_followed:
        course.limits[place] = AT_ONCE
    elif not course.is_given[place]:
        course.limits[place] = limit
