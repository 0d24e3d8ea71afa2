"""All that optical sensors can see: one Embree instance for each link, placed anew around each sensor that looks.

The links are brought into the sensor's frame in float64. So Embree's float32 is rounded only in proportion to the
distance from the sensor and to the link's own size, however far both are from the world's origin.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import types

from onorbit.base.block import Block, FloatRows, Floats, Int32s, Ints
from onorbit.base.kernel import inlined, kernel
from onorbit.base.vec import Vec, dot, load, quaternion_product, store, times, turn
from onorbit.model.description import Visual
from onorbit.rays.embree import InstancingDevice
from onorbit.rays.link_meshes import CENTER, FINISH_SIZE, IS_CURVED, IS_TWO_SIDED, LinkMesh, link_mesh_of
from onorbit.rays.packets import FAR, Packet, SingleRows, aim

MAX_LAYERS = 16  # of see-through surfaces along one ray
EYE = 9  # in a pose's row: the sensor's place in the mesh, after the mesh's x, y and z axes in the sensor's frame

# From Embree 4's headers.
_COLUMN_MAJOR_3X4 = 0x9234
_set_transform = types.ExternalFunction(
    "rtcSetGeometryTransform", types.void(types.intp, types.uint32, types.uint32, types.intp)
)
_commit_geometry = types.ExternalFunction("rtcCommitGeometry", types.void(types.intp))
_commit_scene = types.ExternalFunction("rtcCommitScene", types.void(types.intp))


@dataclass(frozen=True)
class VisibleLink:
    link: int  # its row in the poses that `look_from` is given
    craft: int  # the same for all links that count as one vehicle
    visuals: tuple[Visual, ...]


class VisibleLinks(Block):
    """One row per instance. Links with the same visuals share a mesh."""

    scene: int
    handle: Ints  # Embree's
    link: Ints
    craft: Ints
    middle: FloatRows
    radius: Floats
    first_triangle: Ints  # among those of all `link_meshes`
    finishes: FloatRows
    finish_of: Int32s
    transforms: SingleRows  # scratch
    pose: FloatRows  # as of the last `look_from`
    own_craft: int = -1

    def __init__(self, links: Sequence[VisibleLink]) -> None:
        self._device = device = InstancingDevice()
        self.link_meshes: list[LinkMesh] = []
        numbers: dict[tuple[Visual, ...], int] = {}
        scenes: list[int] = []
        for visuals in dict.fromkeys(link.visuals for link in links):
            mesh, corners = link_mesh_of(visuals)
            numbers[visuals] = len(scenes)
            self.link_meshes.append(mesh)
            scenes.append(device.add_scene(corners))
        link_meshes, mesh_of = self.link_meshes, [numbers[link.visuals] for link in links]
        scene, instances = device.add_instances([scenes[number] for number in mesh_of])
        first_finish = np.cumsum([0, *(len(mesh.finishes) for mesh in link_meshes)])
        finish_of = [mesh.finish_of + first for mesh, first in zip(link_meshes, first_finish, strict=False)]
        super().__init__(
            scene=scene,
            handle=np.array(instances, np.int64),
            link=np.array([link.link for link in links], np.int64),
            craft=np.array([link.craft for link in links], np.int64),
            middle=np.array([link_meshes[number].middle for number in mesh_of]).reshape(-1, 3),
            radius=np.array([link_meshes[number].radius for number in mesh_of]),
            first_triangle=np.cumsum([0, *map(len, finish_of)])[mesh_of],
            finishes=np.vstack([np.zeros((0, FINISH_SIZE)), *(mesh.finishes for mesh in link_meshes)]),
            finish_of=np.concatenate([np.zeros(0, np.int32), *finish_of], dtype=np.int32),
            transforms=np.zeros((len(links), 12), np.float32),
            pose=np.zeros((len(links), 12)),
        )


@kernel
def look_from(visible: VisibleLinks, sensor: Floats, craft: int, links: FloatRows) -> None:
    """Place the links around a sensor on `craft`. A pose is a position and an x, y, z, w quaternion, in world."""
    back, real = -load(sensor, 3), sensor[6]
    visible.own_craft = craft
    for instance in range(visible.link.size):
        link, pose, transform = links[visible.link[instance]], visible.pose[instance], visible.transforms[instance]
        imaginary, turned = quaternion_product(back, real, load(link, 3), link[6])
        offset = turn(back, real, load(link, 0) - load(sensor, 0))
        middle = offset + turn(imaginary, turned, load(visible.middle[instance], 0))
        for axis in range(3):
            store(pose, 3 * axis, turn(imaginary, turned, Vec(axis == 0, axis == 1, axis == 2)))
        store(pose, EYE, -times(pose, middle))
        for i in range(EYE):
            transform[i] = pose[i]
        store(transform, EYE, middle)
        _set_transform(visible.handle[instance], 0, _COLUMN_MAJOR_3X4, transform.ctypes.data)
        _commit_geometry(visible.handle[instance])
    _commit_scene(visible.scene)


@inlined
def is_housing(visible: VisibleLinks, instance: np.uint32, finish: Floats, from_behind: bool) -> bool:
    """A sensor sees out through the backs of its own craft's surfaces, since Gazebo draws no backs."""
    return from_behind and visible.craft[instance] == visible.own_craft and finish[IS_TWO_SIDED] == 0.0


@inlined
def carry_on(packet: Packet, lane: int, visible: VisibleLinks, instance: np.uint32, far: float) -> None:
    """Aim a lane at what lies behind its hit."""
    distance = packet.numbers[FAR, lane]
    aim(packet, lane, distance + 2e-6 * (distance + visible.radius[instance]), far)


@inlined
def exact_hit(finish: Floats, eye: Vec, ray: Vec, distance: float, normal: Vec) -> tuple[float, Vec]:
    """Move a hit from the facet of a round shape to the shape itself. All is in the link mesh's axes."""
    if finish[IS_CURVED] == 0.0:
        return distance, normal
    start, heading = times(finish, eye + distance * ray - load(finish, CENTER)), times(finish, ray)
    square, half_slope = dot(heading, heading), dot(start, heading)
    root = math.sqrt(max(half_slope * half_slope - square * (dot(start, start) - 1.0), 0.0))
    shift = (math.copysign(root, dot(normal, ray)) - half_slope) / (square + 1e-300)
    there = start + shift * heading
    return distance + shift, there.x * load(finish, 0) + there.y * load(finish, 3) + there.z * load(finish, 6)
