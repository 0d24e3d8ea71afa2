"""<scenario> as a world. Its NED frame is the world frame, so z points down."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from onorbit.base.errors import InputError, list_choices
from onorbit.model.context import ReadContext
from onorbit.model.description import SCOPE, Joint, Model, World
from onorbit.model.stonefish.data_files import DataFiles
from onorbit.model.stonefish.environment import with_environment
from onorbit.model.stonefish.expansion import expand
from onorbit.model.stonefish.geometry import Library
from onorbit.model.stonefish.leftovers import report_leftovers
from onorbit.model.stonefish.materials import Materials
from onorbit.model.stonefish.node import Node
from onorbit.model.stonefish.robots import read_robot
from onorbit.model.stonefish.scenery import read_animated, read_dynamic, read_standing_sensor, read_static
from onorbit.model.stonefish.sensors import contact_sensor
from onorbit.model.xml.tree import Element

_BODIES = {"robot": read_robot, "dynamic": read_dynamic, "animated": read_animated, "static": read_static}


def read_stonefish(root: Element, path: Path, context: ReadContext) -> World:
    files = DataFiles(context, path.parent)
    scenario = expand(root, path, files)
    environment = scenario.child("environment")
    world = with_environment(World(path.stem, (), where=scenario.where), environment)
    library = Library(files, Materials(scenario, files), world.currents is not None if environment else None)
    models: dict[str, Model] = {}
    names: dict[str, list[str]] = {tag: [] for tag in _BODIES}
    materials: dict[str, set[str]] = {}
    for tag, read in _BODIES.items():
        for node in scenario.all(tag):
            names[tag].append(name := _add(read(node, library), models, node))
            materials[name] = library.materials.take_used()
            context.missing_meshes.report(name, context.notes)
    library.materials.warn_of_friction(_touching(materials, models))
    for node in scenario.all("sensor"):
        if model := read_standing_sensor(node):
            _add(model, models, node)
    for contact in scenario.all("contact"):
        _watch(contact, models)
    joints = tuple(_glue(scenario, models))
    report_leftovers(scenario)
    foremost = next(filter(None, names.values()), [])
    robot = foremost[0] if len(foremost) == 1 else None
    return replace(world, models=tuple(models.values()), joints=joints, robot=robot)


def _touching(materials: dict[str, set[str]], models: dict[str, Model]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of materials that can come to touch, given those of each model."""
    owners = defaultdict[str, set[str]](set)
    for name, used in materials.items():
        for material in used:
            owners[material].add(name)
    for material, names in sorted(owners.items()):
        moving = [models[name] for name in names if not models[name].static]
        for other, others in sorted(owners.items()):
            if any(len(others) > 1 or one.name not in others or one.links[0].self_collide for one in moving):
                yield material, other


def _add(model: Model, models: dict[str, Model], node: Node) -> str:
    name = node.name_beside(models)
    models[name] = replace(model, name=name)
    return name


def _ends(pair: Node, models: dict[str, Model]) -> list[tuple[Model, str]]:
    """Return the model and link of both bodies, the one that moves first."""
    known = {f"{name}/{link.name}": (model, link.name) for name, model in models.items() for link in model.links}
    known |= {name: (model, model.canonical_link) for name, model in models.items()}
    ends = []
    for body in (pair.child("first_body", "bodyA"), pair.child("second_body", "bodyB")):
        if body.name not in known:
            raise InputError(f"there is no body '{body.name}'", body.where, list_choices(body.name, known))
        ends.append(known[body.name])
    return sorted(ends, key=lambda end: end[0].static)


def _watch(contact: Node, models: dict[str, Model]) -> None:
    (model, link), (other, _) = _ends(contact, models)
    models[model.name] = replace(model, sensors=(*model.sensors, contact_sensor(contact, link)))
    text = f"contact '{contact.name}' reports all that touches '{link}', and not only '{other.name}'"
    contact.notes.add("info", text, contact.where)
    if topic := contact.topic("ros_publisher"):
        contact.warn(f"{topic} is a geometry_msgs/WrenchStamped, where Stonefish sends a visualization_msgs/Marker")


def _glue(scenario: Node, models: dict[str, Model]) -> Iterator[Joint]:
    for glue in scenario.all("glue"):
        (model, link), (other, other_link) = _ends(glue, models)
        if glue.flag("activated", True):
            child, parent = f"{model.name}{SCOPE}{link}", f"{other.name}{SCOPE}{other_link}"
            yield Joint(glue.name, "fixed", parent, child, model.pose, where=glue.where)
        else:
            glue.notes.add("ignored", f"glue '{glue.name}', which is not activated", glue.where)
