"""A gearbox joint ties two hinges together, so it becomes a mimic of one by the other."""

from dataclasses import replace

import numpy as np

from onorbit.model.context import Reading
from onorbit.model.description import Axis, Joint, Mimic
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.entities import Entity, Scope
from onorbit.model.sdf.frame_graph import FrameGraph
from onorbit.model.sdf.joints import read_joint

_PARALLEL = 0.999  # the cosine above which two axes count as one

Hinges = dict[frozenset[str | None], Joint]


def with_gearboxes(
    joints: list[Joint], gearboxes: list[Entity], home: Scope, graph: FrameGraph, reading: Reading
) -> list[Joint]:
    """Impose θ₂ = −ratio × θ₁, where θ₁ and θ₂ are the turns of the parent and the child on the reference body."""
    hinges = {frozenset((joint.parent, joint.child)): joint for joint in joints if joint.kind == "revolute"}
    geared: dict[str, Joint] = {}
    for entity in gearboxes:
        gearbox = read_joint(entity, home, graph, reading)
        if (name := xml.text(entity.element, "gearbox_reference_body")) not in ("", xml.UNSET):
            link = graph.link_of(graph.names.require(name, entity.scope, "the gearbox's reference body", gearbox.where))
            reference = home.local_name(link) if link else None
        else:
            reference = _common_carrier(hinges, gearbox)
            problem = "a gearbox names no reference body, so that is taken to be what both its links are hinged on"
            reading.remark("repaired", problem, gearbox.where)
        leader, leader_sign = _hinge(hinges, reference, gearbox.parent, gearbox, gearbox.axes[0])
        follower, follower_sign = _hinge(hinges, reference, gearbox.child, gearbox, gearbox.axes[1])
        if leader is None or follower is None or follower.axes[0].mimic or follower.name in geared:
            problem = "a gearbox is left out: its links must each be hinged on its reference body, and geared once"
            reading.remark("warning", problem, gearbox.where)
            continue
        multiplier = -xml.number(entity.element, "gearbox_ratio", 1.0) * leader_sign * follower_sign
        axis = replace(follower.axes[0], mimic=Mimic(leader.name, multiplier))
        geared[follower.name] = replace(follower, axes=(axis,))
    return [geared.get(joint.name, joint) for joint in joints]


def _common_carrier(hinges: Hinges, gearbox: Joint) -> str | None:
    """The world, where there is no other."""
    carriers = (end for ends in hinges if gearbox.parent in ends for end in ends - {gearbox.parent})
    return next((carrier for carrier in carriers if frozenset((carrier, gearbox.child)) in hinges), None)


def _hinge(
    hinges: Hinges, reference: str | None, link: str | None, gearbox: Joint, axis: Axis
) -> tuple[Joint | None, int]:
    """The hinge that turns `link` on `reference` about `axis`, and the sign of that turn."""
    hinge = hinges.get(frozenset((reference, link)))
    if hinge is None:
        return None, 0
    cosine = np.dot(hinge.pose.rotate(hinge.axes[0].direction), gearbox.pose.rotate(axis.direction))
    return hinge if abs(cosine) > _PARALLEL else None, 1 if (cosine > 0) == (hinge.child == link) else -1
