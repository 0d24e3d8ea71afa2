"""Sets up the plumes of all models, and says where one is not what its user may expect."""

from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Ints
from onorbit.base.kernel import kernel
from onorbit.forces.plume.cast import FORCE, NEAREST, Caster
from onorbit.forces.plume.impingement import Impingement, impingement_on
from onorbit.forces.plume.jets import Jets, follow
from onorbit.forces.plume.law import law_row
from onorbit.forces.plume.load import Plumes
from onorbit.forces.plume.source import SKIN, clear_source
from onorbit.forces.stream_setup import struck_parts
from onorbit.parts.kind import DeviceContext
from onorbit.parts.thrusters.rig import RocketThruster
from onorbit.parts.thrusters.thrusters import Thrusters
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import Bodies
from onorbit.rays.exposure import Exposure
from onorbit.rays.geometry import Geometry, Instance, place

TOO_NEAR = 0.01  # m: no real nozzle is a point at this distance
NOTABLE_LOSS = 0.5  # of the thrust, to a plume that strikes its own model


def build_plumes(context: DeviceContext) -> None:
    rigs = [device._rig for device in context.devices.values() if isinstance(device, Thrusters)]
    found = [(rig.model, each) for rig in rigs for each in rig.members if isinstance(each, RocketThruster)]
    models, rockets = zip(*((model, each) for model, each in found if each.part.plume), strict=True)
    if (medium := context.environment.medium.name) != "vacuum":
        text = f"plumes spread as they would in vacuum, though the medium is {medium}"
        context.notes.add("warning", text, rockets[0].part.where)
    if not (by_model := struck_parts(context)):
        context.notes.add("warning", "no model has a shape for a plume to strike", rockets[0].part.where)
        return

    parts = [part for own in by_model.values() for part in own]
    is_own = np.equal.outer(models, [model for model, own in by_model.items() for _ in own])
    exposure, located = Exposure(parts), context.engine.scene.bodies
    mujoco.mj_kinematics(context.mechanism.model, context.engine.data)
    _place(exposure.geometry, located)
    poses = [
        _source_pose(context, rocket, parts, exposure.geometry, own)
        for rocket, own in zip(rockets, is_own, strict=True)
    ]
    laws = {plume: law_row(plume) for plume in {rocket.part.plume for rocket in rockets}}
    jets = Jets(
        Caster(exposure, context.environment.ray_density),
        np.array([rocket.body for rocket in rockets], np.int64),
        np.array(poses),
        np.array([laws[rocket.part.plume] for rocket in rockets]),
        context.environment.recast_every_step,
    )
    for jet, rocket in enumerate(rockets):
        _follow(jets, located, jet)
        _warn_of_own_craft(context, rocket, jets.responses[jet, is_own[jet]])

    bodies, owners = np.unique(exposure.geometry.body, return_inverse=True)
    context.kept[Plumes] = plumes = Plumes(
        impulse=np.zeros(bodies.size),
        pressure=np.zeros(bodies.size),
        peak_pressure=np.zeros(bodies.size),
        thrust=np.zeros(len(rockets)),
        top_thrust=np.zeros(len(rockets)),
        is_followed=np.zeros(len(rockets), np.int64),
        jets=jets,
        rockets=rigs[0].rockets,
        rocket_rows=np.array([rocket.law_row for rocket in rockets], np.int64),
        bodies=bodies,
        owners=owners,
        links=np.unique(_first_sections(context.mechanism)[bodies], return_inverse=True)[1],
        resultants=np.zeros((bodies.size, 3)),
    )
    context.engine.attach(plumes)
    for model, own in by_model.items():
        output = impingement_on(context.clock, plumes, np.array([part.body for part in own]))
        context.add(Impingement(context.mechanism.placements[model].name, output))


def _first_sections(mechanism: Mechanism) -> Ints:
    """By body: that of its beam's root, or else itself."""
    firsts = np.arange(mechanism.model.nbody)
    for name, link in mechanism.links.items():
        if beam := link.link.beam:
            firsts[[mechanism.links[section].body for section in beam.section_names(name)]] = link.body
    return firsts


def _source_pose(
    context: DeviceContext, rocket: RocketThruster, parts: Sequence[Instance], geometry: Geometry, is_own: Array
) -> Array:
    """In the rocket's body, as a row of `Geometry`."""
    bodies, part = context.engine.scene.bodies, rocket.part
    axes = part.pose.rotation.T * np.array([[-1.0], [-1.0], [1.0]])  # the gas leaves against the thrust
    rotation = bodies.rotation[rocket.body].reshape(3, 3)
    nozzle = bodies.position[rocket.body] + rotation @ part.pose.position
    shapes = [(parts[index].surface, geometry.pose[index]) for index in np.flatnonzero(is_own).tolist()]
    shift = (clear_source(nozzle, rotation @ axes[0], shapes) - nozzle) @ rotation
    if (depth := np.linalg.norm(shift)) > SKIN:
        text = f"'{part.name}' is inside its own model, so its plume starts where its axis comes out, {depth:.3g} m on"
        context.notes.add("warning", f"{text}. Put its `position` at the nozzle's exit", part.where)
    return np.append(axes, part.pose.position + shift)


def _warn_of_own_craft(context: DeviceContext, rocket: RocketThruster, responses: Array) -> None:
    part, struck = rocket.part, responses[responses[:, NEAREST] > 0]
    if (lost := struck[:, FORCE].sum()) > NOTABLE_LOSS:
        text = f"the plume of '{part.name}' strikes its own model, which takes away {100 * lost:.0f} % of its thrust"
        context.notes.add("warning", f"{text}. Check its `position` and `direction`", part.where)
    if (struck[:, NEAREST] < TOO_NEAR).any():
        text = f"the plume of '{part.name}' strikes its own model within {TOO_NEAR:g} m of the nozzle"
        context.notes.add("warning", f"{text}, where a point source overstates the pressure", part.where)


@kernel
def _place(geometry: Geometry, bodies: Bodies) -> None:
    place(geometry, bodies.position, bodies.rotation)


@kernel
def _follow(jets: Jets, bodies: Bodies, jet: int) -> None:
    follow(jets, bodies, jet)
