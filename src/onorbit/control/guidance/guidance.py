"""Turns a target into the reference that a control law follows, in world, inside the step loop."""

import hashlib
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, cross, load, norm, store
from onorbit.control import motion as m
from onorbit.control.estimate import locate_center
from onorbit.control.frame import ESTIMATED, TrackedFrame, is_known, is_oriented, locate_frame
from onorbit.control.guidance import course as c
from onorbit.control.guidance.course import Course, reference_at
from onorbit.control.motion import Motion, turned
from onorbit.parts.sensors.random_access import normal
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import TICK, Scene

# The rows of `Guidance.rows`, all in world. The first two are motions; the others are linear, then angular.
ACTUAL, REFERENCE, ACCELERATION, ERROR, DIRECTIONS = range(5)
ROW_COUNT = DIRECTIONS + 3  # each of the last three holds a direction of sliding and one of turning
# In the row of the error: the body that carries the target's origin and its axes, or 0, and that of the origin alone.
CARRIER, ORIGIN_CARRIER = 6, 7
MISS = 8  # there too, the law leaves the distance and the angle that it is trying to take out
CARRIED = 6  # in the row of the acceleration: its part that a reference at rest in the frame would have too

NEAR_SECONDS = 1.0  # a new approach goes on from the old reference if that is within this much travel of the frame


class Guidance(Component):
    """Writes the reference and the error of one controlled frame into `rows`. Attach it before the law."""

    is_on: Discrete[bool] = False
    progress: Discrete[c.Progress]
    last_time: Discrete[float] = 0.0  # that `last_reference` belongs to
    last_frame: Discrete[Floats]
    last_reference: Discrete[Floats]
    period: int
    own: TrackedFrame  # the controlled frame
    frame: Discrete[TrackedFrame]
    axes: Discrete[TrackedFrame]  # lends its attitude to `frame`
    course: Discrete[Course]
    controlled: Discrete[Floats]  # 1 or 0: along the frame's x, y and z, then about those of `own`
    noise: Discrete[Floats]  # the standard deviations of position, angle, velocity and angular velocity
    noise_key: int
    rows: FloatRows
    is_compliant: bool = False  # the frame is meant to stray from the reference, so new approaches go on from that

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _guide, self.period)]


@Callback
def _guide(scene: Scene, guidance: Guidance) -> None:
    progress, rows, course, span = guidance.progress, guidance.rows, guidance.course, guidance.period * scene.step
    if not guidance.is_on:
        return
    actual, frame = locate_frame(scene, guidance.own), locate_target_frame(scene, guidance)
    # The engine's accelerations depend on whether anything was sampled, so the frame's comes from its last twist.
    acceleration, spin_rate = Vec(0, 0, 0), Vec(0, 0, 0)
    if progress.stage == c.UNDER_WAY:
        last = m.read_motion(guidance.last_frame)
        acceleration, spin_rate = (frame.velocity - last.velocity) / span, (frame.spin - last.spin) / span
    # An estimate jumps at each fix, so its accelerations are those of a body that coasts.
    if not guidance.frame.estimate.is_exact:
        center = locate_center(scene, guidance.frame.estimate)
        arm = frame.position - center.position
        acceleration = cross(load(guidance.frame.estimate.spin_rate, 0), arm)
        acceleration += cross(center.spin, cross(center.spin, arm))
    if not guidance.axes.estimate.is_exact:
        spin_rate = load(guidance.axes.estimate.spin_rate, 0) if guidance.axes.body >= ESTIMATED else Vec(0, 0, 0)
    if must_plan(guidance):
        begin(scene, guidance, progress, frame, actual)
    c.take_shorter_way(course, progress, scene.time)
    reference = m.compose(frame, reference_at(course, progress, scene.time))
    coming_frame = m.predicted(frame, acceleration, spin_rate, span)
    coming = m.compose(coming_frame, reference_at(course, progress, scene.time + span))
    guidance.last_time = scene.time + span
    m.write_motion(guidance.last_frame, frame)
    m.write_motion(guidance.last_reference, coming)

    store(rows[ACCELERATION], 0, (coming.velocity - reference.velocity) / span)  # the mean until the next call
    store(rows[ACCELERATION], 3, (coming.spin - reference.spin) / span)
    arm = reference.position - frame.position
    store(rows[ACCELERATION], CARRIED, acceleration + cross(spin_rate, arm) + cross(frame.spin, cross(frame.spin, arm)))
    store(rows[ACCELERATION], CARRIED + 3, spin_rate)
    m.write_motion(rows[ACTUAL], actual)
    write_reference(guidance, actual, with_noise(reference, guidance.noise, guidance.noise_key, scene.tick))
    rows[ERROR, ORIGIN_CARRIER] = max(guidance.frame.body, 0)
    rows[ERROR, CARRIER] = rows[ERROR, ORIGIN_CARRIER] if guidance.frame.body == guidance.axes.body else 0
    for axis in range(3):
        store(rows[DIRECTIONS + axis], 0, m.rotate(frame, m.unit(axis)))
        store(rows[DIRECTIONS + axis], 3, m.rotate(actual, m.unit(axis)))


@routine
def write_reference(guidance: Guidance, actual: Motion, reference: Motion) -> None:
    """Fill the rows of the reference and of the error."""
    m.write_motion(guidance.rows[REFERENCE], reference)
    store(guidance.rows[ERROR], 0, reference.position - actual.position)
    store(guidance.rows[ERROR], 3, turn_error(guidance, actual, reference))


@routine
def locate_target_frame(scene: Scene, guidance: Guidance) -> Motion:
    origin, axes = locate_frame(scene, guidance.frame), locate_frame(scene, guidance.axes)
    return Motion(origin.position, axes.imaginary, axes.real, origin.velocity, axes.spin)


@inlined
def _can_see(guidance: Guidance) -> bool:
    return is_known(guidance.frame) and is_oriented(guidance.axes)


@inlined
def must_plan(guidance: Guidance) -> bool:
    """Whether the target is new, or its frame has just been found or lost."""
    return guidance.progress.stage != (c.UNDER_WAY if _can_see(guidance) else c.WAITING)


@routine
def begin(scene: Scene, guidance: Guidance, progress: c.Progress, frame: Motion, actual: Motion) -> None:
    """Plan the approach into `progress`."""
    zero, start, limits = Vec(0, 0, 0), actual, guidance.course.limits
    if progress.stage != c.FRESH:
        last = m.predicted(m.read_motion(guidance.last_reference), zero, zero, scene.time - guidance.last_time)
        is_near = norm(last.position - actual.position) <= NEAR_SECONDS * limits[c.SPEED]
        is_aligned = norm(m.turn_between(actual, last)) <= NEAR_SECONDS * limits[c.ANGULAR_SPEED]
        if guidance.is_compliant or (is_near and is_aligned):
            start = last
    c.set_out(guidance.course, progress, scene.time, m.seen_from(frame, start), _can_see(guidance))


@routine
def turn_error(guidance: Guidance, actual: Motion, wanted: Motion) -> Vec:
    """With one axis left free, only that axis has to point the right way."""
    if guidance.controlled[3] + guidance.controlled[4] + guidance.controlled[5] != 2.0:
        return m.turn_between(actual, wanted)
    free = Vec(1, 1, 1) - load(guidance.controlled, 3)
    return m.turn_onto(m.rotate(actual, free), m.rotate(wanted, free))


def noise_key(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.shake_128(f"{seed}\n{name}".encode(errors="replace")).digest(7), "little")


@routine
def with_noise(true: Motion, deviations: Floats, key: int, tick: int) -> Motion:
    """Add white navigation noise, which depends only on the key and the tick.

    `deviations` are the standard deviations of the position, the angle, the velocity and the angular velocity.
    """
    position = true.position + _draw(key, 4 * tick, deviations[0])
    imaginary, real = turned(true, _draw(key, 4 * tick + 1, deviations[1]))
    velocity = true.velocity + _draw(key, 4 * tick + 2, deviations[2])
    return Motion(position, imaginary, real, velocity, true.spin + _draw(key, 4 * tick + 3, deviations[3]))


@routine
def _draw(key: int, counter: int, deviation: float) -> Vec:
    if deviation == 0.0:
        return Vec(0, 0, 0)
    word, first = np.uint64(key), 3 * counter
    return deviation * Vec(normal(word, first), normal(word, first + 1), normal(word, first + 2))
