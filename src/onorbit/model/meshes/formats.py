"""One function per mesh format, from a file to its parts in metres.

No format's up axis is applied: Gazebo turns no mesh, so models are built around the axes as stored.
"""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_bytes, read_text
from onorbit.model.limits import MAX_MESH_BYTES
from onorbit.model.meshes.materials import collada_paint, note_lost_images, obj_library, trimesh_paint
from onorbit.model.shapes import Texture

_STL_HEADER_BYTES = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


@dataclass(frozen=True, eq=False)
class Part:
    names: tuple[str, ...]  # any of which selects it as a submesh
    vertices: NDArray[Any]  # (n, 3)
    faces: NDArray[Any]  # (m, 3)
    transform: NDArray[Any]  # 4 × 4, from its vertices to the file's frame in metres
    colors: NDArray[Any] | None = None  # RGBA from 0 to 255, for the part or for each face
    uvs: NDArray[Any] | None = None  # (m, 3, 2), as `Mesh` has them
    texture: Texture | None = None


def stl_parts(path: Path, notes: Notes) -> Iterator[Part]:
    content = read_bytes(path, MAX_MESH_BYTES)
    count = int.from_bytes(content[_STL_HEADER_BYTES - 4 : _STL_HEADER_BYTES], "little")
    # Many binary files also begin with "solid", so the length decides.
    is_complete = len(content) >= _STL_HEADER_BYTES + count * _STL_TRIANGLE.itemsize
    if count and is_complete:
        corners = np.frombuffer(content, _STL_TRIANGLE, count, _STL_HEADER_BYTES)["corners"]
    elif b"facet" in content[:2000].replace(b"\0", b"").lower():
        text = read_text(path, MAX_MESH_BYTES, notes).lower()
        corners = np.array(re.findall(r"\bvertex\s+(\S+)\s+(\S+)\s+(\S+)", text), dtype=float)
        if len(corners) != 3 * len(re.findall(r"\bouter\s+loop", text)) or "endsolid" not in text[-2000:]:
            raise ValueError("it is cut short, or has a facet that is no triangle")
    else:
        raise ValueError("it is cut short, or is no STL file")
    vertices = corners.reshape(-1, 3)
    yield Part((), vertices, np.arange(len(vertices)).reshape(-1, 3), np.eye(4))


def obj_parts(path: Path, notes: Notes) -> Iterator[Part]:
    text = re.sub(r"(?m)^ | $", "", re.sub(r"[^\S\n]+", " ", read_text(path, MAX_MESH_BYTES, notes)))
    # trimesh splits at objects, and Gazebo also names submeshes after groups.
    text = re.sub(r"(?m)^g ", "o ", text) if not re.search(r"(?m)^o ", text) else text
    content = "mtllib all\n" + re.sub(r"(?m)^mtllib .*", "", text) + "\n"
    return _scene_parts(
        content.encode(), path, {"all": obj_library(text, path, notes)}, split_objects=True, group_material=False
    )


def gltf_parts(path: Path, notes: Notes) -> Iterator[Part]:
    content = read_bytes(path, MAX_MESH_BYTES)
    yield from _scene_parts(content, path)
    note_lost_images(content, path, notes)
    notes.add("info", "glTF's y-up convention is not applied, as in Gazebo", Location(path))


def ply_parts(path: Path, _notes: Notes) -> Iterator[Part]:
    return _scene_parts(read_bytes(path, MAX_MESH_BYTES), path)


def _scene_parts(content: bytes, path: Path, files: dict[str, str] | None = None, **options: Any) -> Iterator[Part]:
    import trimesh

    if b"KHR_draco_mesh_compression" in content or b"EXT_meshopt_compression" in content:
        raise ValueError("its geometry is compressed")
    resolver: Any = files or trimesh.resolvers.FilePathResolver(str(path))
    scene = trimesh.load_scene(io.BytesIO(content), path.suffix[1:].lower(), resolver, process=False, **options)
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        if isinstance(mesh, trimesh.Trimesh):
            yield Part((str(node), str(name)), mesh.vertices, mesh.faces, transform, *trimesh_paint(mesh))


def collada_parts(path: Path, notes: Notes) -> Iterator[Part]:
    import collada

    text = re.sub(r"<\?xml\s[^<>]*>", "", read_text(path, MAX_MESH_BYTES, notes), count=1)
    if "<!ENTITY" in text:
        raise ValueError("it declares XML entities, which are never expanded")
    # Missing textures and odd materials are common and harmless; broken geometry is caught below.
    document = collada.Collada(io.BytesIO(text.encode()), ignore=[collada.DaeError])
    declared = document.xmlnode.findall("{*}library_geometries/{*}geometry/{*}mesh")
    if document.errors and len(document.geometries) < len(declared):
        raise ValueError(str(document.errors[-1]))
    if document.xmlnode.findtext("{*}asset/{*}up_axis", "").strip() in ("X_UP", "Y_UP"):
        notes.add("ignored", "<up_axis> is not applied, as in Gazebo and RViz", Location(path))
    unit = document.xmlnode.find("{*}asset/{*}unit")
    metres = float(unit.get("meter", "1").replace(",", ".")) if unit is not None else 1.0
    scenes = [document.scene] if document.scene is not None else document.scenes[:1]
    to_metres = np.diag([metres, metres, metres, 1.0])
    pending: list[Any] = [(node, to_metres, ()) for scene in scenes for node in reversed(scene.nodes)]
    while pending:
        node, transform, names = pending.pop()
        if isinstance(node, collada.scene.Node):
            inner = (transform @ node.matrix, (*names, node.xmlnode.get("name"), node.xmlnode.get("id")))
            pending += [(child, *inner) for child in reversed(node.children)]
        elif isinstance(node, collada.scene.GeometryNode | collada.scene.ControllerNode):
            yield from _collada_geometry(node, transform, names, path, notes)


def _collada_geometry(
    node: Any, transform: NDArray[Any], names: tuple[str | None, ...], path: Path, notes: Notes
) -> Iterator[Part]:
    if skin := getattr(node, "controller", None):
        transform = transform @ getattr(skin, "bind_shape_matrix", np.eye(4))
    geometry = (skin or node).geometry
    materials = {binding.symbol: binding.target for binding in node.materials}
    for primitive in geometry.primitives:
        triangles = primitive.triangleset() if hasattr(primitive, "triangleset") and len(primitive) else primitive
        if len(triangles) == 0 or triangles.vertex_index.shape[1:] != (3,):
            continue
        paint = collada_paint(triangles, materials.get(primitive.material), path, notes)
        known_as = tuple(filter(None, (*names, geometry.name, geometry.id)))
        yield Part(known_as, triangles.vertex, triangles.vertex_index, transform, *paint)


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
