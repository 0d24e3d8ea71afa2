"""Eight rays that Embree traces together, which is about twice as fast as one by one when they are neighbours."""

from typing import Annotated

import numpy as np
from numba import types
from numpy.typing import NDArray

from onorbit.base.block import Block, Int32s
from onorbit.base.kernel import inlined
from onorbit.base.vec import Vec

SingleRows = Annotated[NDArray[np.float32], types.float32[:, ::1]]
SingleTables = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
Int32Rows = Annotated[NDArray[np.int32], types.int32[:, ::1]]

LANES = 8
TILE_WIDTH, TILE_HEIGHT = 4, 2  # of the pixels or beams in one packet

# The rows of Embree 4's RTCRayHit8, and a last one that says which lanes hold a ray.
ORIGIN, NEAR, DIRECTION, FAR, _MASK = 0, 3, 4, 8, 9
NORMAL, U, V, TRIANGLE, _GEOMETRY, INSTANCE, ACTIVE = 12, 15, 16, 17, 18, 19, 31
_ROW_BYTES, _ALIGNMENT = 4 * LANES, 64
_COHERENT, _ALL_FEATURES = 1 << 16, -1

_QUERY = types.void(types.intp, types.intp, types.intp, types.intp)
_intersect, _occluded = (types.ExternalFunction(name, _QUERY) for name in ("rtcIntersect8", "rtcOccluded8"))


class Packet(Block):
    """One thread's rays. `numbers` and `words` are the same memory, with a column for each lane."""

    numbers: SingleRows
    words: Int32Rows
    arguments: Int32s  # Embree's RTCIntersectArguments

    def __init__(self) -> None:
        memory = np.zeros((ACTIVE + 1) * _ROW_BYTES + _ALIGNMENT, np.uint8)
        words = memory[-memory.ctypes.data % _ALIGNMENT :][: (ACTIVE + 1) * _ROW_BYTES].view(np.int32)
        words, arguments = words.reshape(-1, LANES), np.zeros(16, np.int32)
        words[_MASK] = -1
        arguments[:2] = _COHERENT, _ALL_FEATURES
        super().__init__(numbers=words.view(np.float32), words=words, arguments=arguments)


@inlined
def lane_vector(numbers: SingleRows, row: int, lane: int) -> Vec:
    return Vec(numbers[row, lane], numbers[row + 1, lane], numbers[row + 2, lane])


@inlined
def set_lane_vector(numbers: SingleRows, row: int, lane: int, value: Vec) -> None:
    numbers[row, lane], numbers[row + 1, lane], numbers[row + 2, lane] = value.x, value.y, value.z


@inlined
def aim(packet: Packet, lane: int, near: float, far: float) -> None:
    """Make a lane active over a span of its ray, in lengths of its direction."""
    numbers, words = packet.numbers, packet.words
    numbers[NEAR, lane], numbers[FAR, lane] = near, far
    words[_GEOMETRY, lane], words[INSTANCE, lane], words[ACTIVE, lane] = -1, -1, -1


@inlined
def find_hits(packet: Packet, scene: int) -> None:
    """An active lane that hits gets its instance and the rest of the hit, with the distance in its `FAR`."""
    rays = packet.numbers.ctypes.data
    _intersect(rays + ACTIVE * _ROW_BYTES, scene, rays, packet.arguments.ctypes.data)


@inlined
def find_blocked(packet: Packet, scene: int) -> None:
    """An active lane that is blocked gets a negative `FAR`."""
    rays = packet.numbers.ctypes.data
    _occluded(rays + ACTIVE * _ROW_BYTES, scene, rays, packet.arguments.ctypes.data)
