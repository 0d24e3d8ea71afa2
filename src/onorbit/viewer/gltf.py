"""A link's visuals as one binary glTF, with the colours, normals and textures that a camera sees."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from onorbit.base.errors import NOWHERE
from onorbit.base.notes import Notes
from onorbit.model.description import Visual
from onorbit.model.meshes.textures import read_texture
from onorbit.model.shapes import Mesh, Plane, Texture
from onorbit.model.triangles import triangulate
from onorbit.rays.paint import COLOR, NORMALS, TEXTURE, UVS, paint_rows, textures_of

MAX_TEXTURE_SIDE, SHARP_SIDE = 2048, 64  # pixels; an image within the latter is enlarged without blurring
_NEAREST, _LINEAR, _MIPMAPPED = 9728, 9729, 9987


def glb_of(visuals: Sequence[Visual], notes: Notes) -> bytes:
    import trimesh

    scene, image_of = trimesh.Scene(), cache(partial(_image, notes=notes))
    for visual in visuals:
        opacity = visual.material.color[3] if visual.material else 1.0
        for corners, rows, texture in _patches(visual):
            image = None if texture is None else image_of(texture)
            material = trimesh.visual.material.PBRMaterial(
                name="sharp" if image and max(image.size) <= SHARP_SIDE else "smooth",
                baseColorFactor=(1.0, 1.0, 1.0, opacity),
                baseColorTexture=image,
                metallicFactor=0.0,
                roughnessFactor=0.7,
                doubleSided=opacity == 1 and isinstance(visual.shape, Mesh | Plane),
                alphaMode="OPAQUE" if opacity == 1 else "BLEND",
            )
            uvs = rows[:, UVS:].reshape(-1, 2) * (1, -1) + (0, 1) if image else None  # trimesh counts v upwards
            colors = np.repeat(rows[:, COLOR:TEXTURE].clip(0, 1) ** 2.2, 3, axis=0)  # glTF's are linear
            patch = trimesh.Trimesh(
                corners.reshape(-1, 3),
                np.arange(3 * len(corners)).reshape(-1, 3),
                vertex_normals=rows[:, NORMALS:COLOR].reshape(-1, 3),
                vertex_attributes={"_COLOR": colors.astype(np.float32)},
                visual=trimesh.visual.TextureVisuals(uvs, material),
                process=False,
            )
            scene.add_geometry(patch)
    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=_finish)


def _patches(visual: Visual) -> Iterator[tuple[NDArray[Any], NDArray[Any], Texture | None]]:
    """Yield the triangles and paint rows that have each texture, or none."""
    mesh = triangulate(visual.shape)
    corners = (mesh.vertices @ visual.pose.rotation.T + visual.pose.position)[mesh.faces]
    rows, which = np.nan_to_num(paint_rows(visual, mesh)), np.zeros(len(mesh.faces), int)
    numbers: dict[Texture | None, int] = {None: 0}
    for faces, texture in textures_of(visual, mesh):
        which[faces] = numbers.setdefault(texture, len(numbers))
    for used, number in numbers.items():
        if (chosen := which == number).any():
            yield corners[chosen], rows[chosen], used


def _image(texture: Texture, notes: Notes) -> Image.Image | None:
    if (pixels := read_texture(texture, NOWHERE, notes)) is None:
        return None
    image = Image.fromarray(pixels)
    image.thumbnail((MAX_TEXTURE_SIDE, MAX_TEXTURE_SIDE))
    return image


def _finish(tree: dict[str, Any]) -> None:
    """Add what trimesh cannot write: samplers, and colours finer than 8 bits, without which dark greys turn black."""
    tree["samplers"] = [{"magFilter": enlarging, "minFilter": _MIPMAPPED} for enlarging in (_LINEAR, _NEAREST)]
    for material in tree.get("materials", ()):
        if texture := material["pbrMetallicRoughness"].get("baseColorTexture"):
            tree["textures"][texture["index"]]["sampler"] = int(material["name"] == "sharp")
    for mesh in tree.get("meshes", ()):
        attributes = mesh["primitives"][0]["attributes"]
        attributes["COLOR_0"] = attributes.pop("_COLOR")
