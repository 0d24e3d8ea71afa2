"""What is drawn over a rendered frame: lines in the scene, and a caption."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from onorbit.base.arrays import Array

_FINENESS = 2  # lines are drawn this much larger and then shrunk, which smooths them
_FARTHEST_OUT = 20  # in depths: a point that is farther to the side is left out, or its pixel would overflow


def draw_lines(
    frame: Image.Image, points: Array, is_seen: NDArray[np.bool_], colors: Sequence[tuple[int, ...]], half_width: float
) -> None:
    """`points` is (n, lines, 3) in the optical frame, and `half_width` the tangent of half the field of view."""
    sideways, depths = points[..., :2], points[..., 2:]
    is_seen = is_seen & (np.abs(sideways) < _FARTHEST_OUT * depths).all(axis=-1)
    size = (_FINENESS * frame.width, _FINENESS * frame.height)
    pixels = sideways / np.maximum(depths, 1e-12) * size[0] / (2 * half_width) + np.divide(size, 2)
    layer = Image.new("RGBA", size)
    pen, width = ImageDraw.Draw(layer), max(3, size[1] // 360)
    for line, color in enumerate(colors):
        # Runs of points that are seen begin and end where `is_seen` changes.
        edges = np.flatnonzero(np.diff(is_seen[:, line], prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2):
            if np.ptp(run := pixels[first:stop, line], axis=0).max() > width:
                pen.line(run.ravel().tolist(), color, width)
    layer = layer.reduce(_FINENESS)
    frame.paste(layer, mask=layer)


def draw_caption(frame: Image.Image, text: str) -> None:
    size = max(10, frame.height // 28)
    font = ImageFont.load_default(size)
    ImageDraw.Draw(frame).text((size, size * 0.7), text, "white", font, stroke_width=1, stroke_fill="black")
