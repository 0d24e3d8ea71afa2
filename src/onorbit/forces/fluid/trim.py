"""Neutral buoyancy, as a tank's divers trim it: by foam, which weighs nothing, and by flooding."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import mujoco
import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, Vector, as_vector
from onorbit.environment.surroundings import Trim
from onorbit.forces.fluid.solids import Solid, outline_of, solid_of
from onorbit.model.description import WettedPart
from onorbit.model.shapes import Sphere
from onorbit.parts.kind import DeviceContext
from onorbit.physics.initial_state import set_initial_state
from onorbit.physics.mechanism import LinkBody, Mechanism

Lump = tuple[LinkBody, float, Vector]  # a mass, and its place in a link's frame


def trimmed(solids: list[Solid], context: DeviceContext) -> list[Solid]:
    """Make each trimmed link or model displace its own mass, with the centres of both at one point."""
    mechanism, density, trims = context.mechanism, context.environment.medium.density, _trims(context)
    if all(trim == "none" for trim in trims):
        return solids

    def group(owner: LinkBody) -> tuple[int, str]:
        return owner.model, owner.link.name if trims[owner.model] == "links" else ""

    members, lumps = defaultdict(list), defaultdict(list)
    for solid in solids:
        members[group(solid.owner)].append(solid)
    for lump in _lumps(mechanism):
        lumps[group(lump[0])].append(lump)
    poses, result = _starting_poses(mechanism), []
    for key, carried in lumps.items():
        is_trimmed = trims[key[0]] != "none" and not mechanism.placements[key[0]].description.static
        result += _balanced(members[key], carried, poses, density) if is_trimmed else members[key]
    return result


def _trims(context: DeviceContext) -> list[Trim]:
    fluid, names = context.environment.fluid, [placement.name for placement in context.mechanism.placements]
    if isinstance(fluid.trim, str):
        return [fluid.trim] * len(names)
    for name in fluid.trim:
        if name not in names:
            raise InputError(f"there is no model '{name}'", fluid.trim_where, list_choices(name, names))
    return [fluid.trim.get(name, "none") for name in names]


def _lumps(mechanism: Mechanism) -> list[Lump]:
    lumps = [(owner, owner.link.inertial.mass, owner.link.inertial.center) for owner in mechanism.links.values()]
    for placement in mechanism.placements:
        for tank in placement.description.actuators.tanks:
            if owner := mechanism.links.get(placement.scoped(tank.link)):
                lumps.append((owner, tank.propellant, tank.position or owner.link.inertial.center))
    return lumps


def _starting_poses(mechanism: Mechanism) -> dict[int, Pose]:
    data = mujoco.MjData(mechanism.model)
    set_initial_state(mechanism, data, Notes())
    mujoco.mj_kinematics(mechanism.model, data)
    places = zip(data.xpos, data.xquat.tolist(), strict=True)
    return {body: Pose(as_vector(position), (x, y, z, w)) for body, (position, (w, x, y, z)) in enumerate(places)}


def _balanced(solids: Sequence[Solid], lumps: Sequence[Lump], poses: Mapping[int, Pose], density: float) -> list[Solid]:
    """Scale all the volumes by one factor, and shift all their centres by one vector."""
    masses = [mass for _, mass, _ in lumps]
    wanted = sum(masses) / density
    if not wanted:
        return [replace(solid, volume=0.0, flooded=solid.volume) for solid in solids]
    if not any(solid.volume for solid in solids):
        owner, _, place = max(lumps, key=lambda lump: lump[1])
        foam = Sphere(float(np.cbrt(3 * wanted / (4 * np.pi))))
        part = WettedPart(foam, Pose(place), has_drag=False, has_added_mass=False)
        solids = [*solids, solid_of(owner, part, outline_of(foam))]
    frames, volumes = [poses[solid.owner.body] @ solid.pose for solid in solids], [solid.volume for solid in solids]
    centers = [frame.transform(as_vector(solid.center)) for frame, solid in zip(frames, solids, strict=True)]
    places = [poses[owner.body].transform(place) for owner, _, place in lumps]
    shift = np.average(places, axis=0, weights=masses) - np.average(centers, axis=0, weights=volumes)
    factor = wanted / sum(volumes)
    return [
        replace(
            solid,
            volume=factor * solid.volume,
            center=solid.center + shift @ frame.rotation,
            flooded=max(1 - factor, 0.0) * solid.volume,
        )
        for frame, solid in zip(frames, solids, strict=True)
    ]
