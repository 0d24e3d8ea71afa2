"""Turns a top-level model, with all the models nested in it, into one description."""

from collections.abc import Iterator
from dataclasses import replace

from onorbit.base.errors import InputError
from onorbit.base.pose import Pose
from onorbit.model.context import Reading
from onorbit.model.description import SCOPE, Frame, Joint, Link, Model, Sensor, Submodel
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.documents import IncludedModel
from onorbit.model.sdf.entities import Entity, Scope
from onorbit.model.sdf.frame_graph import FrameGraph
from onorbit.model.sdf.gearboxes import with_gearboxes
from onorbit.model.sdf.joints import joined_links, joint_type, read_joint
from onorbit.model.sdf.links import read_link
from onorbit.model.sdf.orbit_reference import as_orbit_reference
from onorbit.model.sdf.plugins import read_plugins


def flatten(top: Scope, graph: FrameGraph, reading: Reading) -> tuple[Model, list[Entity]]:
    """Return the model, and those of its joints that reach into other models and so belong to the world."""
    entities = list(top.descendants())
    links = [entity for entity in entities if entity.kind == "link"]
    canonical = graph.canonical_link(top)
    if canonical is None:
        raise InputError(f"model '{top.name}' has no links", top.element.where, "Add a <link>.")
    inside = {None, *links}
    joints = {entity: inside.issuperset(joined_links(entity, graph)) for entity in entities if entity.kind == "joint"}
    own_joints = [joint for joint, is_own in joints.items() if is_own]
    nested = [entity for entity in entities if isinstance(entity, Scope)]
    model = Model(
        top.name,
        tuple(read_link(link, top.local_name(link), graph.pose(link, top), graph, reading) for link in links),
        tuple(read_joints(own_joints, top, graph, reading)),
        top.local_name(canonical),
        graph.pose(top, graph.world),
        static=top.static,
        frames=tuple(_frame(entity, top, graph) for entity in entities if entity.kind == "frame"),
        submodels=tuple(_submodel(scope, top, graph) for scope in nested if not scope.merged),
        sensors=tuple(sensor for entity in (*links, *own_joints) for sensor in _sensors(entity, top, graph, reading)),
        plugins=tuple(
            plugin for scope in (top, *nested) for plugin in read_plugins(scope.element, _path(scope, top), reading)
        ),
        urdf=top.urdf.urdf if top.urdf else "",
        where=top.element.where,
    )
    reading.context.missing_meshes.report(top.name, reading.context.notes)
    for scope in (top, *nested):
        if scope.urdf:
            model = _with_urdf_extras(model, scope.urdf, _path(scope, top), graph.pose(scope, top))
    if not top.static:
        model = _with_links_held(model, {top.local_name(link) for link in links if link.scope.static}, reading)
    model = as_orbit_reference(_with_implied_submodels(model))
    return model, [joint for joint, is_own in joints.items() if not is_own]


def read_joints(entities: list[Entity], home: Scope, graph: FrameGraph, reading: Reading) -> list[Joint]:
    joints = [read_joint(entity, home, graph, reading) for entity in entities if joint_type(entity) != "gearbox"]
    return with_gearboxes(joints, [one for one in entities if joint_type(one) == "gearbox"], home, graph, reading)


def _path(scope: Scope, top: Scope) -> str:
    return scope.prefix.removeprefix(top.prefix).removesuffix(SCOPE)


def _frame(entity: Entity, top: Scope, graph: FrameGraph) -> Frame:
    link = graph.link_of(entity)
    if link is None or not link.name.startswith(top.prefix):
        return Frame(top.local_name(entity), None, graph.pose(entity, graph.world))
    return Frame(top.local_name(entity), top.local_name(link), graph.pose(entity, link))


def _submodel(scope: Scope, top: Scope, graph: FrameGraph) -> Submodel:
    link = graph.canonical_link(scope)
    source = scope.element.source if isinstance(scope.element, IncludedModel) else None
    return Submodel(top.local_name(scope), graph.pose(scope, top), top.local_name(link) if link else None, source)


def _sensors(owner: Entity, top: Scope, graph: FrameGraph, reading: Reading) -> Iterator[Sensor]:
    """A sensor is named within its model, as `arm::camera`, and not within its link."""
    for element in xml.find_all(owner.element, "sensor"):
        link = graph.link_of(owner)
        if link is None:
            reading.remark("warning", "a sensor on a joint whose child is the world is left out", element.where)
            continue
        name = owner.scope.prefix.removeprefix(top.prefix) + xml.name_of(element)
        pose = graph.attachment_pose(element, owner, link)
        joint = top.local_name(owner) if owner.kind == "joint" else None
        sensor = Sensor(name, element.attributes.get("type", ""), top.local_name(link), pose, element, joint)
        yield from _eyes(sensor) if sensor.kind == "multicamera" else [sensor]


def _eyes(sensor: Sensor) -> Iterator[Sensor]:
    for number, eye in enumerate(xml.find_all(sensor.settings, "camera")):
        name = f"{sensor.name}_{eye.attributes.get('name') or number}"
        own = replace(eye, children=tuple(child for child in eye.children if child.tag != "pose"))
        settings = xml.overridden(sensor.settings, [own])
        yield replace(sensor, name=name, kind="camera", pose=sensor.pose @ xml.read_pose(eye), settings=settings)


def _with_urdf_extras(model: Model, urdf: Model, path: str, pose: Pose) -> Model:
    """Carry over what a URDF at `path` holds beside its links, joints and frames."""

    def scoped(name: str) -> str:
        return SCOPE.join(filter(None, (path, name)))

    sensors = (
        replace(one, name=scoped(one.name), link=scoped(one.link), joint=one.joint and scoped(one.joint))
        for one in urdf.sensors
    )
    submodels = (
        Submodel(scoped(one.name), pose @ one.pose, one.canonical_link and scoped(one.canonical_link), one.source)
        for one in urdf.submodels
    )
    return replace(
        model,
        sensors=(*model.sensors, *sensors),
        submodels=(*model.submodels, *submodels),
        plugins=(*model.plugins, *(replace(one, scope=scoped(one.scope)) for one in urdf.plugins)),
        interfaces=(*model.interfaces, *(replace(one, joint=scoped(one.joint)) for one in urdf.interfaces)),
        ray_matrix=model.ray_matrix or urdf.ray_matrix,
    )


def _with_links_held(model: Model, held: set[str], reading: Reading) -> Model:
    """Fix the links of nested static models to the world, and drop the joints that then cannot move."""
    if not held:
        return model
    still = {None, *held}
    dropped = {joint.name: joint for joint in model.joints if still.issuperset((joint.parent, joint.child))}
    for joint in dropped.values():
        if joint.axes:
            reading.remark("ignored", "a joint inside a nested static model cannot move", joint.where)
    return replace(
        model,
        joints=(
            *(joint for joint in model.joints if joint.name not in dropped),
            *(_weld_to_world(link) for link in model.links if link.name in held),
        ),
        sensors=tuple(replace(one, joint=None) if one.joint in dropped else one for one in model.sensors),
        interfaces=tuple(one for one in model.interfaces if one.joint not in dropped),
    )


def _weld_to_world(link: Link) -> Joint:
    return Joint(f"{link.name}__static", "fixed", None, link.name, link.pose, where=link.where)


def _with_implied_submodels(model: Model) -> Model:
    """Gazebo Classic saves nested models flat, so that only names such as `arm::wrist` tell of them."""
    submodels = {submodel.name: submodel for submodel in model.submodels}
    for link in model.links:
        path = link.name
        while (path := path.rpartition(SCOPE)[0]) and path not in submodels:
            submodels[path] = Submodel(path, link.pose, link.name)
    return replace(model, submodels=tuple(submodels.values()))
