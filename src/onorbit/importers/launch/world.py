"""The world that a launch file's simulator would load."""

from onorbit.base.notes import Notes
from onorbit.importers.launch.draft import Draft
from onorbit.importers.launch.model_files import ModelFile, named_file
from onorbit.importers.launch.nodes import Node
from onorbit.importers.launch.reader import Launch
from onorbit.importers.launch.words import split_options
from onorbit.model.description import World
from onorbit.model.files import read_description
from onorbit.model.xml.values import parse_number

_GAZEBO_VALUE_COUNTS = dict.fromkeys(("-e", "--physics", "-s", "--server-plugin", "-g", "--seed", "-o", "--profile"), 1)


def write_world(node: Node, launch: Launch, draft: Draft) -> ModelFile | None:
    words = split_options(node.words, _GAZEBO_VALUE_COUNTS, node.where)[1]
    if node.package == "stonefish_ros":
        data, name, rate, *_ = *words, "", "", ""
        if data:
            launch.workspace.search_paths.append(launch.workspace.locate(data, node.where))
        if rate and (hertz := parse_number(rate, node.where)) > 0:
            draft.set(("step",), 1 / hertz, node.where)
    elif (name := words[-1] if words else "") in ("", "worlds/empty.world"):  # only a ground and a light
        return None
    world = named_file(name, launch, node.where)
    draft.set(("world",), {"file": str(world.path)} | ({"args": world.args} if world.args else {}), world.where)
    return world


def holds_craft(file: ModelFile, launch: Launch) -> bool:
    world = read_description(file.path, launch.workspace.resources, Notes(), file.args)
    return not isinstance(world, World) or any(not model.marks_lvlh for model in world.models)
