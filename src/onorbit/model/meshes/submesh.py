"""A piece of a mesh file, and what the formats share in painting it. No image is decoded here."""

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.model.packages import existing
from onorbit.model.shapes import Texture

Paint = tuple[NDArray[Any] | None, NDArray[np.float32] | None, Texture | None]  # a submesh's last three fields

WHITE = (255, 255, 255, 255)


@dataclass(frozen=True, eq=False)
class Submesh:
    names: tuple[str, ...]  # any of which selects it
    vertices: NDArray[Any]  # (n, 3)
    faces: NDArray[Any]  # (m, 3)
    transform: NDArray[Any]  # 4 × 4, from its vertices to the file's frame in metres
    colors: NDArray[Any] | None = None  # RGBA from 0 to 255, for the submesh or for each face
    uvs: NDArray[Any] | None = None  # (m, 3, 2), as `Mesh` has them
    texture: Texture | None = None


def flipped_uvs(points: NDArray[Any], faces: NDArray[Any]) -> NDArray[np.float32] | None:
    """Return each corner's coordinates as `Mesh` has them. The libraries count v up from an image's bottom."""
    if len(faces) == 0 or faces.max() >= len(points):
        return None
    flipped = np.nan_to_num(points[:, :2]).clip(-1e6, 1e6) * (1, -1) + (0, 1)
    return flipped.astype(np.float32)[faces]


def file_near(name: str, named_in: Path) -> Path | None:
    """Exporters often write a path on the artist's machine. Gazebo's models keep images in materials/textures."""
    folder = named_in.absolute().parent
    places = (folder, folder / "textures", folder.parent / "textures", folder.parent / "materials" / "textures")
    for written in map(PureWindowsPath, (name, unquote(name).removeprefix("file://"))):
        for file in (folder / written.as_posix(), *(place / written.name for place in places)):
            if (found := existing(file)) and os.path.isfile(found):
                return found
    return None


def find_named_file(name: str, named_in: Path, role: str, notes: Notes) -> Path | None:
    name = name.strip().strip('"')
    if (file := file_near(name, named_in)) is None:
        notes.add("ignored", f"the {role} '{name}' is not found", Location(named_in))
    return file
