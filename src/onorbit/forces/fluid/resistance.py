"""The coefficients of each solid's drag."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment.surroundings import Environment
from onorbit.forces.fluid.overlaps import Overlaps
from onorbit.forces.fluid.patches import Facets, facets_of, merged
from onorbit.forces.fluid.solids import Solid
from onorbit.model.shapes import Ellipsoid, Sphere

# On the area seen along the flow, for Reynolds numbers from about 10³ to 10⁵.
ROUND_DRAG, BLUFF_DRAG = 0.5, 1.0
SKIN_FRICTION = 0.01  # on the wetted area. It resists a solid's own spin, which the drag coefficient leaves out
WAVE_DAMPING_RATIO = 0.1  # of a solid that bobs, with the mass that it displaces


@dataclass(frozen=True)
class Resistance:
    """A solid's row of `FluidDrag`."""

    patches: Array
    coefficients: Array
    spin_friction: Array
    viscous: Array
    wave_damping: float


def resistances(solids: Sequence[Solid], overlaps: Overlaps, environment: Environment) -> Iterator[Resistance]:
    density, gravity = environment.medium.density, math.hypot(*environment.medium.gravity)
    stated, cached_facets = environment.fluid.drag_coefficient, functools.cache(facets_of)
    for solid in solids:
        part = solid.part
        if part.has_drag and stated != 0:
            facets = cached_facets(solid.outline.mesh)
            facets = facets.only(~overlaps.is_covered(solid, facets.centers, facets.normals))
        else:
            facets = Facets(np.empty((0, 3)), np.empty((0, 3)))
        usual = ROUND_DRAG if isinstance(part.shape, Sphere | Ellipsoid) else BLUFF_DRAG
        patches, squares = merged(facets), facets.centers**2
        from_axes = np.sqrt(squares.sum(axis=1, keepdims=True) - squares)
        yield Resistance(
            np.hstack([patches.centers, patches.areas]),
            density / 2 * np.broadcast_to(stated or part.drag_coefficients or usual, 3),
            density / 2 * SKIN_FRICTION * facets.sizes @ from_axes**3,
            density * _viscous(facets, np.array(part.viscous_drag)),
            2 * WAVE_DAMPING_RATIO * density * math.sqrt(gravity * solid.exposed * solid.outline.volume),
        )


def _viscous(facets: Facets, coefficients: Array) -> Array:
    """Sum Jᵀ P C P J dA, where J gives a facet's velocity from the twist and P keeps the part that slides."""
    if not coefficients.any():
        return np.zeros((6, 6))
    along = np.eye(3) - facets.normals[:, :, None] * facets.normals[:, None, :]
    sliding = np.concatenate([np.cross(facets.centers[:, None], along), along], axis=2)
    return np.einsum("f,fki,k,fkj->ij", facets.sizes, sliding, coefficients, sliding, optimize=True)
