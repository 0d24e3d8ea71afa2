"""The bytes of recorded images and point clouds as arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.parts.sensors.optical.messages import POINT_FIELD_TYPES

IMAGE, CLOUD, SCAN = (f"sensor_msgs/msg/{name}" for name in ("Image", "PointCloud2", "LaserScan"))

Fields = Mapping[str, NDArray[Any]]


def pixels_of(fields: Fields, encoding: str) -> NDArray[Any]:
    """Return (n, height, width), with a last axis of three for colour."""
    data = fields["data"].view({"mono16": "<u2", "16UC1": "<u2", "32FC1": "<f4"}.get(encoding, "u1"))
    pixels = data.reshape(len(data), fields["height"][0], fields["width"][0], -1)
    return pixels[..., 0] if pixels.shape[-1] == 1 else pixels


def records_of(fields: Fields, names: tuple[str, ...]) -> NDArray[Any]:
    """Return (n, height, width) records, with the cloud's own field names."""
    formats = {code: name for name, code in POINT_FIELD_TYPES.items()}
    layout: Any = {
        "names": list(names),
        "formats": [formats[code] for code in fields["fields.datatype"][0]],
        "offsets": fields["fields.offset"][0].tolist(),
        "itemsize": int(fields["point_step"][0]),
    }
    return fields["data"].view(np.dtype(layout)).reshape(-1, fields["height"][0], fields["width"][0])
