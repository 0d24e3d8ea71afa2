"""For each mesh format, the function from a file to its parts in metres.

No format's up axis is applied: Gazebo turns no mesh, so models are built around the axes as stored.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from onorbit.base.notes import Notes
from onorbit.model.meshes.collada import collada_parts
from onorbit.model.meshes.obj import obj_parts
from onorbit.model.meshes.part import Part
from onorbit.model.meshes.stl import stl_parts
from onorbit.model.meshes.trimesh_scenes import gltf_parts, ply_parts

FORMATS: dict[str, Callable[[Path, Notes], Iterator[Part]]] = {
    ".stl": stl_parts,
    ".stla": stl_parts,
    ".stlb": stl_parts,
    ".obj": obj_parts,
    ".dae": collada_parts,
    ".gltf": gltf_parts,
    ".glb": gltf_parts,
    ".ply": ply_parts,
}
