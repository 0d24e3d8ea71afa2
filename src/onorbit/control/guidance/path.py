"""A pose as a function of time, in a target's frame: waypoints, and a circle on top of them."""

import math

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.quintic import upper_terms
from onorbit.base.vec import Vec, dot, load, norm, quaternion_product
from onorbit.control.guidance.approach import ramp_at
from onorbit.control.guidance.keys import CircleKeys, TargetKeys
from onorbit.control.motion import ORIENTATION, POSE_SIZE, Motion, compose, read_pose, turned

RAMP_TURNS = 0.25  # the part of a circle's period over which it gathers and loses speed
_upper_terms = inlined(upper_terms)


class Path(Block):
    """A path never changes. Its fields are state all the same, because a new target replaces the whole path."""

    times: Discrete[Floats]  # rising from 0
    poses: Discrete[FloatRows]  # NaN stands for the pose at the start. Successive quaternions have like signs
    first_given: Discrete[int]  # the first row that has a quaternion, or the number of rows
    offset: Discrete[Floats]  # a pose in the axes of the path's own
    spokes: Discrete[FloatRows]  # from the circle's centre to its start, and to a quarter turn on. Zero for no circle
    drift: Discrete[Floats]  # a velocity and an angular velocity
    circle_rate: Discrete[float]  # rad/s
    circle_ramp: Discrete[float]  # s
    circle_braking: Discrete[float]  # when its last ramp begins
    duration: Discrete[float]
    waits: Discrete[bool]  # whether its clock starts only when the approach has ended
    row: Floats  # scratch: a pose and its rate


def make_path(keys: TargetKeys, holds_by_default: bool) -> Path:
    """Where the keys give no pose, it is the one at the start if `holds_by_default`, and else the frame's own."""
    pose = np.full(POSE_SIZE, math.nan) if holds_by_default else np.eye(POSE_SIZE)[-1]
    for part, given in ((pose[:3], keys.position), (pose[3:], keys.orientation)):
        if given is not None:
            part[:] = math.nan if given == "hold" else given
    spokes, rate, ramp, braking = np.zeros((2, 3)), 0.0, 0.0, 0.0
    if circle := keys.circle:
        spokes, rate, turns = _spokes(circle), math.tau / circle.period, circle.turns or math.inf
        ramp, braking = min(RAMP_TURNS, turns) * circle.period, turns * circle.period
        pose[:3] = math.nan if circle.center is None else circle.center + spokes[0]
    times, poses = _waypoints(keys, pose) if keys.waypoints else (np.zeros(1), pose[None])
    return Path(
        times=times,
        poses=poses,
        first_given=int(np.isnan(poses[:, -1]).sum()),
        offset=np.array([*keys.offset.position, *keys.offset.orientation]),
        spokes=spokes,
        drift=np.array([*(keys.velocity or (0, 0, 0)), *(keys.angular_velocity or (0, 0, 0))], float),
        circle_rate=rate,
        circle_ramp=ramp,
        circle_braking=braking,
        duration=times[-1] + braking + ramp,
        waits=keys.circle is not None,
        row=np.zeros(2 * POSE_SIZE),
    )


def _spokes(circle: CircleKeys) -> NDArray[np.float64]:
    normal = np.array(circle.normal)
    start = np.eye(3)[np.argmin(np.abs(normal))] if circle.start is None else np.array(circle.start)
    first = start - (start @ normal) * normal
    first *= circle.radius / np.linalg.norm(first)
    return np.array([first, np.cross(normal, first)])


def _waypoints(keys: TargetKeys, default: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    start = np.full(POSE_SIZE, math.nan)
    if not any(point.orientation for point in keys.waypoints):
        start[3:] = default[3:]
    times, poses = [0.0], [start]
    for point in keys.waypoints:
        pose = poses[-1].copy()
        if point.position:
            pose[:3] = point.position
        if point.orientation:
            pose[3:] = np.multiply(point.orientation, -1.0 if pose[3:] @ point.orientation < 0 else 1.0)
        times.append(point.time)
        poses.append(pose)
    skipped = int(times[1] == 0)
    return np.array(times[skipped:]), np.array(poses[skipped:])


@routine
def path_at(path: Path, start: Floats, time: float) -> Motion:
    """`start` is the pose that stands in where none was given."""
    times, low, high = path.times, 0, path.times.size - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if times[middle] <= time else (low, middle)
    row = path.row
    for part in range(POSE_SIZE):
        row[part], row[POSE_SIZE + part] = _between(path, start, part, low, high, time)

    # A quaternion whose parts were interpolated apart is not of unit length: ω = 2·q̇·q* / |q|².
    imaginary, real = load(row, ORIENTATION), row[POSE_SIZE - 1]
    square = dot(imaginary, imaginary) + real * real
    half_spin, _ = quaternion_product(load(row, POSE_SIZE + ORIENTATION), row[2 * POSE_SIZE - 1], -imaginary, real)

    up, up_area = ramp_at(time, path.circle_ramp, True)
    down, down_area = ramp_at(time - path.circle_braking, path.circle_ramp, True)
    angle, first, second = path.circle_rate * (up_area - down_area), load(path.spokes[0], 0), load(path.spokes[1], 0)
    sine, cosine, length = math.sin(angle), math.cos(angle), math.sqrt(square)
    position = load(row, 0) + (cosine - 1) * first + sine * second
    velocity = load(row, POSE_SIZE) + (path.circle_rate * (up - down)) * (cosine * second - sine * first)
    on_path = Motion(position, imaginary / length, real / length, velocity, (2 / square) * half_spin)
    drift, spin = load(path.drift, 0), load(path.drift, 3)
    if norm(drift) + norm(spin):
        imaginary, real = turned(on_path, time * spin)
        on_path = Motion(position + time * drift, imaginary, real, drift, spin)
    return compose(on_path, read_pose(path.offset, 0))


@routine
def _between(path: Path, start: Floats, part: int, low: int, high: int, time: float) -> tuple[float, float]:
    """One part of the pose and its rate, on the quintic between two waypoints."""
    if time >= path.times[high] or high == low:
        return _value(path, start, high, part), 0.0
    span = path.times[high] - path.times[low]
    s, first = max(time - path.times[low], 0.0) / span, _value(path, start, low, part)
    rise = _value(path, start, high, part) - first
    v0, a0 = _slope_and_bend(path, start, low, part)
    v1, a1 = _slope_and_bend(path, start, high, part)
    v0, v1, a0, a1 = v0 * span, v1 * span, a0 * span * span, a1 * span * span
    c3, c4, c5 = _upper_terms(rise, v0, v1, a0, a1)
    value = first + s * (v0 + s * (a0 / 2 + s * (c3 + s * (c4 + s * c5))))
    return value, (v0 + s * (a0 + s * (3 * c3 + s * (4 * c4 + s * 5 * c5)))) / span


@routine
def _slope_and_bend(path: Path, start: Floats, row: int, part: int) -> tuple[float, float]:
    """Those of the parabola through three waypoints. A part is at rest at the ends and beside a repeated value."""
    if row == 0 or row == path.times.size - 1:
        return 0.0, 0.0
    here = _value(path, start, row, part)
    before, after = path.times[row] - path.times[row - 1], path.times[row + 1] - path.times[row]
    coming = (here - _value(path, start, row - 1, part)) / before
    going = (_value(path, start, row + 1, part) - here) / after
    if coming == 0.0 or going == 0.0:
        return 0.0, 0.0
    return (coming * after + going * before) / (before + after), 2 * (going - coming) / (before + after)


@inlined
def _value(path: Path, start: Floats, row: int, part: int) -> float:
    given = path.poses[row, part]
    return start[part] if math.isnan(given) else given


@routine
def start_of(path: Path, here: Motion) -> Motion:
    """Return the pose that stands in where none was given, with the sign that turns the short way to the next.

    Waypoints and circles set out from `here`, so for them it is the pose whose offset is `here`.
    """
    offset, still = read_pose(path.offset, 0), Vec(0, 0, 0)
    if path.duration == 0.0:
        offset = Motion(still, still, 1.0, still, still)
    unturned = compose(here, Motion(still, -offset.imaginary, offset.real, still, still))
    start = compose(unturned, Motion(-offset.position, still, 1.0, still, still))
    sign = 1.0
    if path.first_given < len(path.poses):
        following = read_pose(path.poses[path.first_given], 0)
        sign = math.copysign(1.0, dot(start.imaginary, following.imaginary) + start.real * following.real)
    return Motion(start.position, sign * start.imaginary, sign * start.real, still, still)
