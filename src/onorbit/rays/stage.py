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
from onorbit.rays.figures import CENTER, FINISH_SIZE, IS_CURVED, IS_TWO_SIDED, Figure, figure_of
from onorbit.rays.packets import FAR, Packet, SingleRows, aim

MAX_LAYERS = 16  # of see-through surfaces along one ray
EYE = 9  # in a pose's row: the sensor's place in the figure, after the figure's x, y and z axes in the sensor's frame

# From Embree 4's headers.
_COLUMN_MAJOR_3X4 = 0x9234
_set_transform = types.ExternalFunction(
    "rtcSetGeometryTransform", types.void(types.intp, types.uint32, types.uint32, types.intp)
)
_commit_geometry = types.ExternalFunction("rtcCommitGeometry", types.void(types.intp))
_commit_scene = types.ExternalFunction("rtcCommitScene", types.void(types.intp))


@dataclass(frozen=True)
class Actor:
    """A link that can be seen."""

    link: int  # its row in the poses that `look_from` is given
    craft: int  # the same for all links that count as one vehicle
    visuals: tuple[Visual, ...]


class Stage(Block):
    """One row per actor. Actors with the same visuals share a figure."""

    scene: int
    instance: Ints
    link: Ints
    craft: Ints
    middle: FloatRows
    radius: Floats
    first_triangle: Ints  # among those of all `figures`
    finishes: FloatRows
    finish_of: Int32s
    transforms: SingleRows  # scratch
    pose: FloatRows  # as of the last `look_from`
    own_craft: int = -1

    def __init__(self, actors: Sequence[Actor]) -> None:
        self._device = device = InstancingDevice()
        self.figures: list[Figure] = []
        numbers: dict[tuple[Visual, ...], int] = {}
        scenes: list[int] = []
        for visuals in dict.fromkeys(actor.visuals for actor in actors):
            figure, corners = figure_of(visuals)
            numbers[visuals] = len(scenes)
            self.figures.append(figure)
            scenes.append(device.add_scene(corners))
        figures, played = self.figures, [numbers[actor.visuals] for actor in actors]
        scene, instances = device.add_instances([scenes[number] for number in played])
        first_finish = np.cumsum([0, *(len(figure.finishes) for figure in figures)])
        finish_of = [figure.finish_of + first for figure, first in zip(figures, first_finish, strict=False)]
        super().__init__(
            scene=scene,
            instance=np.array(instances, np.int64),
            link=np.array([actor.link for actor in actors], np.int64),
            craft=np.array([actor.craft for actor in actors], np.int64),
            middle=np.array([figures[number].middle for number in played]).reshape(-1, 3),
            radius=np.array([figures[number].radius for number in played]),
            first_triangle=np.cumsum([0, *map(len, finish_of)])[played],
            finishes=np.vstack([np.zeros((0, FINISH_SIZE)), *(figure.finishes for figure in figures)]),
            finish_of=np.concatenate([np.zeros(0, np.int32), *finish_of], dtype=np.int32),
            transforms=np.zeros((len(actors), 12), np.float32),
            pose=np.zeros((len(actors), 12)),
        )


@kernel
def look_from(stage: Stage, sensor: Floats, craft: int, links: FloatRows) -> None:
    """Place the actors around a sensor on `craft`. A pose is a position and an x, y, z, w quaternion, in world."""
    back, real = -load(sensor, 3), sensor[6]
    stage.own_craft = craft
    for actor in range(stage.link.size):
        link, pose, transform = links[stage.link[actor]], stage.pose[actor], stage.transforms[actor]
        imaginary, turned = quaternion_product(back, real, load(link, 3), link[6])
        offset = turn(back, real, load(link, 0) - load(sensor, 0))
        middle = offset + turn(imaginary, turned, load(stage.middle[actor], 0))
        for axis in range(3):
            store(pose, 3 * axis, turn(imaginary, turned, Vec(axis == 0, axis == 1, axis == 2)))
        store(pose, EYE, -times(pose, middle))
        for i in range(EYE):
            transform[i] = pose[i]
        store(transform, EYE, middle)
        _set_transform(stage.instance[actor], 0, _COLUMN_MAJOR_3X4, transform.ctypes.data)
        _commit_geometry(stage.instance[actor])
    _commit_scene(stage.scene)


@inlined
def is_housing(stage: Stage, actor: np.uint32, finish: Floats, from_behind: bool) -> bool:
    """A sensor sees out through the backs of its own craft's surfaces, since Gazebo draws no backs."""
    return from_behind and stage.craft[actor] == stage.own_craft and finish[IS_TWO_SIDED] == 0.0


@inlined
def carry_on(packet: Packet, lane: int, stage: Stage, actor: np.uint32, far: float) -> None:
    """Aim a lane at what lies behind its hit."""
    distance = packet.numbers[FAR, lane]
    aim(packet, lane, distance + 2e-6 * (distance + stage.radius[actor]), far)


@inlined
def exact_hit(finish: Floats, eye: Vec, ray: Vec, distance: float, normal: Vec) -> tuple[float, Vec]:
    """Move a hit from the facet of a round shape to the shape itself. All is in the figure's axes."""
    if finish[IS_CURVED] == 0.0:
        return distance, normal
    start, heading = times(finish, eye + distance * ray - load(finish, CENTER)), times(finish, ray)
    square, half_slope = dot(heading, heading), dot(start, heading)
    root = math.sqrt(max(half_slope * half_slope - square * (dot(start, start) - 1.0), 0.0))
    shift = (math.copysign(root, dot(normal, ray)) - half_slope) / (square + 1e-300)
    there = start + shift * heading
    return distance + shift, there.x * load(finish, 0) + there.y * load(finish, 3) + there.z * load(finish, 6)
