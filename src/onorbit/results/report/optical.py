"""A few of each camera's frames and each lidar's scans, spread over the run, in one pass and bounded memory."""

import io
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from onorbit.base.arrays import Array
from onorbit.results.pictures import CLOUD, IMAGE, SCAN
from onorbit.results.recording import Recording
from onorbit.results.topic_data import TopicData

SHOWN, MAX_TOPICS = 8, 12
SIZE = (560, 420)  # pixels at most, which is twice the size on the page
_BACKGROUND, _INK = (16, 28, 48), (198, 213, 236)
_FILLED = 0.86  # of a picture, by a cloud

# Rows: a picture's right and up, and towards the viewer, in axes with x ahead and z up.
_FROM_ABOVE = np.array([(0, -1, 0), (1, 0, 0), (0, 0, 1)])
_OBLIQUE = np.array([(-0.5, -0.866, 0), (0.296, -0.171, 0.94), (-0.814, 0.47, 0.342)])


@dataclass(frozen=True)
class Still:
    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class Strip:
    topic: str
    caption: str
    frames: list[Still]


def strips(recording: Recording) -> list[Strip]:
    """A lidar's cloud is shown in place of its level scan."""
    topics = recording.topics.values()
    with_cloud = {topic.subjects for topic in topics if topic.type == CLOUD}
    shown = [
        one for one in topics if one.type in (IMAGE, CLOUD) or (one.type == SCAN and one.subjects not in with_cloud)
    ]
    kept: dict[str, list[Still]] = {topic.name: [] for topic in shown[:MAX_TOPICS]}
    counts: Counter[str] = Counter()
    strides, captions = dict.fromkeys(kept, 1), {}
    for piece in recording.pieces(kept):
        name = piece.topic.name
        captions[name] = _caption(piece)
        for index in range(len(piece.time)):
            if (counts[name] + index) % strides[name] == 0:
                kept[name].append(_frame(piece, index))
                if len(kept[name]) == 4 * SHOWN:
                    kept[name], strides[name] = kept[name][::2], 2 * strides[name]
        counts[name] += len(piece.time)
    return [
        Strip(name, f"{captions[name]}, {counts[name]:,} recorded", _spread(frames))
        for name, frames in kept.items()
        if frames
    ]


def _spread(frames: list[Still]) -> list[Still]:
    return [frames[round(place)] for place in np.linspace(0, len(frames) - 1, min(SHOWN, len(frames)))]


def _caption(piece: TopicData) -> str:
    if piece.topic.type == SCAN:
        return f"{piece['ranges'].shape[1]} beams, seen from above with x up, from yellow (near) to blue (far)"
    size = f"{piece['width'][0]} × {piece['height'][0]}"
    if piece.topic.type == CLOUD:
        return f"{size} points, seen from 30° left of the sensor and 20° above, from yellow (near) to blue (far)"
    return f"{size} depth, from yellow (near) to blue (far)" if piece.texts["encoding"] == "32FC1" else size


def _frame(piece: TopicData, index: int) -> Still:
    distances = None
    if piece.topic.type == IMAGE:
        pixels = piece["pixels"][index]
        if pixels.dtype.kind == "f":
            is_hit, distances = np.isfinite(pixels), pixels[np.isfinite(pixels)]
            pixels = np.full((*pixels.shape, 3), _BACKGROUND, np.uint8)
            pixels[is_hit] = _colors(distances)
        pixels = pixels[..., ::-1] if piece.texts["encoding"] == "bgr8" else pixels
        picture = Image.fromarray((pixels >> 8).astype(np.uint8) if pixels.dtype == np.uint16 else pixels)
        picture.thumbnail(SIZE)
    else:
        points = _points(piece, index)
        distances = np.linalg.norm(points, axis=1)
        picture = _plot(points, _colors(distances), is_level=piece.topic.type == SCAN)
    caption = f"{piece.time[index]:,.6g} s"
    if distances is not None:
        caption += f" · {distances.min():.3g} to {distances.max():.3g} m" if distances.size else " · nothing in range"
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=88, subsampling=0)
    return Still(caption, file.getvalue())


def _points(piece: TopicData, index: int) -> Array:
    """Return the returns of one message, in axes with x ahead and z up."""
    if piece.topic.type == SCAN:
        ranges = piece["ranges"][index]
        angles = np.linspace(piece["angle_min"][index], piece["angle_max"][index], len(ranges))[np.isfinite(ranges)]
        return ranges[np.isfinite(ranges), None] * np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
    points = piece["points"][index].reshape(-1, 3).astype(float)
    points = points[np.isfinite(points[:, 0])]
    is_lidar = "ring" in piece.texts["fields.name"]  # a camera's cloud is in its optical frame
    return points if is_lidar else points[:, (2, 0, 1)] * (1, -1, -1)


def _colors(distances: NDArray[Any]) -> NDArray[np.uint8]:
    from matplotlib import colormaps  # which is slow to import, and which few runs need

    share = (distances - distances.min()) / (np.ptp(distances) or 1) if distances.size else distances
    return np.asarray(colormaps["viridis"](1 - 0.75 * share, bytes=True))[:, :3]


def _plot(points: Array, colors: NDArray[np.uint8], is_level: bool) -> Image.Image:
    """Draw points to scale, with a bar for that scale. A level scan also shows its sensor."""
    canvas = np.full((SIZE[1], SIZE[0], 3), _BACKGROUND, np.uint8)
    if not len(points):
        return Image.fromarray(canvas)
    seen = points @ (_FROM_ABOVE if is_level else _OBLIQUE).T * (1, -1, 1)
    framed = np.vstack((seen[:, :2], (0, 0))) if is_level else seen[:, :2]
    low, high = framed.min(axis=0), framed.max(axis=0)
    scale = _FILLED * np.min(SIZE / np.maximum(high - low, 0.01))  # pixels per metre
    origin = np.divide(SIZE, 2) - scale * (low + high) / 2
    order = np.argsort(seen[:, 2])
    x, y = (origin + scale * seen[order, :2]).astype(int).T
    down, across = np.mgrid[-1:2, -1:2].reshape(2, -1)
    canvas[y[:, None] + down, x[:, None] + across] = colors[order, None]
    picture = Image.fromarray(canvas)
    pen, metres, foot = ImageDraw.Draw(picture), 10.0 ** math.floor(math.log10(SIZE[0] / 3 / scale)), SIZE[1] - 16
    pen.line((16, foot, 16 + scale * metres, foot), _INK, 3)
    pen.text((26 + scale * metres, foot - 13), f"{metres:g} m", _INK, font_size=20)
    if is_level:
        pen.ellipse((*(origin - 5), *(origin + 5)), outline=_INK, width=2)
    return picture
