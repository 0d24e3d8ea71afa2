"""The impulses of transfers and aborts. Each function takes a pair, as `coast` has it, and gives a Δv in eci."""

import math

import numpy as np

from onorbit.base.arrays import Array
from onorbit.control.rendezvous.coast import Field, closest_approaches, coast
from onorbit.orbit.relative import ClientOrbit

NUDGE = 1e-3  # m/s, for derivatives
MAX_ITERATIONS = 20
SETTLED = 1e-8  # m/s
# Of the effect that an impulse has in free space within a radian of orbit. One with less is not worth its Δv.
LEAST_EFFECT = 0.02

ABORT_CONE = math.radians(60)  # about the line away from the client
ABORT_DIRECTIONS = 48
ABORT_SIZES = np.geomspace(0.01, 10, 50)  # of the wanted distance times the mean motion
KEPT_SHARE = 0.99  # of the present distance, where that is less than is wanted


def coasted(field: Field, pair: Array, seconds: float, delta_v: Array | float = 0.0) -> Array:
    moved = pair.copy()
    moved[9:] += delta_v
    coast(field, moved, float(seconds))
    return moved


def client_of(field: Field, pair: Array) -> ClientOrbit:
    return ClientOrbit(pair[:6], field.mu, field.oblateness)


def least_distances(field: Field, pairs: Array, first: float, last: float) -> Array:
    """For each pair, between two times from now, in orbits."""
    distances = np.empty(len(pairs))
    closest_approaches(field, np.ascontiguousarray(pairs), float(first), float(last), distances)
    return distances


def departure(field: Field, pair: Array, seconds: float, goal: Array) -> tuple[Array, float]:
    """Return the impulse that brings the craft to `goal` from the client, by Newton's method, and the miss in m.

    After half an orbit no impulse has moved it across the plane, and after a whole one none has moved it radially.
    Such directions are left alone, and show in the miss.
    """
    least = LEAST_EFFECT * min(seconds, client_of(field, pair).elements.period / math.tau)
    delta_v = np.zeros(3)
    for _ in range(MAX_ITERATIONS):
        end, *nudged = (coasted(field, pair, seconds, delta_v + by)[6:9] for by in NUDGE * np.eye(4, 3, -1))
        left, effects, right = np.linalg.svd((np.array(nudged) - end).T / NUDGE)
        useful = effects > least
        change = ((goal - end) @ left[:, useful] / effects[useful]) @ right[useful]
        delta_v += change
        if np.linalg.norm(change) < SETTLED:
            break
    return delta_v, float(np.linalg.norm(coasted(field, pair, seconds, delta_v)[6:9] - goal))


def retreat(field: Field, pair: Array, distance: float) -> tuple[Array, bool]:
    """Return an impulse that ends any closing, with the least push away after which the craft leaves for good.

    It then comes no nearer than it is, or than `distance`; is beyond that from half an orbit on; and in its third
    orbit is that much further off than now. Also tell whether it has found such a push.
    """
    client, now = client_of(field, pair), float(np.linalg.norm(pair[6:9]))
    away = pair[6:9] / now if now else client.axes[:, 0]
    braking = max(-float(pair[9:] @ away), 0.0) * away
    windows = ((0.0, 0.5, min(distance, KEPT_SHARE * now)), (0.5, 2.0, distance), (2.0, 3.0, now + distance))
    directions = _cone_about(away)
    for size in ABORT_SIZES * distance * math.tau / client.elements.period:
        pairs = np.tile(pair, (len(directions), 1))
        pairs[:, 9:] += braking + size * directions
        margins = np.min([least_distances(field, pairs, *times) / least for *times, least in windows if least], axis=0)
        if margins.max() >= 1:
            break
    return braking + size * directions[margins.argmax()], bool(margins.max() >= 1)


def _cone_about(axis: Array) -> Array:
    """Evenly spread, on a Fibonacci spiral."""
    heights = np.linspace(1, math.cos(ABORT_CONE), ABORT_DIRECTIONS)
    bearings, across = np.arange(ABORT_DIRECTIONS) * math.pi * (3 - math.sqrt(5)), np.sqrt(1 - heights**2)
    axes = np.vstack([axis, np.linalg.svd(axis[None])[2][1:]])
    return np.asarray(np.column_stack([heights, across * np.cos(bearings), across * np.sin(bearings)]) @ axes)
