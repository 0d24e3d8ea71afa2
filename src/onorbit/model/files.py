"""Reads a model or a world from a file of any known format."""

import os
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.model.checks import check_model, check_world, warn_of_millimetres
from onorbit.model.context import ReadContext
from onorbit.model.description import Model, World
from onorbit.model.meshes.formats import FORMATS
from onorbit.model.resources import Resources
from onorbit.model.sdf.model_config import model_file
from onorbit.model.urdf.reader import read_urdf
from onorbit.model.xml.files import read_xml
from onorbit.model.xml.tree import location_of, written_name

Reader = Callable[..., Model | World]  # of a root element, its file's path and a `ReadContext`


def _when_needed(name: str) -> Reader:
    """Stand in for the module:function below this package, which is imported only for a file of its format."""
    return lambda *given, **named: pkgutil.resolve_name(f"{__package__}.{name}")(*given, **named)


# By the file's root element.
READERS: dict[str, Reader] = {
    "robot": read_urdf,
    "sdf": partial(_when_needed("sdf.reader:read_sdf"), read_urdf=read_urdf),
    "scenario": _when_needed("stonefish.reader:read_stonefish"),
    "mujoco": _when_needed("mjcf.reader:read_mjcf"),
}


def read_description(
    path: Path, resources: Resources, notes: Notes, args: Mapping[str, object] | None = None
) -> Model | World:
    """Read and check a file, a Gazebo model's folder or its model.config. `args` are xacro's or Stonefish's."""
    context = ReadContext(resources, notes, args or {})
    if os.path.isdir(path) or path.name == "model.config":
        path = model_file(path, context)
    if path.suffix.lower() in FORMATS:
        mend = "Name it in a <mesh> of a URDF or SDF link, which also gives its mass."
        raise InputError("is a mesh, not a model", Location(path), mend)
    root = read_xml(path, context, args)
    if root.tag not in READERS:
        mend = f"Give a file whose root is {' or '.join(f'<{tag}>' for tag in READERS)}."
        raise InputError(f"<{written_name(root.tag)}> is not the root of a model or world", location_of(root), mend)
    description = READERS[root.tag](root, path, context)
    if isinstance(description, World):
        check_world(description)
    else:
        check_model(description)
    for model in models_of(description):
        warn_of_millimetres(model, notes)
    return description


def models_of(description: Model | World) -> tuple[Model, ...]:
    return description.models if isinstance(description, World) else (description,)
