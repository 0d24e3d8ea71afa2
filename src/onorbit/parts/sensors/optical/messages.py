"""The layouts of ROS's images and point clouds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_XYZ = [(axis, "<f4") for axis in "xyz"]
DEPTH_POINT = np.dtype(_XYZ)
LIDAR_POINT = np.dtype([*_XYZ, ("intensity", "<f4"), ("ring", "<u2")], align=True)
POINT_FIELD_TYPES = {"<u2": 4, "<f4": 7}  # sensor_msgs/PointField's codes


def cloud_layout(height: int, width: int, point: np.dtype[Any]) -> dict[str, Any]:
    fields = [
        {"name": name, "offset": offset, "datatype": POINT_FIELD_TYPES[kind.str], "count": 1}
        for name, (kind, offset, *_) in (point.fields or {}).items()
    ]
    row = width * point.itemsize
    sizes = {"height": height, "width": width, "point_step": point.itemsize, "row_step": row}
    return sizes | {"fields": fields, "data": blank(height * row)}


def blank(size: int) -> NDArray[np.uint8]:
    """Zeros that take no memory, since most of these topics are never used."""
    return np.broadcast_to(np.uint8(0), size)


def data_field(batch: NDArray[Any]) -> dict[str, Any]:
    return {"data": np.ascontiguousarray(batch).view(np.uint8).reshape(len(batch), -1 if len(batch) else 1)}
