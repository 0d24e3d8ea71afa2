"""A PID loop on a base's position or attitude. Far off, it closes no faster than half its strength can stop."""

import math

from onorbit.base.block import Floats
from onorbit.base.kernel import kernel, routine
from onorbit.base.vec import Vec, load, norm, store
from onorbit.control.base import actuation as a
from onorbit.control.base.actuation import Actuation, allocator_for, gain, strength
from onorbit.control.base.allocators.allocator import FORCE, reachable
from onorbit.control.motion import shortened

# By default, the error at which a loop asks for all that there is. Wheels cost nothing to use, so they hold tighter.
FULL_DISTANCE, FULL_ANGLE, FULL_WHEEL_ANGLE = 0.2, 0.05, 0.005
INTEGRAL_SHARE = 0.125  # of the bandwidth: the three poles stay real


@routine
def feedback(
    actuation: Actuation, half: int, error: Vec, rate_error: Vec, usual_speed: float, integrals: Floats, seconds: float
) -> Vec:
    """Return an acceleration, and add `seconds` of the error to its integral. All is in the base's axes."""
    allocator, most = allocator_for(actuation, half), strength(actuation, half)
    if most == 0.0:
        return Vec(0, 0, 0)
    error, rate_error = reachable(allocator, half, error), reachable(allocator, half, rate_error)
    k, deadband, integral = _bandwidth(actuation, half, most), gain(actuation, a.DEADBAND, half), load(integrals, half)
    damping, excess = 2 * actuation.gains[a.DAMPING_RATIO] * k, _beyond(error, deadband)
    size = norm(excess)
    fastest = min(math.sqrt(most * size), max(usual_speed, most / damping))
    if k * k * size > damping * fastest:
        return damping * (rate_error + (fastest / size) * excess) + integral
    rate = INTEGRAL_SHARE * k if math.isnan(actuation.gains[a.INTEGRAL]) else actuation.gains[a.INTEGRAL]
    integral = shortened(integral + (rate * k * k * seconds) * excess, most)
    store(integrals, half, integral)
    # The dead band is in the phase plane, so that a slow drift inside it is not damped either.
    return _beyond(damping * rate_error + (k * k) * error + integral, k * k * deadband)


@routine
def _beyond(vector: Vec, band: float) -> Vec:
    """Axis by axis, since a craft would roll round the inside of a round band, firing all the while."""
    x, y, z = vector.x, vector.y, vector.z
    return vector - Vec(min(max(x, -band), band), min(max(y, -band), band), min(max(z, -band), band))


@routine
def _bandwidth(actuation: Actuation, half: int, most: float) -> float:
    given = gain(actuation, a.BANDWIDTH, half)
    if not math.isnan(given):
        return given
    full = FULL_DISTANCE if half == FORCE else FULL_WHEEL_ANGLE if actuation.by_wheels else FULL_ANGLE
    looseness = actuation.stack.looseness
    if half != FORCE and actuation.stack.is_laden:  # `base_spin_share` spares the base the rate gain, which leaves k²
        looseness = math.sqrt(looseness)
    by_delay = a.DEFAULT_PHASE / (actuation.delay * looseness)
    return min(math.sqrt(most / full), by_delay, actuation.avoidance.ceilings[half // 3])


@kernel
def bandwidth_of(actuation: Actuation, half: int) -> float:
    return _bandwidth(actuation, half, strength(actuation, half))


@routine
def base_spin_share(actuation: Actuation, k: float) -> float:
    """Return the share of a rate gain k that the base's own spin can bear. The rest acts on the stack's momentum."""
    return min(a.DEFAULT_PHASE / (k * actuation.delay * actuation.stack.looseness), 1.0)


@kernel
def smoothing_time(actuation: Actuation, half: int) -> float:
    """Joints give way to the base's own motion, so their reaction is partly feedback. This keeps its gain under ½."""
    by_looseness = 2 * actuation.delay * (actuation.stack.looseness - 1)
    return max(actuation.period, by_looseness, actuation.avoidance.least_smoothing[half // 3])
