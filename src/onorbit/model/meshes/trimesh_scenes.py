"""What trimesh reads for us: glTF, PLY, and OBJ once it is tidied."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_bytes
from onorbit.model.limits import MAX_MESH_BYTES
from onorbit.model.meshes.submesh import WHITE, Paint, Submesh, file_near, flipped_uvs
from onorbit.model.shapes import Texture

TEXTURE_KEY = "texture_file"  # in an OBJ's material: a texture's path, which trimesh only hands on


def gltf_submeshes(path: Path, notes: Notes) -> Iterator[Submesh]:
    content = read_bytes(path, MAX_MESH_BYTES)
    if b"KHR_draco_mesh_compression" in content or b"EXT_meshopt_compression" in content:
        raise ValueError("its geometry is compressed")
    yield from scene_submeshes(content, path, _FilesBeside(path, notes))
    notes.add("info", "glTF's y-up convention is not applied, as in Gazebo", Location(path))


def ply_submeshes(path: Path, notes: Notes) -> Iterator[Submesh]:
    return scene_submeshes(read_bytes(path, MAX_MESH_BYTES), path, _FilesBeside(path, notes))


def scene_submeshes(content: bytes, path: Path, files: Any, **options: Any) -> Iterator[Submesh]:
    """`files[name]` is the content of a file that `content` names."""
    import trimesh

    scene = trimesh.load_scene(io.BytesIO(content), path.suffix[1:].lower(), files, process=False, **options)
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        if isinstance(mesh, trimesh.Trimesh):
            yield Submesh((str(node), str(name)), mesh.vertices, mesh.faces, transform, *_paint(mesh))


class _FilesBeside:
    """The buffers and images that a file names. trimesh goes on without a missing image, and says nothing of it."""

    def __init__(self, path: Path, notes: Notes) -> None:
        self._path, self._notes = path, notes

    def __getitem__(self, name: str) -> bytes:
        if file := file_near(name, self._path):
            return read_bytes(file, MAX_MESH_BYTES)
        if not name.lower().endswith(".bin"):
            self._notes.add(
                "ignored", f"the texture '{name}' is not in or near the mesh's folder", Location(self._path)
            )
        raise ValueError(f"its file '{name}' is not found")

    get = __getitem__


def _paint(mesh: Any) -> Paint:
    visual = mesh.visual
    if visual.kind != "texture":
        return visual.face_colors if visual.defined else None, None, None
    material = visual.material
    uvs = None if visual.uv is None else flipped_uvs(visual.uv, mesh.faces)
    is_gltf = hasattr(material, "baseColorTexture")
    image = material.baseColorTexture if is_gltf else material.image
    texture: Texture
    if isinstance(stream := getattr(image, "fp", None), io.BytesIO):  # Pillow keeps it until it decodes the pixels
        texture = stream.getvalue()
    elif not is_gltf and TEXTURE_KEY in material.kwargs:
        texture = Path(unquote(material.kwargs[TEXTURE_KEY][0]))
    else:
        # trimesh gives a placeholder image to a submesh that has coordinates but no material.
        return np.asarray(material.main_color) if image is None else None, uvs, None
    tint = material.baseColorFactor if is_gltf else material.diffuse if "kd" in material.kwargs else None
    # Some exporters write black beside a texture.
    return np.asarray(tint if tint is not None and any(tint[:3]) else WHITE), uvs, texture
