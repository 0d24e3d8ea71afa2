"""An extended Kalman filter of a target's motion against the observer's IMU, and if wanted of its tumble.

ρ̈ = g(r + ρ) − g(r) − (f − R·b), where f is the measured specific force, b its bias, and g has J2. That holds on any
orbit, and under any push that the observer feels. All is in world axes, but the spin, the centre and the inertia,
which are in the target's.
"""

import math

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import clear, copy, inlined, kernel, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, each_times, load, norm, store
from onorbit.control import motion as m
from onorbit.control.estimate import Estimate
from onorbit.control.frame import TrackedFrame, locate_frame
from onorbit.control.navigation import strapdown as s
from onorbit.control.navigation import tumble as t
from onorbit.control.navigation.estimator import FIGURE_COUNT, INNOVATION, LAST_FIX, REJECTED
from onorbit.control.navigation.kalman import MOST_REJECTIONS, Kalman, multiply, set_column, transform, update
from onorbit.physics.scene import Scene
from onorbit.physics.timetable import (
    ORBIT_ANGULAR_VELOCITY,
    ORBIT_ORIENTATION,
    ORBIT_POSITION,
    ORBIT_VELOCITY,
    value,
    vector,
)

# The places in the state. That of the turn stays zero, since each correction goes into `attitude`.
POSITION, VELOCITY, BIAS, TURN, SPIN, CENTER, SHAPE = range(0, 21, 3)
ORBIT_SIZE, TUMBLE_SIZE = TURN, SHAPE + t.SHAPE_SIZE
# A row of measurements: the time, a pose or else the range, azimuth and elevation, and a 6 × 6 covariance.
MEASURED, NOISE, ROW_SIZE = 1, 8, 44
# Its own figures: the two ratios and their sigmas, the centre and its sigmas, and the inertia over ixx.
RATIOS, RATIO_SIGMAS, CENTER_FOUND, CENTER_SIGMAS, INERTIA, FIGURES_END = (
    FIGURE_COUNT + at for at in (0, 2, 4, 7, 10, 19)
)

LONGEST_STEP, MOST_TURN = 1.0, 0.05  # s and rad
DOUBT_TIME = 10.0  # s for which what the slopes leave out is taken to act one way
LEAST_NOISE = 1e-6  # m or rad: what it assumes of a perfect sensor


class RelativeLaw(Block):
    kalman: Discrete[Kalman]
    state: Discrete[Floats]
    attitude: Discrete[Floats]  # a motion, of which only the quaternion is used
    time: Discrete[float] = math.nan
    pushed: Discrete[Floats]  # the strapdown's motion at that time
    last_true: Discrete[Floats]  # without an IMU, the observer's motion at the last run
    strapdown: s.Strapdown
    has_imu: bool
    imu: TrackedFrame
    sensor: TrackedFrame
    is_polar: bool
    tumbles: bool
    own_share: float  # of −ρ, that is the observer's place in world: 1 if the target is on the reference orbit, or 0
    mu: float
    oblateness: float  # −3/2 J2 μ R²
    has_gradient: bool  # whether gravity turns the target
    first_state: Floats
    first_variances: Floats
    walks: Floats  # the variance that each state gains in a second
    wobble: float  # m²: of a tracked point about the centre of mass
    wobble_samples: float  # for how many it stays much the same
    factor: Floats  # C of tumble.py
    estimate: Estimate
    own: Estimate
    figures: Floats
    # Scratch, from here on.
    rates: FloatRows  # F
    inertias: FloatRows
    published: FloatRows  # 12 × the state's size
    axes: FloatRows  # 6 × 6: turns a sensor's errors into world axes
    lever: FloatRows  # 6 × 3: likewise the observer's attitude's
    noise: FloatRows


@kernel
def run_filter(scene: Scene, law: RelativeLaw, rows: FloatRows) -> None:
    """Of the scene it reads the reference orbit, and where the joints put the sensor against the IMU."""
    imu = locate_frame(scene, law.imu)
    if not law.has_imu:
        _feel_perfectly(scene, law, imu)
    if not law.strapdown.is_aligned:
        law.time = math.nan
        return
    mount = m.seen_from(imu, locate_frame(scene, law.sensor))
    for row in rows:
        if math.isnan(row.sum()):
            continue
        own = s.motion_at(law.strapdown, row[0])
        sensor = m.compose(m.Motion(Vec(0, 0, 0), own.imaginary, own.real, own.velocity, own.spin), mount)
        if math.isnan(law.time) or law.kalman.rejections >= MOST_REJECTIONS:
            _begin(scene, law, row, sensor)
        latest = max(law.time, row[0])
        _advance(scene, law, row[0], row[0] > law.time)
        _fix(law, row, sensor)
        _advance(scene, law, latest, False)  # a late measurement took it back, and that noise is already in
    if not math.isnan(law.time):
        _advance(scene, law, scene.time, True)
        _publish(scene, law)


@routine
def _gravity(law: RelativeLaw, r: Vec) -> Vec:
    if law.mu == 0.0:
        return Vec(0, 0, 0)
    squared = dot(r, r)
    cube = squared * math.sqrt(squared)
    bulge = (1.0 - 5.0 * r.z * r.z / squared) * r + Vec(0, 0, 2.0 * r.z)
    return (-law.mu / cube) * r + (law.oblateness / (squared * cube)) * bulge


@routine
def _reference(scene: Scene, law: RelativeLaw, time: float) -> Vec:
    r, span = vector(scene.timetable, ORBIT_POSITION), time - scene.time
    return r + span * vector(scene.timetable, ORBIT_VELOCITY) + (span * span / 2) * _gravity(law, r)


@routine
def _feel_perfectly(scene: Scene, law: RelativeLaw, true: m.Motion) -> None:
    strapdown, last, zero = law.strapdown, m.read_motion(law.last_true), Vec(0, 0, 0)
    span, gain, shift, spin = scene.time - s.last_time(strapdown), zero, zero, zero
    if strapdown.is_aligned and span > 0.0:
        r = _reference(scene, law, scene.time - span / 2)
        fall = span * (_gravity(law, r + 0.5 * (last.position + true.position)) - _gravity(law, r))
        gain = true.velocity - last.velocity - fall
        shift = true.position - last.position - span * (last.velocity + 0.5 * fall)
        spin = m.unrotate(last, m.turn_between(last, true)) / span
    s.append(strapdown, scene.time, spin, gain, shift)
    s.correct(strapdown, m.turn_between(s.motion_at(strapdown, scene.time), true))
    m.write_motion(law.last_true, true)
    strapdown.is_aligned = True


@inlined
def _ray(azimuth: float, elevation: float) -> Vec:
    return Vec(math.cos(elevation) * math.cos(azimuth), math.cos(elevation) * math.sin(azimuth), math.sin(elevation))


@routine
def _begin(scene: Scene, law: RelativeLaw, row: Floats, sensor: m.Motion) -> None:
    """Start where the measurement says, at rest in lvlh, and so unsure that it then counts in full."""
    seen = m.compose(sensor, m.read_pose(row, MEASURED))
    position = seen.position
    if law.is_polar:
        position = sensor.position + row[MEASURED] * m.rotate(sensor, _ray(row[MEASURED + 1], row[MEASURED + 2]))
    copy(law.first_state, law.state)
    if law.tumbles:
        m.write_motion(law.attitude, seen)
        position += m.rotate(seen, load(law.state, CENTER))
    store(law.state, POSITION, position)
    store(law.state, VELOCITY, cross(vector(scene.timetable, ORBIT_ANGULAR_VELOCITY), position))
    clear(law.kalman.covariance)
    for index in range(law.state.size):
        law.kalman.covariance[index, index] = law.first_variances[index] + (index < 3) * dot(position, position)
    law.time = row[0]
    m.write_motion(law.pushed, s.motion_at(law.strapdown, law.time))


@routine
def _advance(scene: Scene, law: RelativeLaw, time: float, is_noisy: bool) -> None:
    if time == law.time:
        return
    speed = norm(load(law.state, SPIN)) if law.tumbles else 0.0
    count, start = math.ceil(abs(time - law.time) * max(1 / LONGEST_STEP, speed / MOST_TURN)), law.time
    for index in range(1, count + 1):
        _step(scene, law, time if index == count else start + (time - start) * index / count, is_noisy)


@routine
def _step(scene: Scene, law: RelativeLaw, time: float, is_noisy: bool) -> None:
    state, kalman, rates, span = law.state, law.kalman, law.rates, time - law.time
    before, after = m.read_motion(law.pushed), s.motion_at(law.strapdown, time)
    own, velocity = s.motion_at(law.strapdown, time - span / 2), load(state, VELOCITY)
    middle = load(state, POSITION) + (span / 2) * velocity
    target = _reference(scene, law, time - span / 2) + (1.0 - law.own_share) * middle
    acceleration = _gravity(law, target) - _gravity(law, target - middle) + m.rotate(own, load(state, BIAS))
    felt = after.position - before.position - span * before.velocity
    accumulate(state, POSITION, span * (velocity + (span / 2) * acceleration) - felt)
    accumulate(state, VELOCITY, span * acceleration - (after.velocity - before.velocity))
    m.write_motion(law.pushed, after)
    law.time = time

    steepness = law.mu / norm(target) ** 3 if law.mu else 0.0
    outward = (math.sqrt(3 * steepness) / norm(target)) * target if law.mu else Vec(0, 0, 0)
    clear(rates)
    for axis in range(3):
        unit = m.unit(axis)
        set_column(rates, POSITION, VELOCITY + axis, unit)
        set_column(rates, VELOCITY, POSITION + axis, dot(outward, unit) * outward - steepness * unit)
        set_column(rates, VELOCITY, BIAS + axis, m.rotate(own, unit))
    doubt = _step_tumble(law, (1.0 * law.has_gradient) * outward, span) if law.tumbles else Vec(0, 0, 0)
    multiply(rates, rates, kalman.transition)
    for row in range(state.size):
        for column in range(state.size):
            second = kalman.transition[row, column]
            kalman.transition[row, column] = (row == column) + span * (rates[row, column] + span / 2 * second)
    _add_walks(law, span / 2 * is_noisy, doubt)
    transform(kalman.transition, kalman.covariance, kalman.product, kalman.covariance, False)
    _add_walks(law, span / 2 * is_noisy, doubt)


@routine
def _add_walks(law: RelativeLaw, span: float, doubt: Vec) -> None:
    for index in range(law.state.size):
        law.kalman.covariance[index, index] += span * law.walks[index]
    for axis in range(3 * law.tumbles):
        law.kalman.covariance[SPIN + axis, SPIN + axis] += span * dot(doubt, m.unit(axis))


@routine
def _step_tumble(law: RelativeLaw, outward: Vec, span: float) -> Vec:
    """Return the variance that the spin gains in a second for want of its inertia."""
    state, inertias, covariance = law.state, law.inertias, law.kalman.covariance
    attitude, spin = m.read_pose(law.attitude, 0), load(state, SPIN)
    t.fill_inertias(law.factor, state[SHAPE:], inertias)
    middle = m.compose(attitude, m.turned_by((span / 2) * spin))
    outward = m.unrotate(middle, outward)
    attitude, after = t.tumbled(inertias[0], attitude, spin, outward, span)
    size = math.sqrt(dot(attitude.imaginary, attitude.imaginary) + attitude.real**2)
    store(law.attitude, m.ORIENTATION, attitude.imaginary / size)
    law.attitude[m.REAL_PART] = attitude.real / size
    store(state, SPIN, after)

    spin = 0.5 * (spin + after)
    rate, variance = t.spin_rate(inertias[0], spin, outward), 0.0
    for axis in range(3):
        nudged = t.spin_rate(inertias[0], spin + t.NUDGE * m.unit(axis), outward)
        set_column(law.rates, TURN, SPIN + axis, m.rotate(middle, m.unit(axis)))
        set_column(law.rates, SPIN, SPIN + axis, (nudged - rate) / t.NUDGE)
        variance += covariance[SPIN + axis, SPIN + axis]
    # Slopes that are taken at a wrong spin and inertia would teach it a wrong one, with confidence. So what they
    # leave out, which is of the second order, counts as noise.
    share, spread = min(4 * variance / max(dot(spin, spin), 1e-30), 1.0), Vec(0, 0, 0)
    for index in range(t.SHAPE_SIZE):
        slope = (t.spin_rate(inertias[1 + index], spin, outward) - rate) / t.NUDGE
        set_column(law.rates, SPIN, SHAPE + index, slope)
        share += covariance[SHAPE + index, SHAPE + index]
        spread += covariance[SHAPE + index, SHAPE + index] * each_times(slope, slope)
    return (DOUBT_TIME * share) * spread


@routine
def _fill_slopes(law: RelativeLaw) -> None:
    """Fill `published` with how the target frame's errors follow from the state's."""
    slopes, attitude = law.published, m.read_pose(law.attitude, 0)
    for axis in range(3):
        unit = m.unit(axis)
        set_column(slopes, 0, POSITION + axis, unit)
        set_column(slopes, 6, VELOCITY + axis, unit)
        if law.tumbles:
            arm, spin = m.rotate(attitude, load(law.state, CENTER)), m.rotate(attitude, load(law.state, SPIN))
            own = m.rotate(attitude, unit)
            set_column(slopes, 0, TURN + axis, cross(arm, unit))
            set_column(slopes, 3, TURN + axis, unit)
            set_column(slopes, 6, TURN + axis, cross(cross(spin, arm), unit))
            set_column(slopes, 9, TURN + axis, cross(unit, spin))
            set_column(slopes, 6, SPIN + axis, cross(arm, own))
            set_column(slopes, 9, SPIN + axis, own)
            set_column(slopes, 0, CENTER + axis, -own)
            set_column(slopes, 6, CENTER + axis, cross(own, spin))


@routine
def _fix(law: RelativeLaw, row: Floats, sensor: m.Motion) -> None:
    kalman, state, axes, attitude = law.kalman, law.state, law.axes, m.read_pose(law.attitude, 0)
    due = load(state, POSITION) - m.rotate(attitude, load(state, CENTER)) if law.tumbles else load(state, POSITION)
    seen = m.compose(sensor, m.read_pose(row, MEASURED))
    _fill_slopes(law)
    for axis in range(3):
        for half in (0, 3):
            set_column(axes, half, half + axis, m.rotate(sensor, m.unit(axis)))
        set_column(law.lever, 0, axis, cross(m.unit(axis), due))
        set_column(law.lever, 3, axis, m.unit(axis))
    if law.is_polar:
        sight = m.unrotate(sensor, due - sensor.position)
        level, azimuth = math.hypot(sight.x, sight.y), math.atan2(sight.y, sight.x)
        distance, elevation = norm(sight), math.atan2(sight.z, level)
        along = m.rotate(sensor, sight / distance)
        left = level * m.rotate(sensor, _ray(azimuth + math.pi / 2, 0.0))
        up = distance * m.rotate(sensor, _ray(azimuth, elevation + math.pi / 2))
        set_column(axes, 0, 0, along)
        set_column(axes, 0, 1, left)
        set_column(axes, 0, 2, up)
        swing = (row[MEASURED + 1] - azimuth + math.pi) % math.tau - math.pi
        store(
            kalman.residual, 0, (row[MEASURED] - distance) * along + swing * left + (row[MEASURED + 2] - elevation) * up
        )
    else:
        store(kalman.residual, 0, seen.position - due)
        store(kalman.residual, 3, m.turn_between(attitude, seen))
    for index in range(6):
        copy(law.published[index], kalman.sensitivity[index])
        copy(row[NOISE + 6 * index : NOISE + 6 * index + 6], law.noise[index])
        law.noise[index, index] += LEAST_NOISE**2
    transform(axes, law.noise, kalman.product, kalman.noise, False)
    transform(law.lever, law.strapdown.covariance, kalman.product, kalman.noise, True)
    for axis in range(3):
        kalman.noise[axis, axis] += law.wobble * law.wobble_samples + LEAST_NOISE**2
    count = 6 if law.tumbles else 3
    law.figures[INNOVATION] = update(kalman, count) / count
    if kalman.rejections:
        law.figures[REJECTED] += 1
        return
    law.figures[LAST_FIX] = row[0]
    for index in range(state.size):
        state[index] += kalman.correction[index]
    if law.tumbles:
        imaginary, law.attitude[m.REAL_PART] = m.turned(attitude, load(state, TURN))
        store(law.attitude, m.ORIENTATION, imaginary)
        store(state, TURN, Vec(0, 0, 0))


@routine
def _publish(scene: Scene, law: RelativeLaw) -> None:
    estimate, state, kalman, table, zero = law.estimate, law.state, law.kalman, scene.timetable, Vec(0, 0, 0)
    position, velocity = load(state, POSITION), load(state, VELOCITY)
    imaginary, real = vector(table, ORBIT_ORIENTATION), value(table, ORBIT_ORIENTATION + 3)
    spin = vector(table, ORBIT_ANGULAR_VELOCITY)
    _fill_slopes(law)
    transform(law.published, kalman.covariance, kalman.product, estimate.covariance, False)
    if law.tumbles:
        attitude = m.read_pose(law.attitude, 0)
        imaginary, real, spin = attitude.imaginary, attitude.real, m.rotate(attitude, load(state, SPIN))
        t.fill_inertias(law.factor, state[SHAPE:], law.inertias)
        store(estimate.spin_rate, 0, m.rotate(attitude, t.spin_rate(law.inertias[0], load(state, SPIN), zero)))
        store(estimate.center, 0, load(state, CENTER))
        _publish_inertia(law)
    # No number of samples averages the observer's attitude's error away, least of all while it sees no stars.
    for axis in range(3):
        set_column(law.lever, 0, axis, cross(m.unit(axis), position))
        set_column(law.lever, 3, axis, m.unit(axis))
    transform(law.lever, law.strapdown.covariance, kalman.product, estimate.covariance, True)
    if not law.tumbles:
        for axis in range(3):
            estimate.covariance[axis, axis] += law.wobble
            estimate.covariance[3 + axis, 3 + axis] = estimate.covariance[9 + axis, 9 + axis] = math.nan
    m.write_motion(estimate.motion, m.Motion(position, imaginary, real, velocity, spin))
    m.write_motion(law.own.motion, m.Motion(-law.own_share * position, zero, 1.0, -law.own_share * velocity, zero))
    target = _reference(scene, law, law.time) + (1.0 - law.own_share) * position
    fall = _gravity(law, target) - _gravity(law, target - position)
    store(estimate.acceleration, 0, fall)
    store(law.own.acceleration, 0, -law.own_share * fall)
    estimate.time = law.own.time = law.time


@routine
def _publish_inertia(law: RelativeLaw) -> None:
    figures, inertias, covariance = law.figures, law.inertias, law.kalman.covariance
    ratios, variances = t.moment_ratios(inertias[0]), Vec(0, 0, 0)
    for row in range(t.SHAPE_SIZE):
        for column in range(t.SHAPE_SIZE):
            one, other = t.moment_ratios(inertias[1 + row]) - ratios, t.moment_ratios(inertias[1 + column]) - ratios
            weight = covariance[SHAPE + row, SHAPE + column] / t.NUDGE**2
            variances += weight * Vec(0, one.y * other.y, one.z * other.z)
    figures[RATIOS], figures[RATIOS + 1] = ratios.y, ratios.z
    figures[RATIO_SIGMAS], figures[RATIO_SIGMAS + 1] = math.sqrt(variances.y), math.sqrt(variances.z)
    for axis in range(3):
        figures[CENTER_FOUND + axis] = law.state[CENTER + axis]
        figures[CENTER_SIGMAS + axis] = math.sqrt(covariance[CENTER + axis, CENTER + axis])
    for index in range(9):
        figures[INERTIA + index] = inertias[0, index] / inertias[0, 0]
