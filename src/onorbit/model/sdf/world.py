"""<world>: its models, the joints between them, its fields and its step."""

from collections.abc import Iterator

from onorbit.base.errors import InputError
from onorbit.base.pose import Vector
from onorbit.model.context import Reading
from onorbit.model.description import Settings, World
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.documents import Version
from onorbit.model.sdf.entities import Scope, world_scope
from onorbit.model.sdf.flatten import flatten, read_joints
from onorbit.model.sdf.frame_graph import FrameGraph
from onorbit.model.sdf.includes import Includes
from onorbit.model.sdf.plugins import read_plugins
from onorbit.model.sdf.state import saved_models, with_insertions, with_saved_joints, with_saved_poses

# The defaults of SDFormat's specification.
DEFAULT_GRAVITY = (0.0, 0.0, -9.8)  # m/s²
DEFAULT_MAGNETIC_FIELD = (5.5645e-6, 22.8758e-6, -42.3884e-6)  # T


def read_world(element: Settings, version: Version, includes: Includes, reading: Reading) -> World:
    element = with_saved_poses(includes.expand(with_insertions(element)), reading)
    world = world_scope(element, version)
    graph = FrameGraph(world, reading)
    members = list(world.members())
    models, joints, saved = [], [entity for entity in members if entity.kind == "joint"], saved_models(element)
    for scope in _solid_models(world, graph, reading):
        model, outward_joints = flatten(scope, graph, reading)
        models.append(with_saved_joints(model, saved[model.name], reading) if model.name in saved else model)
        joints += outward_joints
    for joint in joints:
        if sensor := xml.find(joint.element, "sensor"):
            reading.remark("warning", "a sensor on a joint between models is left out", sensor.where)
    hosts = [element, *(entity.element for entity in members if isinstance(entity, Scope) and entity.merged)]
    physics = _chosen_physics(element)
    return World(
        element.attributes.get("name", ""),
        tuple(models),
        tuple(read_joints(joints, world, graph, reading)),
        _step(physics),
        _field(element, physics, "gravity", DEFAULT_GRAVITY),
        xml.vector(element, "wind/linear_velocity", (0.0, 0.0, 0.0)),
        _field(element, physics, "magnetic_field", DEFAULT_MAGNETIC_FIELD),
        tuple(plugin for host in hosts for plugin in read_plugins(host, "", reading)),
        element.where,
    )


def _solid_models(world: Scope, graph: FrameGraph, reading: Reading) -> Iterator[Scope]:
    for entity in world.members():
        if isinstance(entity, Scope) and not entity.merged:
            if graph.canonical_link(entity):
                yield entity
            else:
                reading.remark("ignored", f"model '{entity.name}' has no links, and is left out", entity.element.where)


def _chosen_physics(world: Settings) -> Settings:
    """Of several profiles, the first that is marked as the default, or else the first."""
    marked = (profile for profile in xml.find_all(world, "physics") if xml.flag_attribute(profile, "default"))
    return next(marked, None) or xml.find_or_empty(world, "physics")


def _step(physics: Settings) -> float | None:
    stated = xml.find_or_empty(physics, "max_step_size")
    if not stated.text:
        return None
    if (step := xml.own_numbers(stated, (0.0,))[0]) > 0:
        return step
    raise InputError(f"<max_step_size> is {stated.text}", stated.where, "Give a positive number of seconds.")


def _field(world: Settings, physics: Settings, tag: str, default: Vector) -> Vector:
    """Before SDFormat 1.6 these stood in <physics>. Real files of every version use either place."""
    return xml.vector(world, tag, xml.vector(physics, tag, default))
