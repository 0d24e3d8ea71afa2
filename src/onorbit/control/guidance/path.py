"""A pose as a function of time, in a target's frame: waypoints, and a circle on top of them."""

import math

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.quintic import upper_terms
from onorbit.base.vec import Vec, dot, load, norm, quaternion_product
from onorbit.control.guidance.approach import ramp_at
from onorbit.control.motion import ORIENTATION, POSE_SIZE, Motion, compose, read_pose, turned

_upper_terms = inlined(upper_terms)


class Path(Block):
    """It never changes, but is state since one takes another's place."""

    times: Discrete[Floats]  # rising from 0
    poses: Discrete[
        FloatRows
    ]  # NaN stands for the pose at the start. Quaternions that follow each other have like signs
    first_given: Discrete[int]  # the first row that has a quaternion, or the number of rows
    offset: Discrete[Floats]  # a pose in the axes of the path's own
    spokes: Discrete[
        FloatRows
    ]  # of the circle: from its centre to its start, and to a quarter turn on. Zero for no circle
    drift: Discrete[Floats]  # a velocity and an angular velocity
    circle_rate: Discrete[float]  # rad/s
    circle_ramp: Discrete[float]  # s
    circle_braking: Discrete[float]  # when its last ramp begins
    duration: Discrete[float]
    waits: Discrete[bool]  # whether its clock starts only when the approach has ended
    row: Floats  # scratch: a pose and its rate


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
