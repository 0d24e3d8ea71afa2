"""COLLADA, with its unit and its nodes' transforms."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text
from onorbit.model.limits import MAX_MESH_BYTES
from onorbit.model.meshes.polygons import FEWEST_RECUT, needs_other_diagonal, polygon_triangles
from onorbit.model.meshes.submesh import WHITE, Paint, Submesh, find_named_file, flipped_uvs


def collada_submeshes(path: Path, notes: Notes) -> Iterator[Submesh]:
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
    scenes = [document.scene] if document.scene is not None else list(document.scenes)[:1]
    to_metres = np.diag([metres, metres, metres, 1.0])
    pending: list[Any] = [(node, to_metres, ()) for scene in scenes for node in reversed(scene.nodes)]
    while pending:
        node, transform, names = pending.pop()
        if isinstance(node, collada.scene.Node):
            inner = (transform @ node.matrix, (*names, node.xmlnode.get("name"), node.xmlnode.get("id")))
            pending += [(child, *inner) for child in reversed(node.children)]
        elif isinstance(node, collada.scene.GeometryNode | collada.scene.ControllerNode):
            yield from _geometry_submeshes(node, transform, names, path, notes)


def _geometry_submeshes(
    node: Any, transform: NDArray[Any], names: tuple[str | None, ...], path: Path, notes: Notes
) -> Iterator[Submesh]:
    if skin := getattr(node, "controller", None):
        transform = transform @ getattr(skin, "bind_shape_matrix", np.eye(4))
    geometry = (skin or node).geometry
    materials = {binding.symbol: binding.target for binding in node.materials}
    for primitive in geometry.primitives:
        triangles = _cut_polygons(primitive) if hasattr(primitive, "triangleset") and len(primitive) else primitive
        if len(triangles) == 0 or triangles.vertex_index.shape[1:] != (3,):
            continue
        paint = _paint(triangles, materials.get(primitive.material), path, notes)
        known_as = tuple(filter(None, (*names, geometry.name, geometry.id)))
        yield Submesh(known_as, triangles.vertex, triangles.vertex_index, transform, *paint)


def _cut_polygons(polygons: Any) -> Any:
    """pycollada cuts each polygon as a fan, one after another. Those that may be concave are cut again."""
    triangles, sizes = polygons.triangleset(), polygons.vcounts
    firsts = np.cumsum([0, *np.maximum(sizes - 2, 0)])
    quads = np.flatnonzero(sizes == 4)
    outlines = polygons.polyindex[quads, :1] + np.arange(4)
    wrong = needs_other_diagonal(polygons.vertex[polygons.vertex_index[outlines]])
    triangles.index[firsts[quads[wrong], None] + (0, 1)] = polygons.index[outlines[wrong][:, [[1, 2, 3], [1, 3, 0]]]]
    for index in np.flatnonzero(sizes >= FEWEST_RECUT):
        corners = slice(*polygons.polyindex[index])
        cut = polygon_triangles(polygons.vertex[polygons.vertex_index[corners]])
        triangles.index[firsts[index] : firsts[index + 1]] = polygons.index[corners][cut]
    return triangles


def _paint(triangles: Any, material: Any, path: Path, notes: Notes) -> Paint:
    has_uvs = len(triangles.texcoordset) > 0
    uvs = flipped_uvs(triangles.texcoordset[0], triangles.texcoord_indexset[0]) if has_uvs else None
    diffuse = material.effect.diffuse if material else None
    if isinstance(diffuse, tuple):
        return 255 * np.clip((*diffuse, 1.0)[:4], 0, 1), uvs, None
    name = diffuse.sampler.surface.image.path if diffuse is not None else None
    file = find_named_file(name, path, "texture", notes) if name else None
    return np.asarray(WHITE) if file else None, uvs, file
