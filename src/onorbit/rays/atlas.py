"""Textures in one array, each with its halvings, and filtered look-up in them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, Bytes, IntRows, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec

SMALLEST_SIDE = 512  # a marker of one pixel a cell is enlarged to this, so that filtering leaves its edges sharp


class Atlas(Block):
    texels: Bytes  # red, green and blue
    levels: IntRows  # first texel, width and height
    first_level: Ints  # of each texture, and one past the last

    def __init__(self, images: Sequence[NDArray[np.uint8]]) -> None:
        pyramids = [_pyramid(image) for image in images]
        levels = [level for pyramid in pyramids for level in pyramid]
        starts = np.cumsum([0, *(level.size // 3 for level in levels)])
        rows = [(start, level.shape[1], level.shape[0]) for start, level in zip(starts, levels, strict=False)]
        super().__init__(
            texels=np.concatenate([np.zeros(0, np.uint8), *(level.ravel() for level in levels)]),
            levels=np.array(rows, np.int64).reshape(-1, 3),
            first_level=np.cumsum([0, *map(len, pyramids)]),
        )


def _pyramid(pixels: NDArray[np.uint8]) -> list[NDArray[np.uint8]]:
    from PIL import Image

    factor = max(1, SMALLEST_SIDE // max(pixels.shape[:2]))
    images = [Image.fromarray(pixels.repeat(factor, axis=0).repeat(factor, axis=1))]
    while images[-1].size != (1, 1):
        width, height = images[-1].size
        kind = Image.Resampling.BILINEAR if width % 2 or height % 2 else Image.Resampling.BOX
        images.append(images[-1].resize((-(-width // 2), -(-height // 2)), kind))
    return [np.asarray(image) for image in images]


@routine
def texture_color(atlas: Atlas, texture: int, u: float, v: float, width: float) -> Vec:
    """Return the mean colour, 0 to 1, of a spot whose width is a share of the image's. The image repeats."""
    first, last = atlas.first_level[texture], atlas.first_level[texture + 1] - 1
    u, v = u - np.floor(u), v - np.floor(v)
    texels_across = width * math.sqrt(atlas.levels[first, 1] * atlas.levels[first, 2])
    if not texels_across > 1.0:
        return _bilinear(atlas, first, u, v)
    depth = min(first + math.log2(texels_across), last)
    level = int(depth)
    sharp = _bilinear(atlas, level, u, v)
    return sharp + (depth - level) * (_bilinear(atlas, min(level + 1, last), u, v) - sharp)


@inlined
def _bilinear(atlas: Atlas, level: int, u: float, v: float) -> Vec:
    start, width, height = atlas.levels[level, 0], atlas.levels[level, 1], atlas.levels[level, 2]
    left, right, across = _neighbours(u, width)
    top, bottom, down = _neighbours(v, height)
    upper, lower = start + top * width, start + bottom * width
    above = (1.0 - across) * _texel(atlas, upper + left) + across * _texel(atlas, upper + right)
    below = (1.0 - across) * _texel(atlas, lower + left) + across * _texel(atlas, lower + right)
    return (1.0 - down) / 255 * above + down / 255 * below


@inlined
def _neighbours(share: float, count: int) -> tuple[int, int, float]:
    """The texels on either side of a place from 0 to 1, and the second one's weight."""
    place = share * count + 0.5
    after = int(place)
    return after - 1 if after else count - 1, after if after < count else 0, place - after


@inlined
def _texel(atlas: Atlas, index: int) -> Vec:
    texels = atlas.texels
    return Vec(texels[np.uint64(3 * index)], texels[np.uint64(3 * index + 1)], texels[np.uint64(3 * index + 2)])
