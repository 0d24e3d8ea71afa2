"""Geometry in metres, centred on its own frame. Round shapes lie along z."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onorbit.base.pose import Vector


@dataclass(frozen=True)
class Box:
    size: Vector


@dataclass(frozen=True)
class Sphere:
    radius: float


@dataclass(frozen=True)
class Cylinder:
    radius: float
    length: float


@dataclass(frozen=True)
class Capsule:
    radius: float
    length: float  # of the cylinder between the caps


@dataclass(frozen=True)
class Ellipsoid:
    radii: Vector


@dataclass(frozen=True)
class Plane:
    """The plane z = 0. It is drawn at `size`, and is endless for contact."""

    size: tuple[float, float]


Texture = Path | bytes  # an image file or its content, which only a camera decodes


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles, with the file's units, node transforms and the model's scale applied."""

    vertices: NDArray[np.float64]  # (n, 3)
    faces: NDArray[np.int32]  # (m, 3), anticlockwise from outside
    source: Path | None = None
    face_colors: NDArray[np.uint8] | None = None  # (m, 4) RGBA, where the file has materials
    uvs: NDArray[np.float32] | None = None  # (m, 3, 2) for each corner: right and down from an image's top left
    textures: tuple[tuple[slice, Texture], ...] = ()  # each tinted by the colours of the faces that it covers


Shape = Box | Sphere | Cylinder | Capsule | Ellipsoid | Plane | Mesh
