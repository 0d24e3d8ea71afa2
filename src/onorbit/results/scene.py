"""All of a simulation that a picture of it needs and that does not change with time."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, model_validator

from onorbit.base.pose import Pose, Vector
from onorbit.model.description import FLEXURES, Collision, Link, Visual
from onorbit.model.shapes import Mesh, Plane
from onorbit.parts.kind import DeviceContext
from onorbit.physics.mechanism import Mechanism
from onorbit.results.flexible_craft import reported_point, scoped_pieces
from onorbit.simulation import Simulation


class _Facts(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class LinkFacts(_Facts):
    name: str
    model: NonNegativeInt
    mass: float
    center: Vector
    inertia: tuple[Vector, Vector, Vector]  # about `center`, in the link's axes
    is_piece: bool = False  # of a flexible link


class ModelFacts(_Facts):
    name: str
    root: NonNegativeInt  # among the links
    marks_lvlh: bool


class JointFacts(_Facts):
    """One coordinate."""

    name: str
    unit: str
    lower: float | None
    upper: float | None


class ThrusterFacts(_Facts):
    name: str
    link: NonNegativeInt
    pose: Pose  # in the link's frame; it pushes along x
    top_thrust: float
    setpoints: tuple[float, float]


class FlexureFacts(_Facts):
    """A joint between a beam's sections, or under what rides on modes. `near` is the link nearer to the root."""

    near: NonNegativeInt
    far: NonNegativeInt
    in_near: Pose  # the joint's frame
    in_far: Pose
    carried: tuple[NonNegativeInt, ...]  # the far link, and all beyond it


class ModalFacts(_Facts):
    link: NonNegativeInt
    point: Vector | None  # whose deflection is reported, in the link's frame. None is a wing's tip


class SceneFacts(_Facts):
    epoch: datetime
    is_free_space: bool
    medium: Literal["vacuum", "air", "water"]
    up: Vector  # in world, where there is no Earth below
    air_spin: float | None  # rad/s; None with no drag
    models: tuple[ModelFacts, ...]
    links: tuple[LinkFacts, ...]
    joints: tuple[JointFacts, ...]
    thrusters: tuple[ThrusterFacts, ...]
    flexures: tuple[FlexureFacts, ...] = ()
    modal_links: tuple[ModalFacts, ...] = ()

    @model_validator(mode="after")
    def _check_indices(self) -> Self:
        links = [*(model.root for model in self.models), *(thruster.link for thruster in self.thrusters)]
        links += [link for each in self.flexures for link in (each.near, each.far, *each.carried)]
        links += [each.link for each in self.modal_links]
        if any(link >= len(self.links) for link in links) or any(k.model >= len(self.models) for k in self.links):
            raise ValueError("an index is out of range")
        return self

    @property
    def bends(self) -> bool:
        return bool(self.flexures or self.modal_links)

    @property
    def has_earth(self) -> bool:
        return self.medium == "vacuum" and not self.is_free_space


@dataclass(frozen=True)
class LinkShapes:
    seen: tuple[Visual, ...] = ()
    solid: tuple[Visual, ...] = ()  # what touches. A mesh has no faces, and stands for its convex hull
    struck: tuple[Visual, ...] = ()  # by the air


@dataclass(frozen=True)
class RunScene:
    facts: SceneFacts
    shapes: tuple[LinkShapes, ...]  # of each link

    def __post_init__(self) -> None:
        if len(self.shapes) != len(self.facts.links):
            raise ValueError("each link has its shapes")


def scene_of(sim: Simulation) -> RunScene:
    context = sim._parts
    mechanism, environment, orbit = context.mechanism, context.environment, context.timetable.orbit
    bodies, rows = list(mechanism.links.values()), {name: row for row, name in enumerate(mechanism.links)}
    models = [
        ModelFacts(name=each.name, root=rows[each.root_link], marks_lvlh=each.description.marks_lvlh)
        for each in mechanism.placements
    ]
    pieces = scoped_pieces(sim)
    facts = SceneFacts(
        epoch=orbit.epoch,
        is_free_space=orbit.is_free_space,
        medium=environment.medium.name,
        up=environment.medium.up,
        air_spin=environment.atmosphere_angular_velocity if "drag" in sim.names.wrench_sources else None,
        models=tuple(models),
        links=tuple(_link_facts(body.link, body.model, body.link.name in pieces) for body in bodies),
        joints=tuple(
            JointFacts(name=each.name, unit=each.unit, lower=_finite(each.axis.lower), upper=_finite(each.axis.upper))
            for each in mechanism.coordinates
        ),
        thrusters=tuple(_thrusters(context)),
        flexures=tuple(_flexures(mechanism, rows)),
        modal_links=tuple(_modal_links(mechanism, rows)),
    )
    with_visuals = {body.model for body in bodies if body.link.visuals}

    def shapes(link: Link, model: int) -> LinkShapes:
        visible = tuple(each for each in link.visuals if each.material is None or each.material.color[3] > 0)
        visuals, collisions = _bare(link.visuals), _bare(link.collisions)
        struck = (visuals or collisions) if environment.ray_geometry == "visual" else (collisions or visuals)
        if link.lacks_visual or model not in with_visuals:
            visible += tuple(each for each in collisions if each not in visuals)
        return LinkShapes(
            seen=visible,
            solid=tuple(piece for collision in link.collisions for piece in _convex_pieces(collision)),
            struck=() if facts.air_spin is None else tuple(k for k in struck if not isinstance(k.shape, Plane)),
        )

    return RunScene(
        facts, tuple(LinkShapes() if models[b.model].marks_lvlh else shapes(b.link, b.model) for b in bodies)
    )


def _link_facts(link: Link, model: int, is_piece: bool) -> LinkFacts:
    mass, center, inertia = link.inertial.mass, link.inertial.center, link.inertial.inertia
    return LinkFacts(name=link.name, model=model, mass=mass, center=center, inertia=inertia.tolist(), is_piece=is_piece)


def _flexures(mechanism: Mechanism, rows: Mapping[str, int]) -> Iterator[FlexureFacts]:
    """They go by MuJoCo's tree, which has mounted models in it. One that closes a loop is left as it is."""
    parents = mechanism.model.body_parentid
    for placement in mechanism.placements:
        for joint in (joint for joint in placement.description.joints if joint.kind in FLEXURES):
            poses = {link.name: link.pose for link in placement.description.links}
            ends = {mechanism.links[placement.scoped(end)].body: end for end in (joint.parent, joint.child) if end}
            if parents[outer := max(ends)] != min(ends):
                continue
            beyond = {outer}
            for body in range(outer + 1, len(parents)):
                if parents[body] in beyond:
                    beyond.add(body)
            near, far = ends[min(ends)], ends[outer]
            yield FlexureFacts(
                near=rows[placement.scoped(near)],
                far=rows[placement.scoped(far)],
                in_near=poses[near].inverse() @ joint.pose,
                in_far=poses[far].inverse() @ joint.pose,
                carried=tuple(rows[name] for name, each in mechanism.links.items() if each.body in beyond),
            )


def _modal_links(mechanism: Mechanism, rows: Mapping[str, int]) -> Iterator[ModalFacts]:
    for placement in mechanism.placements:
        for link in (link for link in placement.description.links if link.modes):
            _, point = reported_point(placement.description, link)
            yield ModalFacts(link=rows[placement.scoped(link.name)], point=point)


def _thrusters(context: DeviceContext) -> Iterator[ThrusterFacts]:
    for each in (nozzle for device in context.devices.values() for nozzle in device._nozzles()):
        link = int(context.mechanism.body_links[each.body])
        yield ThrusterFacts(
            name=each.name, link=link, pose=each.pose, top_thrust=each.top_thrust, setpoints=each.setpoints
        )


def _bare(items: Iterable[Visual | Collision]) -> tuple[Visual, ...]:
    return tuple(Visual(item.shape, item.pose) for item in items)


def _convex_pieces(collision: Collision) -> tuple[Visual, ...]:
    if not isinstance(collision.shape, Mesh):
        return _bare([collision])
    clouds = collision.pieces or (collision.shape.vertices,)
    return tuple(Visual(Mesh(cloud, np.empty((0, 3), np.int32)), collision.pose) for cloud in clouds)


def _finite(limit: float) -> float | None:
    return limit if math.isfinite(limit) else None
