"""How a plume spreads, and how hard it pushes where it lands.

Momentum per solid angle goes as cos^(2/(γ−1))(π θ / 2θ_limit), scaled so that its axial part is the thrust. All is for
one newton, in the source's frame, whose x axis is the plume's. An angle is given by its chord, 2 sin(θ/2).
"""

import math

import numpy as np

from onorbit.base.block import Floats
from onorbit.base.kernel import inlined
from onorbit.base.vec import Vec, norm
from onorbit.model.actuators import Plume

# A plume's row: the chord at which it ends, the angle over which it changes, its shares, and its table by chord.
REACH, WIDTH, SPECULAR, DIFFUSE, PER_CHORD, TABLE = range(6)
INTERVALS = 2048
FAINTEST = 1e-15  # of the flux on the axis: less counts as none
WIDEST = 0.4  # rad: beyond this, geometry changes faster than the plume does


def law_row(plume: Plume) -> Floats:
    power, limit = 2 / (plume.gamma - 1), min(plume.limit_angle, math.pi)
    per_angle = math.pi / (2 * limit)
    end = math.acos(FAINTEST ** (1 / power)) / per_angle

    def profile(angle: Floats) -> Floats:
        return np.asarray(np.maximum(np.cos(per_angle * angle), 0.0) ** power)

    nodes, weights = np.polynomial.legendre.leggauss(96)
    angles = end * (nodes + 1) / 2
    axial = math.pi * end * weights @ (profile(angles) * np.cos(angles) * np.sin(angles))
    reach, width = 2 * math.sin(end / 2), min(1 / (per_angle * math.sqrt(power)), WIDEST)
    table = profile(2 * np.arcsin(np.linspace(0, reach / 2, INTERVALS + 1))) / axial
    return np.array([reach, width, plume.specular, plume.diffuse, INTERVALS / reach, *table])


@inlined
def off_axis(direction: Vec) -> float:
    return norm(direction - Vec(1, 0, 0))


@inlined
def flux(law: Floats, direction: Vec) -> float:
    """In N/sr, along a unit vector."""
    place = off_axis(direction) * law[PER_CHORD]
    if not place < INTERVALS:
        return 0.0
    at = int(place)
    return float(law[TABLE + at] + (place - at) * (law[TABLE + at + 1] - law[TABLE + at]))


@inlined
def recoil(law: Floats, cosine: float) -> float:
    """The push along the inward normal for each unit of momentum that arrives, beyond that of gas which sticks."""
    return float(2.0 * law[SPECULAR] * cosine + law[DIFFUSE] * 2.0 / 3.0)


@inlined
def absorbed(law: Floats) -> float:
    """The share of the arriving momentum that is passed on as it is. A mirror passes on only the normal part."""
    return float(1.0 - law[SPECULAR])
