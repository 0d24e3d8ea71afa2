"""The shapes that rays can strike, carried by moving bodies.

Each part keeps its triangles in its own axes, centred on itself. Rays are brought there in float64, and start at its
bounding box, so Embree's float32 sees only lengths of the part's own size, wherever the part is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.pose import Pose
from onorbit.base.vec import Vec, dot, load, norm, store, times
from onorbit.rays.embree import Device
from onorbit.rays.surface import Surface

# A pose's row: the part's x, y and z axes, and its middle. So `times` takes a vector into the part's axes.
ORIGIN, POSE_SIZE = 9, 12
RADIUS = 3  # in a sphere's row, after its centre


@dataclass(frozen=True)
class Instance:
    """One part: a surface, which other parts may share, placed on a body."""

    surface: Surface
    body: int
    pose: Pose  # of the shape, in the body's frame


class Geometry(Block):
    """One row per part. Parts that are close in space should be close in order, which keeps `spheres` tight."""

    body: Ints
    pose_in_body: FloatRows
    half_size: FloatRows
    radius: Floats
    scene: Ints  # Embree's, or 0 for a shape that `half_size` and `curvature` describe
    curvature: FloatRows  # 1 / half size along each axis in which the shape is round, and 0 along the others
    pose: FloatRows  # in world, as of the last `place`
    spheres: FloatRows  # a binary tree as of the last `enclose`: row k holds 2k and 2k + 1, and the parts come last

    def __init__(self, parts: Sequence[Instance]) -> None:
        meshes = dict.fromkeys(part.surface for part in parts if part.surface.round_axes is None)
        self._device = device = Device() if meshes else None
        scenes = {surface: device.add_scene(surface.corners) for surface in meshes} if device else {}
        super().__init__(
            body=np.array([part.body for part in parts], np.int64),
            pose_in_body=np.array([_pose_row(part) for part in parts]),
            half_size=np.array([part.surface.half_size for part in parts]),
            radius=np.array([part.surface.radius for part in parts]),
            scene=np.array([scenes.get(part.surface, 0) for part in parts], np.int64),
            curvature=np.array([_curvature(part.surface) for part in parts]),
            pose=np.zeros((len(parts), POSE_SIZE)),
            spheres=np.zeros((2 * len(parts), RADIUS + 1)),
        )


def _curvature(surface: Surface) -> Floats:
    return np.divide(surface.round_axes or (0, 0, 0), np.maximum(surface.half_size, 1e-12))


def _pose_row(part: Instance) -> Floats:
    rotation = part.pose.rotation
    return np.append(rotation.T, part.pose.position + rotation @ part.surface.middle)


@routine
def place(geometry: Geometry, positions: FloatRows, rotations: FloatRows) -> None:
    """Move the parts to their bodies' frames. Rotations are 3 × 3, row by row."""
    for part in range(geometry.body.size):
        body = geometry.body[part]
        place_part(geometry.pose_in_body[part], positions[body], rotations[body], geometry.pose[part])


@inlined
def place_part(in_body: Floats, position: Floats, rotation: Floats, pose: Floats) -> None:
    for at in range(0, POSE_SIZE, 3):
        store(pose, at, times(rotation, load(in_body, at)))
    store(pose, ORIGIN, load(pose, ORIGIN) + load(position, 0))


@routine
def enclose(geometry: Geometry) -> None:
    """Fit the tree of spheres around the placed parts."""
    spheres, count = geometry.spheres, geometry.body.size
    for node in range(2 * count - 1, 0, -1):
        if node >= count:
            centre, radius = load(geometry.pose[node - count], ORIGIN), geometry.radius[node - count]
        else:
            centre, radius = load(spheres[2 * node], 0), spheres[2 * node, RADIUS]
            other, offset = spheres[2 * node + 1, RADIUS], load(spheres[2 * node + 1], 0) - centre
            distance = norm(offset)
            if distance + radius <= other:
                centre, radius = centre + offset, other
            elif distance + other > radius:
                growth = (distance + other - radius) / 2
                centre, radius = centre + growth / distance * offset, radius + growth
        store(spheres[node], 0, centre)
        spheres[node, RADIUS] = radius


@routine
def find_ahead(geometry: Geometry, centre: Vec, radius: float, direction: Vec, found: Ints) -> int:
    """List the parts that a sphere might touch when sent along the unit `direction`. Return how many there are."""
    spheres, parts, count, node = geometry.spheres, geometry.body.size, 0, 1
    while node:
        offset, reach = load(spheres[node], 0) - centre, radius + spheres[node, RADIUS]
        miss = offset - max(dot(offset, direction), 0.0) * direction
        if dot(miss, miss) <= reach * reach:
            if node < parts:
                node *= 2
                continue
            found[count] = node - parts
            count += 1
        while node & 1:
            node >>= 1
        node += node != 0
    return count


@inlined
def box_reach(half_size: Vec, direction: Vec) -> float:
    """How far a box extends from its middle along a direction in its own axes."""
    return half_size.x * abs(direction.x) + half_size.y * abs(direction.y) + half_size.z * abs(direction.z)
