"""For each mesh format, the function from a file to its submeshes in metres.

No format's up axis is applied: Gazebo turns no mesh, so models are built around the axes as stored.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from onorbit.base.notes import Notes
from onorbit.model.meshes.collada import collada_submeshes
from onorbit.model.meshes.obj import obj_submeshes
from onorbit.model.meshes.stl import stl_submeshes
from onorbit.model.meshes.submesh import Submesh
from onorbit.model.meshes.trimesh_scenes import gltf_submeshes, ply_submeshes

FORMATS: dict[str, Callable[[Path, Notes], Iterator[Submesh]]] = {
    ".stl": stl_submeshes,
    ".stla": stl_submeshes,
    ".stlb": stl_submeshes,
    ".obj": obj_submeshes,
    ".dae": collada_submeshes,
    ".gltf": gltf_submeshes,
    ".glb": gltf_submeshes,
    ".ply": ply_submeshes,
}
