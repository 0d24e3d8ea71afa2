"""Reads an SDF file that holds a model or a world."""

from pathlib import Path

from onorbit.base.errors import InputError
from onorbit.model.context import ReadContext, Reading
from onorbit.model.description import Model, Settings, World
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.documents import Version, checked_version
from onorbit.model.sdf.entities import Scope, world_scope
from onorbit.model.sdf.flatten import flatten
from onorbit.model.sdf.frame_graph import FrameGraph
from onorbit.model.sdf.includes import Includes, UrdfReader
from onorbit.model.sdf.world import read_world
from onorbit.model.xml.tree import Element


def read_sdf(root_element: Element, path: Path, context: ReadContext, read_urdf: UrdfReader) -> Model | World:
    """A file with several models, as SDFormat allowed before 1.8, is read as a world that holds them."""
    document, reading = xml.settings_of(root_element), Reading(path, context)
    version, includes = checked_version(document, reading), Includes(reading, read_urdf)
    worlds, models = xml.find_all(document, "world"), xml.find_all(document, "model")
    description: Model | World
    if worlds:
        for other in (*worlds[1:], *models):
            reading.remark("warning", f"only the file's first world is read, and not this <{other.tag}>", other.where)
        description = read_world(worlds[0], version, includes, reading)
    elif len(models) > 1:
        world = Settings("world", "", {"name": path.stem}, tuple(models), document.where)
        description = read_world(world, version, includes, reading)
    elif models:
        description = read_lone_model(models[0], version, includes, reading)
    else:
        raise InputError("<sdf> holds no <model> or <world>", document.where, "Add one, or name another file.")
    reading.publish_remarks()
    return description


def read_lone_model(model: Settings, version: Version, includes: Includes, reading: Reading) -> Model:
    world = world_scope(includes.expand(Settings("world", children=(model,), where=model.where)), version)
    [top] = (entity for entity in world.entities if isinstance(entity, Scope))
    return flatten(top, FrameGraph(world, reading), reading)[0]
