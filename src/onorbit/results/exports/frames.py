"""Writes each image and point cloud as a file of its own, since they do not fit in a table's row."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray
from PIL import Image

from onorbit.base.replacing import replacing
from onorbit.results.pictures import IMAGE, records_of
from onorbit.results.topic_data import TopicData
from onorbit.ros.stamps import nanoseconds

_PLY_TYPES = {"<f4": "float", "<u2": "ushort"}


def write_frames(piece: TopicData, folder: Path) -> list[str]:
    """Return the files' names, which are their times in ns, from the parent of `folder`."""
    if piece.topic.type == IMAGE:
        frames, write = piece["pixels"], _write_image
        suffix = "tiff" if frames.dtype.kind == "f" else "png"
        frames = frames[..., ::-1] if piece.texts["encoding"] == "bgr8" else frames
    else:
        frames, write, suffix = records_of(piece.fields, tuple(piece.texts["fields.name"])), _write_cloud, "ply"
    names = [f"{time:019d}.{suffix}" for time in nanoseconds(piece.time)]
    for name, frame in zip(names, frames, strict=True):
        with replacing(folder / name) as temporary:
            write(frame, temporary)
    return [f"{folder.name}/{name}" for name in names]


def _write_image(frame: NDArray[Any], path: Path) -> None:
    Image.fromarray(frame).save(path, "TIFF" if frame.dtype.kind == "f" else "PNG", compress_level=1)


def _write_cloud(frame: NDArray[Any], path: Path) -> None:
    points = repack_fields(frame[np.isfinite(frame["x"])])
    properties = "".join(f"property {_PLY_TYPES[kind]} {name}\n" for name, kind in points.dtype.descr)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n{properties}end_header\n"
    path.write_bytes(header.encode() + points.tobytes())
