"""The colours, texture coordinates and texture of one part of a mesh file. No image is decoded here."""

import io
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.model.shapes import Texture

Paint = tuple[NDArray[Any] | None, NDArray[np.float32] | None, Texture | None]

_WHITE = (255, 255, 255, 255)


def trimesh_paint(mesh: Any) -> Paint:
    visual = mesh.visual
    if visual.kind != "texture":
        return visual.face_colors if visual.defined else None, None, None
    material = visual.material
    uvs = None if visual.uv is None else _corner_uvs(visual.uv, mesh.faces)
    is_gltf = hasattr(material, "baseColorTexture")
    image = material.baseColorTexture if is_gltf else material.image
    stream = getattr(image, "fp", None)  # Pillow keeps it until the pixels are first needed
    if not isinstance(stream, io.BytesIO):
        # trimesh gives a placeholder image to a part that has coordinates but no material.
        return np.asarray(material.main_color) if image is None else None, uvs, None
    tint = material.baseColorFactor if is_gltf else material.diffuse if "kd" in material.kwargs else None
    # Some exporters write black beside a texture.
    return np.asarray(tint if tint is not None and any(tint[:3]) else _WHITE), uvs, stream.getvalue()


def collada_paint(triangles: Any, material: Any, path: Path, notes: Notes) -> Paint:
    has_uvs = len(triangles.texcoordset) > 0
    uvs = _corner_uvs(triangles.texcoordset[0], triangles.texcoord_indexset[0]) if has_uvs else None
    diffuse = material.effect.diffuse if material else None
    if isinstance(diffuse, tuple):
        return 255 * np.clip((*diffuse, 1.0)[:4], 0, 1), uvs, None
    name = diffuse.sampler.surface.image.path if diffuse is not None else None
    if name and (file := _find_image(name, path.parent)):
        return np.asarray(_WHITE), uvs, file
    if name:
        notes.add("ignored", f"the texture '{name}' is not found", Location(path))
    return None, uvs, None


def _corner_uvs(points: NDArray[Any], faces: NDArray[Any]) -> NDArray[np.float32] | None:
    """The libraries count v up from an image's bottom."""
    if len(faces) == 0 or faces.max() >= len(points):
        return None
    flipped = np.nan_to_num(points[:, :2]).clip(-1e6, 1e6) * (1, -1) + (0, 1)
    return flipped.astype(np.float32)[faces]


def _find_image(name: str, folder: Path) -> Path | None:
    """Exporters often write a path on the artist's machine. Gazebo's models keep images in materials/textures."""
    written = PureWindowsPath(unquote(name.strip()).removeprefix("file://"))
    places = (folder, folder / "textures", folder.parent / "textures", folder.parent / "materials" / "textures")
    return next(filter(Path.is_file, (folder / written.as_posix(), *(place / written.name for place in places))), None)
