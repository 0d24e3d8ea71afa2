"""The distance to the nearest surface along each of a grid of rays, for lidars and depth cameras."""

import math

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block
from onorbit.base.kernel import inlined, kernel
from onorbit.base.vec import Vec, dot, load, times
from onorbit.rays.packets import (
    ACTIVE,
    DIRECTION,
    FAR,
    INSTANCE,
    LANES,
    NORMAL,
    TILE_HEIGHT,
    TILE_WIDTH,
    TRIANGLE,
    Packet,
    SingleRows,
    SingleTables,
    aim,
    find_hits,
    lane_vector,
    set_lane_vector,
)
from onorbit.rays.pool import run_shares, thread_count
from onorbit.rays.visible_links import EYE, MAX_LAYERS, VisibleLinks, carry_on, exact_hit, is_housing


class Ranger(Block):
    visible: VisibleLinks
    rays: SingleTables  # (rows, columns, 3) in the sensor's frame; NaN where there is none
    near: float  # these and the distances count in lengths of the rays
    far: float
    distances: SingleRows = np.empty((0, 0), np.float32)
    cosines: SingleRows = np.empty((0, 0), np.float32)

    def __init__(self, visible: VisibleLinks, rays: NDArray[np.float32], near: float, far: float) -> None:
        super().__init__(visible=visible, rays=rays, near=near, far=far)
        self.packets = [Packet() for _ in range(thread_count(rays.size // 3))]

    def measure(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return the distances, and the cosines of incidence. They are infinity and zero where nothing is hit."""
        self.distances, self.cosines = (np.empty(self.rays.shape[:2], np.float32) for _ in range(2))
        count = len(self.packets)
        run_shares(lambda share: measure_rows(self, self.packets[share], share, count), range(count))
        return self.distances, self.cosines


@kernel
def measure_rows(ranger: Ranger, packet: Packet, share: int, shares: int) -> None:
    rays, distances, cosines, words = ranger.rays, ranger.distances, ranger.cosines, packet.words
    rows, columns = distances.shape
    for top in range(TILE_HEIGHT * share, rows, TILE_HEIGHT * shares):
        for left in range(0, columns, TILE_WIDTH):
            for lane in range(LANES):
                row, column = np.uint64(top + lane // TILE_WIDTH), np.uint64(left + lane % TILE_WIDTH)
                words[ACTIVE, lane] = 0
                if row < rows and column < columns:
                    distances[row, column], cosines[row, column] = math.inf, 0.0
                    ray = Vec(rays[row, column, 0], rays[row, column, 1], rays[row, column, 2])
                    if not math.isnan(ray.x):
                        set_lane_vector(packet.numbers, DIRECTION, lane, ray)
                        aim(packet, lane, ranger.near, ranger.far)
            for _ in range(MAX_LAYERS):
                find_hits(packet, ranger.visible.scene)
                if not _take_hits(ranger, packet, top, left):
                    break


@inlined
def _take_hits(ranger: Ranger, packet: Packet, top: int, left: int) -> bool:
    """Return whether any lane has further to go."""
    visible, numbers, words, goes_on = ranger.visible, packet.numbers, packet.words, False
    for lane in range(LANES):
        is_hit = words[ACTIVE, lane] != 0 and words[INSTANCE, lane] >= 0
        words[ACTIVE, lane] = 0
        if not is_hit:
            continue
        instance = np.uint32(words[INSTANCE, lane])
        triangle = np.uint64(visible.first_triangle[instance] + words[TRIANGLE, lane])
        pose, finish = visible.pose[instance], visible.finishes[np.uint32(visible.finish_of[triangle])]
        ray, normal = times(pose, lane_vector(numbers, DIRECTION, lane)), lane_vector(numbers, NORMAL, lane)
        if is_housing(visible, instance, finish, dot(normal, ray) > 0.0):
            carry_on(packet, lane, visible, instance, ranger.far)
            goes_on = True
            continue
        distance, normal = exact_hit(finish, load(pose, EYE), ray, np.float64(numbers[FAR, lane]), normal)
        row, column = np.uint64(top + lane // TILE_WIDTH), np.uint64(left + lane % TILE_WIDTH)
        ranger.distances[row, column] = min(max(distance, ranger.near), ranger.far)
        ranger.cosines[row, column] = abs(dot(normal, ray)) / math.sqrt(dot(normal, normal) * dot(ray, ray))
    return goes_on
