"""robot_description: each model as URDF, with its links named as their tf frames and its meshes by absolute path."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lxml import etree

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.model.context import ReadContext
from onorbit.model.description import FLEXURES, SCOPE, Model
from onorbit.model.meshes.moved import locate_mesh
from onorbit.model.resources import Resources
from onorbit.model.xml.tree import Element, location_of
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import frame_names, topic_parts, unique
from onorbit.parts.topics import Topic
from onorbit.ros.urdf_writer import add_origin, add_visual, as_urdf


def description_topics(context: DeviceContext, resources: Resources) -> Iterator[Topic]:
    """The bare name goes to the first model that has joints. With several models, each also has a name of its own."""
    models = {each.name: each.description for each in context.mechanism.placements if not each.description.marks_lvlh}
    if not models:
        return
    listed, links = {craft.name for craft in context.entries}, list(context.mechanism.links)
    main = min(models, key=lambda name: (name not in listed, not models[name].joints))
    owners = {f"/{part}": name for name, part in zip(models, topic_parts(list(models)), strict=True) if len(models) > 1}
    owners[""] = main
    owners |= {space.rstrip("/"): name for name, space in context.keys.ros.namespaces.items() if name in models}
    frame_of = dict(zip(links, frame_names(links), strict=True))
    for space, name in owners.items():
        frames = {link.name: frame_of[f"{name}{SCOPE}{link.name}"] for link in models[name].links}
        topic, text = f"{space}/robot_description", _Text(models[name], frames, resources)
        yield Topic(topic, "std_msgs/msg/String", "robot_description", lambda _: {}, text, (name,), latched=True)


class _Text(Mapping[str, str]):
    """A String's fields, worked out only if they are sent or recorded."""

    def __init__(self, model: Model, frames: Mapping[str, str], resources: Resources) -> None:
        self._model, self._frames, self._resources = model, frames, resources

    @cached_property
    def _fields(self) -> dict[str, str]:
        model = self._model
        robot = _as_read(model, self._frames, self._resources) if model.urdf else as_urdf(model, self._frames)
        etree.indent(robot)
        return {"data": etree.tostring(robot, encoding="unicode")}

    def __getitem__(self, field: str) -> str:
        return self._fields[field]

    def __iter__(self) -> Iterator[str]:
        return iter(["data"])

    def __len__(self) -> int:
        return 1


def _as_read(model: Model, frames: Mapping[str, str], resources: Resources) -> Element:
    robot = etree.fromstring(model.urdf, etree.XMLParser(huge_tree=True, resolve_entities=False))
    for path, attribute in (("link", "name"), ("joint/*", "link"), ("gazebo", "reference")):
        for element in robot.iterfind(path):
            if (name := element.get(attribute, "").strip()) in frames:
                element.set(attribute, frames[name])
    context = ReadContext(resources, Notes())  # what was moved or is missing has been reported already
    for element in robot.xpath("//mesh[@filename] | //texture[@filename]"):
        name, where = element.get("filename", ""), location_of(element)
        folders = [Path(place.file or "").parent for place in (model.where, where)]
        with suppress(InputError):
            element.set("filename", locate_mesh(name, folders, where, context).absolute().as_uri())
    _add_flexure(robot, model, frames)
    etree.cleanup_namespaces(robot)  # they said where each element was written
    return robot


def _add_flexure(robot: Element, model: Model, frames: Mapping[str, str]) -> None:
    """Sections and points are fixed links here, so a planner sees the rigid robot and RViz bends it by tf."""
    links, pieces = {link.name: link for link in model.links}, model.pieces()
    elements = {element.get("name"): element for element in robot.iterfind("link")}
    taken = {element.get("name") for element in robot.iterfind("joint")}
    for joint in model.joints:
        if joint.kind == "riding" and joint.child in pieces:
            continue  # it carries a child link, which is there already
        if joint.kind in FLEXURES and joint.parent and joint.child and frames[joint.parent] in elements:
            name, pose = frames[joint.child], links[joint.parent].pose.inverse() @ links[joint.child].pose
            elements[name] = etree.SubElement(robot, "link", name=name)
            [joint_name] = unique([f"{name}_flexure"], [""], taken)
            element = etree.SubElement(robot, "joint", name=joint_name, type="fixed")
            add_origin(element, pose)
            etree.SubElement(element, "parent", link=frames[joint.parent])
            etree.SubElement(element, "child", link=name)
    for index, link in enumerate(model.links):
        if links[pieces.get(link.name, link.name)].beam and frames[link.name] in elements:
            etree.strip_elements(element := elements[frames[link.name]], "visual")
            for number, visual in enumerate(link.visuals):
                add_visual(element, visual, f"color_{index}_{number}")
