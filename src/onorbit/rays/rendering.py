"""A camera's frame: one ray through each pixel's centre, and four more where a pixel differs from its neighbours."""

import math
from typing import Annotated

import numpy as np
from numba import types
from numpy.typing import NDArray

from onorbit.base.block import Block
from onorbit.base.kernel import inlined, kernel, routine
from onorbit.base.vec import Vec, cross, dot, load, norm
from onorbit.rays.packets import LANES, TILE_HEIGHT, TILE_WIDTH, SingleTables
from onorbit.rays.pool import run_shares, thread_count
from onorbit.rays.shading import IS_SKY, SEEN, LitScene, Scratch, shade_lanes, start_lane

ByteRows = Annotated[NDArray[np.uint8], types.uint8[:, ::1]]
ByteTables = Annotated[NDArray[np.uint8], types.uint8[:, :, ::1]]

EDGE_CONTRAST = 16  # of 255
SUBSAMPLES = 4
BAND = 4 * TILE_HEIGHT  # rows that one thread takes at a time
_OFFSETS = ((-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125))  # a grid that no near-level edge fits


class Renderer(Block):
    lit_scene: LitScene
    rays: SingleTables  # (rows, columns, 3) in the sensor's frame; NaN where the lens shows nothing
    gain: float  # from colours to pixel values
    tones: ByteRows  # brightness from the first pass. The lowest bit marks the sky, which is smooth already
    pixels: ByteTables = np.empty((0, 0, 0), np.uint8)

    def __init__(self, lit_scene: LitScene, rays: NDArray[np.float32], exposure: float, anti_aliasing: bool) -> None:
        super().__init__(
            lit_scene=lit_scene, rays=rays, gain=255 * math.sqrt(exposure), tones=np.empty(rays.shape[:2], np.uint8)
        )
        self.scratches = [Scratch() for _ in range(thread_count(rays.size // 3))]
        self._anti_aliasing = anti_aliasing

    def render(self) -> NDArray[np.uint8]:
        """Return (rows, columns, 3) red, green and blue."""
        self.pixels, scratches = np.empty(self.rays.shape, np.uint8), self.scratches
        shares = range(len(scratches))
        run_shares(lambda share: _draw(self, scratches[share], share, len(shares), False), shares)
        if self._anti_aliasing:
            run_shares(lambda share: _draw(self, scratches[share], share, len(shares), True), shares)
        return self.pixels


@kernel
def _draw(renderer: Renderer, scratch: Scratch, share: int, shares: int, edges_only: bool) -> None:
    rows, columns = renderer.tones.shape
    for band in range(BAND * share, rows, BAND * shares):
        stop = min(band + BAND, rows)
        if edges_only:
            for row in range(band, stop):
                _smooth_row(renderer, scratch, row)
            continue
        for left in range(0, columns, TILE_WIDTH):
            spread = _spread(renderer.rays, (band + stop) // 2, left)
            for top in range(band, stop, TILE_HEIGHT):
                _draw_tile(renderer, scratch, top, left, spread)


@inlined
def _draw_tile(renderer: Renderer, scratch: Scratch, top: int, left: int, spread: float) -> None:
    """Lanes past the image's edge repeat its last pixels."""
    rays, tones = renderer.rays, renderer.tones
    last_row, last_column = tones.shape[0] - 1, tones.shape[1] - 1
    for lane in range(LANES):
        row, column = min(top + lane // TILE_WIDTH, last_row), min(left + lane % TILE_WIDTH, last_column)
        start_lane(renderer.lit_scene, scratch, lane, _ray(rays, row, column))
    shade_lanes(renderer.lit_scene, scratch, spread)
    for lane in range(LANES):
        row, column = min(top + lane // TILE_WIDTH, last_row), min(left + lane % TILE_WIDTH, last_column)
        tone = _put(renderer, row, column, _levels(renderer, scratch, lane))
        tones[np.uint64(row), np.uint64(column)] = tone & 254 | (scratch.lanes[lane, IS_SKY] != 0.0)


@routine
def _smooth_row(renderer: Renderer, scratch: Scratch, row: int) -> None:
    tones = renderer.tones
    above, here, below = tones[max(row - 1, 0)], tones[row], tones[min(row + 1, len(tones) - 1)]
    waiting, last = -1, here.size - 1
    for column in range(here.size):
        at, left, right = np.uint64(column), here[np.uint64(max(column - 1, 0))], here[np.uint64(min(column + 1, last))]
        highest, lowest = max(above[at], below[at], left, right), min(above[at], below[at], left, right)
        contrast = max(np.int64(highest) - here[at], np.int64(here[at]) - lowest)
        if contrast > EDGE_CONTRAST and not above[at] & below[at] & left & right & here[at] & 1:
            if waiting >= 0:
                _smooth_pair(renderer, scratch, row, waiting, column)
            waiting = column if waiting < 0 else -1
    if waiting >= 0:
        _smooth_pair(renderer, scratch, row, waiting, waiting)


@routine
def _smooth_pair(renderer: Renderer, scratch: Scratch, row: int, first: int, second: int) -> None:
    for index in range(2):
        column = second if index else first
        ray, (across, down) = _ray(renderer.rays, row, column), _steps(renderer.rays, row, column)
        for sample in range(SUBSAMPLES):
            x, y = _OFFSETS[sample]
            start_lane(renderer.lit_scene, scratch, SUBSAMPLES * index + sample, ray + x * across + y * down)
    shade_lanes(renderer.lit_scene, scratch, _spread(renderer.rays, row, first) / 2)
    for index in range(2):
        column = second if index else first
        total = Vec(0, 0, 0)
        for sample in range(SUBSAMPLES):
            total += _levels(renderer, scratch, SUBSAMPLES * index + sample)
        _put(renderer, row, column, total / SUBSAMPLES)


@inlined
def _ray(rays: SingleTables, row: int, column: int) -> Vec:
    return load(rays[np.uint64(row), np.uint64(column)], 0)


@routine
def _steps(rays: SingleTables, row: int, column: int) -> tuple[Vec, Vec]:
    """How the ray changes from one pixel to the next, across and down. At the rim of a lens it counts as zero."""
    top, left = max(row - 1, 0), max(column - 1, 0)
    across = _ray(rays, row, min(left + 1, rays.shape[1] - 1)) - _ray(rays, row, left)
    down = _ray(rays, min(top + 1, rays.shape[0] - 1), column) - _ray(rays, top, column)
    return (Vec(0, 0, 0), Vec(0, 0, 0)) if math.isnan(across.x + down.x) else (across, down)


@routine
def _spread(rays: SingleTables, row: int, column: int) -> float:
    """The angle that a pixel spans."""
    ray, (across, down) = _ray(rays, row, column), _steps(rays, row, column)
    angle = math.sqrt(abs(dot(cross(across, down), ray)) / norm(ray) ** 3)
    return angle if angle > 1e-9 else 1e-9


@inlined
def _levels(renderer: Renderer, scratch: Scratch, lane: int) -> Vec:
    color = renderer.gain * load(scratch.lanes[lane], SEEN)
    return Vec(min(color.x, 255.0), min(color.y, 255.0), min(color.z, 255.0))


@inlined
def _put(renderer: Renderer, row: int, column: int, levels: Vec) -> int:
    """Return the pixel's brightness."""
    pixel = renderer.pixels[np.uint64(row), np.uint64(column)]
    red, green, blue = int(levels.x + 0.5), int(levels.y + 0.5), int(levels.z + 0.5)
    pixel[0], pixel[1], pixel[2] = red, green, blue
    return (red + 2 * green + blue) >> 2
