"""The colours, texture coordinates and texture of one part of a mesh file. No image is decoded here."""

import io
import os
import re
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import MEGABYTE, read_text
from onorbit.model.shapes import Texture

Paint = tuple[NDArray[Any] | None, NDArray[np.float32] | None, Texture | None]

MAX_LIBRARY_BYTES = 20 * MEGABYTE

_WHITE = (255, 255, 255, 255)
_TEXTURE_KEY = "texture_file"
_MAP_OPTIONS = re.compile(r"^(\s+-[a-zA-Z]+(\s+(-?[\d.]+|on|off)(?=\s))+)+")  # as in `map_Kd -bm 1 image.png`


def obj_library(text: str, path: Path, notes: Notes) -> str:
    """Return an OBJ's material files as one text, with each texture's path under a key that trimesh only hands on."""

    def located(library: Path, line: re.Match[str]) -> str:
        image = _find_file(_MAP_OPTIONS.sub("", line[1]), library, "texture", notes)
        return f"{_TEXTURE_KEY} {quote(str(image))}" if image else ""

    texts = []
    for name in dict.fromkeys(re.findall(r"(?m)^mtllib (.+)", text)):
        if library := _find_file(name, path, "material file", notes):
            try:
                content = read_text(library, MAX_LIBRARY_BYTES, notes)
            except InputError as problem:
                notes.add("ignored", f"a material file: {problem.cause}", problem.where)
            else:
                texts.append(re.sub(r"(?im)^[^\S\n]*map_kd\b(.*)", partial(located, library), content))
    return "\n".join(texts)


def note_lost_images(gltf: bytes, path: Path, notes: Notes) -> None:
    """trimesh says nothing of an image that is missing, or outside the file's folder, where it does not look."""
    folder = path.parent.resolve()
    for uri in re.findall(rb'(?i)"uri"\s*:\s*"([^"\0]{1,250}\.(?:png|jpe?g|webp))"', gltf[:MAX_LIBRARY_BYTES]):
        name = uri.decode(errors="replace")
        places = ((folder / name).resolve(), folder / Path(name).name)
        if not any(place.is_relative_to(folder) and os.path.isfile(place) for place in places):
            notes.add("ignored", f"the texture '{name}' is not in or below the mesh's folder", Location(path))


def trimesh_paint(mesh: Any) -> Paint:
    visual = mesh.visual
    if visual.kind != "texture":
        return visual.face_colors if visual.defined else None, None, None
    material = visual.material
    uvs = None if visual.uv is None else _corner_uvs(visual.uv, mesh.faces)
    is_gltf = hasattr(material, "baseColorTexture")
    image = material.baseColorTexture if is_gltf else material.image
    texture: Texture
    if isinstance(stream := getattr(image, "fp", None), io.BytesIO):  # Pillow keeps it until it decodes the pixels
        texture = stream.getvalue()
    elif not is_gltf and _TEXTURE_KEY in material.kwargs:
        texture = Path(unquote(material.kwargs[_TEXTURE_KEY][0]))
    else:
        # trimesh gives a placeholder image to a part that has coordinates but no material.
        return np.asarray(material.main_color) if image is None else None, uvs, None
    tint = material.baseColorFactor if is_gltf else material.diffuse if "kd" in material.kwargs else None
    # Some exporters write black beside a texture.
    return np.asarray(tint if tint is not None and any(tint[:3]) else _WHITE), uvs, texture


def collada_paint(triangles: Any, material: Any, path: Path, notes: Notes) -> Paint:
    has_uvs = len(triangles.texcoordset) > 0
    uvs = _corner_uvs(triangles.texcoordset[0], triangles.texcoord_indexset[0]) if has_uvs else None
    diffuse = material.effect.diffuse if material else None
    if isinstance(diffuse, tuple):
        return 255 * np.clip((*diffuse, 1.0)[:4], 0, 1), uvs, None
    name = diffuse.sampler.surface.image.path if diffuse is not None else None
    file = _find_file(name, path, "texture", notes) if name else None
    return np.asarray(_WHITE) if file else None, uvs, file


def _corner_uvs(points: NDArray[Any], faces: NDArray[Any]) -> NDArray[np.float32] | None:
    """The libraries count v up from an image's bottom."""
    if len(faces) == 0 or faces.max() >= len(points):
        return None
    flipped = np.nan_to_num(points[:, :2]).clip(-1e6, 1e6) * (1, -1) + (0, 1)
    return flipped.astype(np.float32)[faces]


def _find_file(name: str, named_in: Path, role: str, notes: Notes) -> Path | None:
    """Exporters often write a path on the artist's machine. Gazebo's models keep images in materials/textures."""
    name, folder = name.strip().strip('"'), named_in.absolute().parent
    places = (folder, folder / "textures", folder.parent / "textures", folder.parent / "materials" / "textures")
    for written in map(PureWindowsPath, (name, unquote(name).removeprefix("file://"))):
        for file in (folder / written.as_posix(), *(place / written.name for place in places)):
            if os.path.isfile(file):  # unlike Path.is_file, it takes any name
                return file
    notes.add("ignored", f"the {role} '{name}' is not found", Location(named_in))
    return None
