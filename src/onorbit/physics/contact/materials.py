"""The elastic law of two surfaces in series, and which geoms are pieces of one shape."""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.model.description import Surface
from onorbit.physics.brakes import rigid_groups
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.proximity import safe_depths

DEFAULT_RESTITUTION, LEAST_RESTITUTION = 0.5, 0.01  # no finite damping gives 0
SEAM = 1e-3  # m: pieces that are no further apart make one shape
LEAST_SHARPNESS, MOST_SHARPNESS = 32.0, 2048.0
UNSTATED = -1.0
_ROUND = (mujoco.mjtGeom.mjGEOM_SPHERE, mujoco.mjtGeom.mjGEOM_CAPSULE)


class Materials(Block):
    """One row per geom. Under a force F a surface gives way by compliance × F^(1/exponent)."""

    is_given: Ints
    shape: Ints  # the same for all pieces of one shape
    compliance: Floats  # 0 if it is rigid, or follows Hertz
    exponent: Floats
    per_modulus: Floats  # (1 − ν²) / E, or 0
    curvature: Floats  # 1/m
    hysteresis: Floats  # for its restitution. This and the next may be UNSTATED
    damping: Floats
    default_hysteresis: float
    safe_depth: Floats


def materials_of(mechanism: Mechanism, data: mujoco.MjData) -> Materials:
    model, surfaces = mechanism.model, [one.surface or Surface() for one in mechanism.collisions]
    own_radii = np.where(np.isin(model.geom_type, _ROUND), model.geom_size[:, 0], math.inf)
    hystereses = {e: UNSTATED if e is None else hysteresis_for(e) for e in {one.restitution for one in surfaces}}
    return Materials(
        is_given=mechanism.has_material,
        shape=_shapes(mechanism, data),
        compliance=np.array([one.stiffness ** (-1 / one.exponent) if one.stiffness else 0.0 for one in surfaces]),
        exponent=np.array([one.exponent for one in surfaces], float),
        per_modulus=np.array([1 / one.modulus if one.modulus else 0.0 for one in surfaces]),
        curvature=np.array([1 / (one.radius or own) for one, own in zip(surfaces, own_radii, strict=True)]),
        hysteresis=np.array([hystereses[one.restitution] for one in surfaces]),
        damping=np.array([UNSTATED if one.damping is None else one.damping for one in surfaces]),
        default_hysteresis=hysteresis_for(DEFAULT_RESTITUTION),
        safe_depth=safe_depths(model),
    )


def hysteresis_for(restitution: float) -> float:
    """Return the d with which Hunt and Crossley's F = k·δⁿ·(1 + d·δ̇/v) rebounds from an impact at the speed v.

    It solves d·(1 + e) = ln((1 + d) / (1 − d·e)), whatever the masses, k and n.
    """
    e = max(restitution, LEAST_RESTITUTION)
    low, high = 0.0, min(1 / e, 4 * (1 - e) / e)
    for _ in range(50):
        d = (low + high) / 2
        low, high = (d, high) if math.log1p(d) - math.log1p(-d * e) < d * (1 + e) else (low, d)
    return low


def _shapes(mechanism: Mechanism, data: mujoco.MjData) -> Ints:
    """Join the pieces of a mesh, and those of one rigid body and material that touch each other."""
    model, collisions, firsts = mechanism.model, mechanism.collisions, dict[tuple[int, int], int]()
    owners = zip(model.geom_bodyid.tolist(), map(id, collisions), strict=True)
    shapes = np.array([firsts.setdefault(owner, geom) for geom, owner in enumerate(owners)], np.int64)
    if not mechanism.has_material.any():
        return shapes
    mujoco.mj_kinematics(model, data)
    models = np.array([link.model for link in mechanism.links.values()])[mechanism.body_links[model.geom_bodyid]]
    is_flexure = np.isin(np.arange(model.nv), [dof for dofs in mechanism.flexures.values() for dof in dofs])
    groups, reach = (
        rigid_groups(model, is_flexure.astype(np.int64))[model.geom_bodyid],
        np.where(model.geom_rbound > 0, model.geom_rbound, np.nan),
    )
    for a in range(model.ngeom):
        gaps = np.linalg.norm(data.geom_xpos[:a] - data.geom_xpos[a], axis=1) - reach[:a] - reach[a]
        for b in np.flatnonzero((gaps < SEAM) & (groups[:a] == groups[a]) & (shapes[:a] != shapes[a])).tolist():
            is_alike = shapes[a] != shapes[b] and collisions[a].surface == collisions[b].surface
            is_alike &= models[a] == models[b]
            if is_alike and mujoco.mj_geomDistance(model, data, a, b, 2 * SEAM, None) <= SEAM:
                shapes[shapes == shapes[a]] = shapes[b]
    return shapes


@inlined
def is_physical(materials: Materials, a: int, b: int) -> bool:
    return materials.is_given[a] != 0 or materials.is_given[b] != 0


@inlined
def lacks_curvature(materials: Materials, a: int, b: int) -> bool:
    is_hertzian = materials.per_modulus[a] + materials.per_modulus[b] > 0
    return is_hertzian and materials.curvature[a] + materials.curvature[b] == 0


@inlined
def hysteresis_of(materials: Materials, a: int, b: int) -> float:
    stated = max(materials.hysteresis[a], materials.hysteresis[b])
    is_damped = max(materials.damping[a], materials.damping[b]) != UNSTATED
    return stated if stated != UNSTATED else 0.0 if is_damped else materials.default_hysteresis


@inlined
def sharpness_of(materials: Materials, a: int, b: int) -> float:
    """A point's share of its pair's force goes as this power of its depth.

    Sharing errs by up to 3 / sharpness of the stored energy as faces rock, which must stay below what damping takes.
    """
    is_damped = max(materials.damping[a], materials.damping[b]) > 0
    return (
        LEAST_SHARPNESS
        if is_damped
        else min(max(6.0 / hysteresis_of(materials, a, b), LEAST_SHARPNESS), MOST_SHARPNESS)
    )


@routine
def elastic_law(materials: Materials, a: int, b: int, depth: float) -> tuple[float, float, float]:
    """Return the force at a depth, its slope there, and the pair's linear damping."""
    first, second, n, m = materials.compliance[a], materials.compliance[b], materials.exponent[a], materials.exponent[b]
    per_modulus = materials.per_modulus[a] + materials.per_modulus[b]
    if per_modulus:  # k = 4/3·E·√R, with the E and the R of the pair
        curvature = materials.curvature[a] + materials.curvature[b]
        if not curvature:
            curvature = 0.5 / min(materials.safe_depth[a], materials.safe_depth[b])
        per_part = (0.5625 * curvature / per_modulus) ** (1 / 3)
        first, second = first + per_part * materials.per_modulus[a], second + per_part * materials.per_modulus[b]
    n, m = n if first else m, m if second else n
    if n == m:
        force, share = depth / (first + second), first / (first + second)
        force = force if n == 1.0 else force**n
    else:  # Newton's method on ln F, which comes down from where the softer alone would have it
        force = min((depth / first) ** n, (depth / second) ** m)
        for _ in range(8):
            one, other = first * force ** (1 / n), second * force ** (1 / m)
            force *= math.exp(-math.log((one + other) / depth) * (one + other) / (one / n + other / m))
        share = first * force ** (1 / n) / depth
    damping = max(materials.damping[a], 0.0) * share**2 + max(materials.damping[b], 0.0) * (1 - share) ** 2
    return force, force / (depth * (share / n + (1 - share) / m)), damping
