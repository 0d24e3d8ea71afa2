"""Each assembled craft's flexible links and natural frequencies, as `inspect` and a recording give them."""

import math
from collections.abc import Iterator

import numpy as np

from onorbit.base.pose import Vector
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.model.description import SCOPE, Link, Model
from onorbit.parts.flexure.beam_law import MARGIN
from onorbit.results.run_info import CraftInfo, ModeInfo
from onorbit.simulation import Simulation


def has_flexure(sim: Simulation) -> bool:
    return any(each.link.modes or each.link.beam for each in sim._engine.mechanism.links.values())


def scoped_pieces(sim: Simulation) -> dict[str, str]:
    """As `Model.pieces`, of the whole scene."""
    placements = sim._engine.mechanism.placements
    return {at.scoped(piece): at.scoped(link) for at in placements for piece, link in at.description.pieces().items()}


def flexible_craft(sim: Simulation) -> Iterator[CraftInfo]:
    """Models that are mounted on one another are one craft, which has the name of the one at its root."""
    mechanism, seen = sim._engine.mechanism, set[int]()
    for index, placement in enumerate(mechanism.placements):
        if not _may_vibrate(placement.description):
            continue
        assembly = Assembly(sim._engine, index)
        bodies = {name: each for name, each in mechanism.links.items() if assembly.carries(each.body)}
        if seen.issuperset(each.body for each in bodies.values()):
            continue
        seen.update(each.body for each in bodies.values())
        tops = {name: beam.top_frequency / math.tau for name, each in bodies.items() if (beam := each.link.beam)}
        found = sim.model(placement.name).natural_modes()
        modes = [
            ModeInfo(each.frequency, each.part, each.kind, each.base_share)
            for each in found
            if each.kind != "beam" or each.frequency <= MARGIN * tops[each.part]
        ]
        points = {
            name: reported_point(at.description, link)[0]
            for at in mechanism.placements
            for link in at.description.links
            if (link.modes or link.beam) and (name := at.scoped(link.name)) in bodies
        }
        if found:
            yield CraftInfo(
                name=min(bodies, key=lambda name: bodies[name].body).partition(SCOPE)[0],
                floats=assembly.floats,
                links=tuple(points),
                points=tuple(points.values()),
                beams=tuple(tops),
                modes=tuple(modes),
                left_out=len(found) - len(modes),
            )


def reported_point(model: Model, link: Link) -> tuple[str, Vector | None]:
    """Return what a flexible link's deflection is of, and its place in the link unless that is the tip.

    The point is known by its shapes: they are a rider's, or else they move the link's whole mass.
    """
    if modes := link.modes:
        for number, rider in enumerate(modes.joints):
            if np.array_equal(modes.shapes[:, 6 * number :][:, :6], modes.tip_shapes):
                pose = next(each.pose for each in model.links if each.name == rider)
                return rider.removeprefix(link.name + SCOPE), (link.pose.inverse() @ pose).position
        if np.allclose(link.inertial.mass * modes.tip_shapes[:, :3], modes.participation[:, :3]):
            return "the centre of mass", link.inertial.center
    return "the tip", None


def _may_vibrate(model: Model) -> bool:
    """It spares a scene of many rigid bodies an eigenvalue problem for each."""
    axes = (axis for joint in model.joints for axis in joint.axes)
    return (
        any(link.modes for link in model.links)
        or any(tank.slosh for tank in model.actuators.tanks)
        or any(axis.stiffness or (axis.drive and axis.drive.stiffness) for axis in axes)
    )
