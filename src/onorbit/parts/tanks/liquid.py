"""The pendulum that stands for a liquid's first sloshing mode, from its tank's shape and fill.

The cylinder's is the classical one of potential flow. The sphere's hangs from the centre, and its mass follows from its
length, since a tilt must shift the true centre of mass. The damping of a bare wall is Mikishev and Dorozhkin's.
"""

import math

import numpy as np

from onorbit.base.block import Floats
from onorbit.base.kernel import kernel
from onorbit.model.actuators import PendulumSlosh

AXIS, RADIUS, HEIGHT, DENSITY, VISCOSITY, DAMPING_RATIO, LIQUID_SIZE = 0, 3, 4, 5, 6, 7, 8  # a sphere has no height

BESSEL_ROOT = 1.8411837813406593  # of J₁′
SHALLOWEST = 0.02  # of the radius: less liquid, or a sphere's smaller ullage, sloshes as so much would
WALL_DAMPING = 0.79
# A sphere's pendulum, as L / (R √(1 − h / 2R)), by the depth h / R. A Ritz solution of the potential flow gives them.
_DEPTHS = np.array([0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 1.9, 2.0])
_LENGTHS = np.array([1.0, 0.9830, 0.9652, 0.9467, 0.9272, 0.9064, 0.8842, 0.8599, 0.8323, 0.7988, 0.7770, 0.7260])


def liquid_row(slosh: object) -> list[float]:
    """It is all zeros for any other tank."""
    if not isinstance(slosh, PendulumSlosh):
        return [0.0] * LIQUID_SIZE
    ratio = math.nan if slosh.damping_ratio is None else slosh.damping_ratio
    return [*slosh.axis, slosh.radius, slosh.height or 0.0, slosh.density, slosh.viscosity, ratio]


@kernel
def pendulum_of(liquid: Floats, kilograms: float) -> tuple[float, float, float, float, float]:
    """Return the share that sloshes, the length, the heights of the bob and of the rest, and the wall's damping.

    Heights are above the tank's centre. The damping is ζ·(g R³)^¼ / √ν.
    """
    radius, volume = liquid[RADIUS], kilograms / liquid[DENSITY]
    if liquid[HEIGHT]:
        depth = max(volume / (math.pi * radius**2), SHALLOWEST * radius)
        x, centroid = BESSEL_ROOT * depth / radius, (depth - liquid[HEIGHT]) / 2
        share, length = 2 * math.tanh(x) / (x * (BESSEL_ROOT**2 - 1)), radius / (BESSEL_ROOT * math.tanh(x))
        bob = centroid + depth / 2 - 2 * radius / BESSEL_ROOT * math.tanh(x / 2)
        wall = 1 + 0.318 / math.sinh(min(x, 50.0)) * (1 + (1 - depth / radius) / math.cosh(min(x, 50.0)))
        return share, length, bob, (centroid - share * bob) / (1 - share), WALL_DAMPING * wall
    fill = min(volume / (4 / 3 * math.pi * radius**3), 1.0)
    depth = min(max(1 + 2 * math.cos((math.acos(1 - 2 * fill) + 4 * math.pi) / 3), SHALLOWEST), 2 - SHALLOWEST)
    row = 1
    while _DEPTHS[row] < depth:
        row += 1
    along = (depth - _DEPTHS[row - 1]) / (_DEPTHS[row] - _DEPTHS[row - 1])
    length = math.sqrt(1 - depth / 2) * (_LENGTHS[row - 1] + along * (_LENGTHS[row] - _LENGTHS[row - 1]))
    share = 0.75 * (2 - depth) ** 2 / ((3 - depth) * length)
    wall = 1 / depth if depth < 1 else (1 + 0.46 * (2 - depth)) / (1.46 * (2 - depth))
    return share, length * radius, -length * radius, 0.0, WALL_DAMPING * wall
