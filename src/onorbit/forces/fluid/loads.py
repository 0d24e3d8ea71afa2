"""Fills the fluid's compiled components from a scene's solids."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.environment.medium import Medium
from onorbit.forces.fluid.added_mass import AddedMass
from onorbit.forces.fluid.buoyancy import Buoyancy
from onorbit.forces.fluid.drag import FluidDrag
from onorbit.forces.fluid.ellipsoid import added_volumes
from onorbit.forces.fluid.immersion import Immersion
from onorbit.forces.fluid.overlaps import Overlaps
from onorbit.forces.fluid.resistance import resistances
from onorbit.forces.fluid.solids import Solid, solids_of
from onorbit.forces.fluid.trim import trimmed
from onorbit.forces.fluid.waterline import hulls_of
from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.model.shapes import Ellipsoid, Sphere
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Component
from onorbit.physics.mechanism import Mechanism


def fluid_components(context: DeviceContext) -> Iterator[Component]:
    """In the order in which they must run."""
    medium = context.environment.medium
    solids = solids_of(context.mechanism, medium.name, context.notes)
    overlaps = Overlaps(solids)
    solids = trimmed([overlaps.with_own_volume(solid) for solid in solids], context)
    if not solids:
        return
    yield (immersion := _immersion(solids, medium, context.current))
    if any(medium.gravity):
        masses, centers = medium.density * np.array([s.volume for s in solids]), _rows(s.center for s in solids)
        yield Buoyancy(immersion=immersion, gravity=np.array(medium.gravity), displaced_mass=masses, center=centers)
    yield (drag := _drag(solids, overlaps, immersion, context))
    yield _added_mass(solids, drag, context)


def _rows(rows: Iterable[ArrayLike]) -> Array:
    return np.array([np.ravel(row) for row in rows], float)


def _starts(blocks: Sequence[Array]) -> NDArray[np.int64]:
    return np.cumsum([0, *map(len, blocks)])


def _immersion(solids: Sequence[Solid], medium: Medium, current: Array) -> Immersion:
    meshes, count = [solid.outline.mesh for solid in solids], len(solids)
    is_ellipsoid = [isinstance(solid.part.shape, Sphere | Ellipsoid) for solid in solids]
    faces = [
        np.empty((0, 3, 3)) if is_round or medium.surface == math.inf else mesh.vertices[mesh.faces]
        for mesh, is_round in zip(meshes, is_ellipsoid, strict=True)
    ]
    volumes = [np.linalg.det(corners).sum() / 6 for corners in faces]
    return Immersion(
        up=np.array(medium.up),
        surface=medium.surface,
        current=current,
        body=np.array([solid.owner.body for solid in solids]),
        mount=_rows([*solid.pose.rotation.T, solid.pose.position] for solid in solids),
        reach=_rows(np.abs(mesh.vertices).max(axis=0) for mesh in meshes),
        is_ellipsoid=np.array(is_ellipsoid, np.int64),
        hulls=hulls_of(faces),
        volume=np.array([enclosed or solid.outline.volume for enclosed, solid in zip(volumes, solids, strict=True)]),
        axes=np.zeros((count, 9)),
        origin=np.zeros((count, 3)),
        twist=np.zeros((count, 6)),
        flow=np.zeros((count, 3)),
        wet=np.zeros(count),
        wet_center=np.zeros((count, 3)),
        waterplane=np.zeros(count),
    )


def _drag(solids: Sequence[Solid], overlaps: Overlaps, immersion: Immersion, context: DeviceContext) -> FluidDrag:
    each = list(resistances(solids, overlaps, context.environment))
    variances = _rows(np.diag(solid.outline.covariance) for solid in solids)
    return FluidDrag(
        immersion=immersion,
        first_patch=_starts([one.patches for one in each]),
        patches=np.concatenate([one.patches for one in each]),
        coefficients=_rows(one.coefficients for one in each),
        spin_friction=_rows(one.spin_friction for one in each),
        viscous=np.array([one.viscous for one in each]),
        wave_damping=np.array([one.wave_damping for one in each]),
        gyration=variances.sum(axis=1, keepdims=True) - variances,
        damping=np.zeros(len(solids)),
    )


def _added_mass(solids: Sequence[Solid], drag: FluidDrag, context: DeviceContext) -> AddedMass:
    model, medium, factor = context.mechanism.model, context.environment.medium, context.environment.fluid.added_mass

    def tensors(solid: Solid) -> Array:
        moving, turning = factor * solid.part.has_added_mass * solid.exposed * np.array(added_volumes(solid.outline))
        return medium.density * np.array([turning, moving + solid.flooded * np.eye(3)])

    pairs, rigid = list(map(tensors, solids)), model.body_weldid[drag.immersion.body]
    dof_counts = model.body_dofnum[rigid].astype(np.int64)
    kinds, place = model.jnt_type[model.dof_jntid], np.arange(model.nv) - model.jnt_dofadr[model.dof_jntid]
    first_turn = np.where(kinds == mujoco.mjtJoint.mjJNT_FREE, 3, 0)
    shares = np.array([solid.volume / solid.outline.volume for solid in solids])
    return AddedMass(
        immersion=drag.immersion,
        tensors=_rows(pairs),
        extremes=_rows(np.linalg.eigvalsh(moving)[::2] for _, moving in pairs),
        dry_inertia=_dry_inertias(solids, context.mechanism),
        gyration=drag.gyration,
        damping=drag.damping,
        specific_weight=medium.density * math.hypot(*medium.gravity) * shares,
        last_dof=np.where(dof_counts, model.body_dofadr[rigid] + dof_counts - 1, -1),
        row_starts=np.append(model.M_rowadr, model.M_colind.size).astype(np.int64),
        row_dofs=model.M_colind.astype(np.int64),
        joins_previous=(place > first_turn).astype(np.int64),
        was_implicit=np.zeros(len(solids), np.int64),
        acting=np.zeros((len(solids), 18)),
        motions=np.zeros((model.nv, 6)),
        accelerations=np.zeros((model.nbody, 6)),
    )


def _dry_inertias(solids: Sequence[Solid], mechanism: Mechanism) -> Array:
    """Share each rigid body's mass and inertia out among its solids by their sizes, erring on the low side."""
    rigid, masses = mechanism.model.body_weldid, defaultdict[int, float](float)
    tensors = defaultdict[int, Array](lambda: np.zeros((3, 3)))
    for owner in mechanism.links.values():
        inertial, rotation = owner.link.inertial, owner.link.pose.rotation
        masses[rigid[owner.body]] += inertial.mass
        tensors[rigid[owner.body]] += rotation @ inertial.inertia @ rotation.T
    groups = rigid[[solid.owner.body for solid in solids]]
    sizes = np.array([np.trace(solid.outline.covariance) for solid in solids])
    rows = []
    for solid, group, share in zip(solids, groups, sizes / np.bincount(groups, sizes)[groups], strict=True):
        axes = solid.rest_pose.rotation
        rows.append(share * np.append(np.diag(axes.T @ tensors[group] @ axes), masses[group]))
    return np.where(groups[:, None] == 0, MAX_MAGNITUDE, rows)  # nothing moves what is fixed to the world
