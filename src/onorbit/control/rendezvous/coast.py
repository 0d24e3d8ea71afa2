"""Where two craft go with no thrust, in the Earth's central field with J2. Nothing is linearised.

A pair is twelve numbers in eci: the client's position and velocity, and then the craft's less those.
"""

import math
from typing import NamedTuple

from onorbit.base.block import Block, FloatRows, Floats
from onorbit.base.kernel import inlined, kernel, routine
from onorbit.base.keys import KeyProblem
from onorbit.base.vec import Vec, dot, load, norm, store
from onorbit.orbit.relative import oblateness
from onorbit.parts.kind import DeviceContext

# Of a Runge-Kutta step, as the angle that a circular orbit of the present radius would turn through.
FINE_ANGLE, COARSE_ANGLE = 0.005, 0.05
MAX_STEPS = 1_000_000  # a craft that falls through the Earth's centre would take no end of them
BISECTIONS = 40


class Field(Block):
    mu: float
    oblateness: float  # −3/2 J2 μ R²


class State(NamedTuple):
    position: Vec
    velocity: Vec


def field_of(context: DeviceContext) -> Field:
    orbit, gravity = context.timetable.orbit, context.environment.gravity
    if orbit.is_free_space or orbit.is_frozen or not gravity.mu or not context.environment.relative_motion:
        mend = "Give an `orbit` that is not `fixed`, and leave `gravity` and `relative_motion` on."
        raise KeyProblem("needs craft that fall freely round the Earth", mend)
    return Field(mu=gravity.mu, oblateness=oblateness(gravity.j2, gravity.mu, gravity.radius))


@inlined
def _pull(field: Field, r: Vec) -> Vec:
    per_squared = 1.0 / dot(r, r)
    per_cubed = per_squared * math.sqrt(per_squared)
    bulge = field.oblateness * per_cubed * per_squared
    return (bulge * (1.0 - 5.0 * r.z * r.z * per_squared) - field.mu * per_cubed) * r + Vec(0, 0, 2.0 * bulge * r.z)


@routine
def _stepped(field: Field, state: State, h: float) -> State:
    r, v = state.position, state.velocity
    first = _pull(field, r)
    second = _pull(field, r + (h / 2) * v)
    third = _pull(field, r + (h / 2) * v + (h * h / 4) * first)
    fourth = _pull(field, r + h * v + (h * h / 2) * second)
    return State(
        r + h * v + (h * h / 6) * (first + second + third), v + (h / 6) * (first + 2.0 * (second + third) + fourth)
    )


@inlined
def _step_size(field: Field, client: State, angle: float) -> float:
    return angle * math.sqrt(norm(client.position) ** 3 / field.mu)


@inlined
def _both(pair: Floats) -> tuple[State, State]:
    return State(load(pair, 0), load(pair, 3)), State(load(pair, 0) + load(pair, 6), load(pair, 3) + load(pair, 9))


@inlined
def _apart(client: State, craft: State) -> State:
    return State(craft.position - client.position, craft.velocity - client.velocity)


@kernel
def coast(field: Field, pair: Floats, seconds: float) -> None:
    """Move the pair on, in place."""
    client, craft = _both(pair)
    for _ in range(MAX_STEPS):
        if not seconds > 0.0:
            break
        h = min(_step_size(field, client, FINE_ANGLE), seconds)
        client, craft, seconds = _stepped(field, client, h), _stepped(field, craft, h), seconds - h
    store(pair, 0, client.position)
    store(pair, 3, client.velocity)
    store(pair, 6, craft.position - client.position)
    store(pair, 9, craft.velocity - client.velocity)


@routine
def closest_approach(field: Field, pair: Floats, first: float, last: float) -> float:
    """Return the least distance between two times from now, in the client's orbits. NaN if its orbit is open."""
    client, craft = _both(pair)
    axis = 1.0 / (2.0 / norm(client.position) - dot(client.velocity, client.velocity) / field.mu)
    period, time, least = math.tau * axis * math.sqrt(axis / field.mu), 0.0, math.inf
    for _ in range(MAX_STEPS):
        end = period * (first if time < first * period else last)
        if not time < end:
            break
        before, after = _apart(client, craft), min(time + _step_size(field, client, COARSE_ANGLE), end)
        client, craft = _stepped(field, client, after - time), _stepped(field, craft, after - time)
        if time >= first * period:
            least = min(least, _least_within(before, _apart(client, craft), after - time))
        time = after
    return least if least < math.inf else math.nan


@routine
def _least_within(start: State, end: State, h: float) -> float:
    """Along the cubic that joins two relative states."""
    least = min(norm(start.position), norm(end.position))
    if dot(start.position, start.velocity) >= 0.0 or dot(end.position, end.velocity) <= 0.0:
        return least
    chord, linear = end.position - start.position, h * start.velocity
    cubic = linear + h * end.velocity - 2.0 * chord
    square, early, late, at = chord - linear - cubic, 0.0, 1.0, start.position
    for _ in range(BISECTIONS):
        s = (early + late) / 2
        at = start.position + s * (linear + s * (square + s * cubic))
        if dot(at, linear + s * (2.0 * square + (3.0 * s) * cubic)) < 0.0:
            early = s
        else:
            late = s
    return min(least, norm(at))


@kernel
def closest_approaches(field: Field, pairs: FloatRows, first: float, last: float, distances: Floats) -> None:
    for row in range(distances.size):
        distances[row] = closest_approach(field, pairs[row], first, last)
