"""What only cameras need of each visible triangle: its corners' normals, its colour and its texture."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.errors import Location
from onorbit.base.kernel import inlined, kernel
from onorbit.base.notes import Notes
from onorbit.base.vec import Vec, dot, load, norm, store
from onorbit.model.description import Material, Visual
from onorbit.model.meshes.primitive_uvs import corner_uvs
from onorbit.model.meshes.textures import read_texture
from onorbit.model.shapes import Mesh, Texture
from onorbit.model.triangles import area_vectors
from onorbit.rays.atlas import Atlas, texture_color
from onorbit.rays.link_meshes import LinkMesh
from onorbit.rays.packets import SingleRows

# A triangle's row. TEXTURE is −1 for none, and DENSITY is in the texture's widths per metre.
NORMALS, COLOR, TEXTURE, DENSITY, UVS, _ROW_SIZE = 0, 9, 12, 13, 14, 20

CREASE = math.cos(math.radians(25))  # faces that meet more sharply keep their edge
MAX_FAN = 200  # of the faces around one vertex that are smoothed
UNMAPPED = 1e20  # a density at which only a texture's mean colour is left


class Paint(Block):
    rows: SingleRows
    atlas: Atlas

    def __init__(self, link_meshes: Sequence[LinkMesh], notes: Notes) -> None:
        rows = [np.zeros((0, _ROW_SIZE), np.float32)]
        numbers: dict[Texture, int] = {}
        images: list[NDArray[np.uint8]] = []
        for link_mesh in link_meshes:
            for visual, mesh in zip(link_mesh.visuals, link_mesh.pieces, strict=True):
                rows.append(paint_rows(visual, mesh))
                for faces, texture in textures_of(visual, mesh):
                    if texture not in numbers:
                        where = Location(texture if isinstance(texture, Path) else mesh.source)
                        image = read_texture(texture, where, notes)
                        numbers[texture] = -1 if image is None else len(images)
                        images += [] if image is None else [image]
                    rows[-1][faces, TEXTURE] = numbers[texture]
        super().__init__(rows=np.concatenate(rows), atlas=Atlas(images))


def textures_of(visual: Visual, mesh: Mesh) -> Iterator[tuple[slice, Texture]]:
    if visual.material is None:
        yield from mesh.textures
    elif visual.material.texture:
        yield slice(None), visual.material.texture


def paint_rows(visual: Visual, mesh: Mesh) -> SingleRows:
    rows, corners = np.zeros((len(mesh.faces), _ROW_SIZE), np.float32), mesh.vertices[mesh.faces]
    areas = area_vectors(corners)
    order = np.argsort(mesh.faces.ravel(), kind="stable")
    starts = np.searchsorted(mesh.faces.ravel()[order], np.arange(len(mesh.vertices) + 1))
    _smooth_normals(areas @ visual.pose.rotation.T, order, starts, rows)

    material = visual.material or Material()
    if visual.material is None and mesh.face_colors is not None:
        rows[:, COLOR:TEXTURE] = mesh.face_colors[:, :3] / 255
    else:
        is_untinted = material.texture and material.color == Material().color  # as a URDF's is without <color>
        rows[:, COLOR:TEXTURE] = 1.0 if is_untinted else material.color[:3]
    rows[:, TEXTURE], rows[:, DENSITY] = -1, UNMAPPED
    if any(textures_of(visual, mesh)) and (uvs := corner_uvs(visual.shape, corners)) is not None:
        (a, b), (c, d) = (uvs[:, 1:] - uvs[:, :1]).transpose(1, 2, 0)
        rows[:, UVS:] = uvs.reshape(-1, 6)
        rows[:, DENSITY] = np.sqrt(np.abs(a * d - b * c) / 2 / (np.linalg.norm(areas, axis=1) + 1e-30))
    return rows


@kernel
def _smooth_normals(areas: FloatRows, corners: Ints, starts: Ints, rows: SingleRows) -> None:
    """`corners[starts[v] : starts[v + 1]]` are at vertex v. Each gets the mean of the like faces there, by area."""
    for vertex in range(starts.size - 1):
        fan = corners[starts[vertex] : starts[vertex + 1]]
        for corner in fan:
            own, total = load(areas[corner // 3], 0), Vec(0, 0, 0)
            for neighbour in fan[: MAX_FAN * (fan.size <= MAX_FAN)]:
                other = load(areas[neighbour // 3], 0)
                if dot(own, other) > CREASE * norm(own) * norm(other):
                    total += other
            total += 1e-9 * own
            store(rows[corner // 3], NORMALS + 3 * (corner % 3), total / (norm(total) + 1e-300))


@inlined
def surface_color(paint: Paint, row: Floats, second: float, third: float, beam: float, facing: float) -> Vec:
    """At the given weights of a triangle's corners, under a beam of that width in m and cosine of incidence."""
    color, first = load(row, COLOR), 1.0 - second - third
    if row[TEXTURE] < 0.0:
        return color
    u = first * row[UVS] + second * row[UVS + 2] + third * row[UVS + 4]
    v = first * row[UVS + 1] + second * row[UVS + 3] + third * row[UVS + 5]
    texel = texture_color(paint.atlas, int(row[TEXTURE]), u, v, beam * row[DENSITY] / math.sqrt(facing + 0.01))
    return Vec(color.x * texel.x, color.y * texel.y, color.z * texel.z)
