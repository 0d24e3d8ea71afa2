"""Where a texture lies on a primitive shape: as in Gazebo, and never mirrored when seen from outside."""

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Shape, Sphere


def corner_uvs(shape: Shape, corners: Array) -> NDArray[np.floating] | None:
    """Return (m, 3, 2) coordinates, right and down from the image's top left, of the shape's (m, 3, 3) triangles."""
    x, y, z = np.moveaxis(corners, -1, 0)
    match shape:
        case Mesh():
            return shape.uvs
        case Box():
            return _box_uvs(np.sign(corners))
        case Plane():
            return np.stack((np.sign(x), -np.sign(y)), axis=-1) / 2 + 0.5
        case Sphere():
            return np.stack((_turns(x, z), np.arctan2(np.hypot(x, z), y) / np.pi), axis=-1)
        case Ellipsoid(radii):
            x, y, z = np.moveaxis(corners / radii, -1, 0)
            return np.stack((_turns(y, x), np.arctan2(np.hypot(x, y), z) / np.pi), axis=-1)
        case Cylinder(radius):
            # Gazebo smears the image over the ends. Here each end shows it as that face of a box would.
            ends = np.stack((-y, -x * np.sign(z)), axis=-1) / (2 * radius) + 0.5
            side = np.stack((_turns(x, y), (z > 0).astype(float)), axis=-1)
            return np.where((np.ptp(z, axis=1) == 0)[:, None, None], ends, side)
        case Capsule(radius, length):
            straight = z.clip(-length / 2, length / 2)
            latitude = np.arctan2(z - straight, np.hypot(x, y))
            return np.stack((_turns(-x, y), 0.5 - (straight / (length or radius) + 2 * latitude / np.pi) / 3), axis=-1)


def _box_uvs(signs: Array) -> Array:
    """The image's top is towards +z on the four sides, +x on the top face and −x on the bottom one."""
    normal = np.trunc(signs.sum(axis=1) / 3)
    up = np.column_stack((normal[:, 2], np.zeros(len(normal)), 1 - np.abs(normal[:, 2])))
    return signs @ np.stack((np.cross(up, normal), -up), axis=-1) / 2 + 0.5


def _turns(sine: Array, cosine: Array) -> Array:
    """Each corner's angle in turns, on the same side of the seam as its triangle's middle, whose angle a pole takes."""
    middle = np.arctan2(sine.mean(axis=1), cosine.mean(axis=1))[:, None] / (2 * np.pi) % 1
    offset = (np.arctan2(sine, cosine) / (2 * np.pi) - middle + 0.5) % 1 - 0.5
    distance = np.hypot(sine, cosine)
    return middle + offset * (distance > 1e-9 * distance.max())
